"""The top of a fold: whose it is, and what to beware of."""

from collections.abc import Iterator

from sidecar.core.domain import events as e
from sidecar.core.domain.fold_frame import CONTEXT_AGE, DRIFT_WARNING, header
from sidecar.core.domain.text import counted
from sidecar.core.projections.conflicts import conflicts_of
from sidecar.core.projections.drift import drift_of
from sidecar.core.reports.conflicts import conflict_text
from sidecar.core.reports.fold.facts import FoldFacts
from sidecar.core.reports.quoting import first_lines, quoted_line


def title(facts: FoldFacts) -> Iterator[str]:
    session, fork = facts.session, facts.fork
    more = {"Client": fork.client, "CWD": quoted_line(fork.project, 4096), "Mode": session.mode}
    top = header(quoted_line(session.model, 400), session.id, more)
    yield f"{top}## Sidecar Results: {quoted_line(facts.report.title or facts.prompt, 80)}"


def context_age(facts: FoldFacts) -> Iterator[str]:
    drift = drift_of(facts.besides_steps)
    is_refreshed = any(isinstance(r.event, e.MessageSent) and r.event.kind == "refresh" for r in facts.besides_steps)
    since = "the last refresh" if is_refreshed else "the fork"
    age = f"{counted(drift.minutes, 'minute')}; {counted(drift.turns, 'turn')} in the main session since {since}"
    yield f"{CONTEXT_AGE} {age}"
    if drift.warning:
        changed = ", ".join(first_lines([quoted_line(path) for path in drift.changed_files], 10))
        yield f"{DRIFT_WARNING} check this against the current state." + (
            f" Changed since the sidecar read them: {changed}" if changed else ""
        )


def conflict_warning(facts: FoldFacts) -> Iterator[str]:
    lines = [
        f"- {quoted_line(found.path, 300)}: {conflict_text(found)}" + (f" (by {found.who})" if found.who else "")
        for found in conflicts_of(facts.besides_steps, after=len(facts.earlier))
    ]
    if lines:
        yield "\n".join(["**FILE CONFLICT WARNING**", *lines])
