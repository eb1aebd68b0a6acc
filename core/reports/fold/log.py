"""The end of a fold: what the log shows, whatever the model says."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sidecar.core.domain.fold_frame import LOG, STATUS, USAGE
from sidecar.core.domain.text import cost_words, dollars
from sidecar.core.domain.wording import Command, Message, Option, joined
from sidecar.core.projections.report import unconfirmed_references
from sidecar.core.projections.session import project_session
from sidecar.core.reports.fold.facts import FoldFacts
from sidecar.core.reports.fold.notes import NOTES
from sidecar.core.reports.quoting import command_line, first_lines, listed, quoted_line

MOST_LINES = 25


def status(facts: FoldFacts) -> Iterator[str]:
    session = facts.session
    reason = [quoted_line(session.reason, 800)] if session.reason else []
    yield joined(": ", [f"{LOG}{STATUS} {session.status}", *reason])
    if session.status != "complete":
        mode = Option("no_ui") if session.mode == "headless" else None
        yield Message("**To go on:** ", Command("resume", session.id, given=mode))


def commands_run(facts: FoldFacts) -> Iterator[str]:
    if commands := facts.tool_calls.commands:
        yield listed("Commands Run", _latest([command_line(run) for run in commands]))


def failed_tools(facts: FoldFacts) -> Iterator[str]:
    failures = Counter(
        f"{quoted_line(f'{result.name} {subject}', 100)}: {result.outcome}: {quoted_line(result.output)}"
        for subject, result in facts.tool_calls.failures
    )
    if lines := [line + (f" ({times} times)" if times > 1 else "") for line, times in failures.items()]:
        yield listed(f"Failed Tools ({failures.total()} of {facts.tool_calls.total} calls)", _latest(lines))


def references(facts: FoldFacts) -> Iterator[str]:
    if lines := [quoted_line(reference) for reference in unconfirmed_references(facts.run)]:
        yield listed("Unconfirmed References", first_lines(lines, MOST_LINES))


def notes(facts: FoldFacts) -> Iterator[str]:
    if texts := dict.fromkeys(text for note in NOTES for text in note(facts)):
        yield listed("Notes", [quoted_line(text, 500) for text in texts])


def usage(facts: FoldFacts) -> Iterator[str]:
    session, before = facts.session, project_session(facts.earlier, facts.session.id)
    read, written = (session.tokens(kind) - before.tokens(kind) for kind in ("input", "output"))
    known = round(session.known_cost - before.known_cost, 8)
    cost = cost_words(None if session.cost is None else known, known, on_plan=session.on_plan)
    has_total = facts.earlier and not (session.on_plan and session.cost == 0)
    in_all = f" ({dollars(session.cost, session.known_cost)} in all {facts.number} runs)" if has_total else ""
    yield f"{USAGE} {read:,} tokens in, {written:,} out; {cost}{in_all}"


def _latest(lines: Sequence[str]) -> list[str]:
    if (earlier := len(lines) - MOST_LINES) <= 0:
        return list(lines)
    return [Message(f"{earlier:,} earlier ones are in ", Command("replay")), *lines[-MOST_LINES:]]
