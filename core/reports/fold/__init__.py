"""The fold: a model's report, framed by what the log shows.

To add a section, write a function of `FoldFacts` and name it in `SECTIONS`.
A note is added likewise, in `notes.py`.
"""

from collections.abc import Callable, Iterable, Sequence

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.wording import joined
from sidecar.core.reports.fold import body, header, log
from sidecar.core.reports.fold.facts import FoldFacts
from sidecar.core.reports.quoting import document

# Each gives its paragraphs, or none.
SECTIONS: tuple[Callable[[FoldFacts], Iterable[str]], ...] = (
    header.title,
    header.context_age,
    header.conflict_warning,
    body.preface,
    body.task,
    body.results,
    body.files_modified,
    body.assumptions_and_questions,
    log.status,
    log.commands_run,
    log.failed_tools,
    log.references,
    log.notes,
    log.usage,
)


def render_fold(records: Sequence[e.Record], session: Session) -> str:
    facts = FoldFacts(records, session)
    return document(paragraph for section in SECTIONS for paragraph in section(facts))


def render_answer(records: Sequence[e.Record], session: Session) -> str:
    """What a run was asked and what it found, without the frame and the log."""
    facts = FoldFacts(records, session)
    return joined("\n\n", [f"### Run {facts.number} ({session.status})", *body.task(facts), *body.results(facts)])
