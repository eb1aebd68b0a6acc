"""One session in depth, from its log."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sidecar.core.context.messages import as_text, content_of
from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Report, RulesFile
from sidecar.core.projections.conflicts import conflicts_of
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.council import Council, Tally, tally_of
from sidecar.core.projections.council_answers import Answers, answers_of
from sidecar.core.projections.drift import Drift, drift_of
from sidecar.core.projections.report import report_of
from sidecar.core.projections.review import Review, review_of
from sidecar.core.projections.rules import rules_sent
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.projections.session import project_session
from sidecar.core.reports.conflicts import conflict_text
from sidecar.core.reports.files import modified_files
from sidecar.core.reports.fold import render_fold
from sidecar.core.reports.review import finding_line
from sidecar.core.store.store import Store


class FileConflict(NamedTuple):
    path: str
    what: str  # In words, such as "changed after the sidecar wrote it".
    who: str | None


@dataclass(frozen=True)
class Metadata:
    session: Session
    briefing: str  # The whole of it.
    client: str
    files_modified: tuple[str, ...]
    conflicts: tuple[FileConflict, ...]
    drift: Drift
    rules: tuple[RulesFile, ...]  # The rules files that the model has been sent.
    seq: int  # The event after which all this held.
    review: Review | None = None


@dataclass(frozen=True)
class Result:
    """How a session ended."""

    id: str
    status: str  # complete, partial, aborted, error or crashed.
    reason: str | None  # Why it is not complete.
    fold: str
    report: Report  # The model's own part of the fold. A council's has the findings of all its members.
    cost: float | None  # In US dollars, children included. None when some price is unknown.
    review: Review | None = None  # For a review: its verdict, and its findings with their evidence.
    on_plan: bool = False  # A subscription covered some of its use, which adds nothing to `cost`.


def file_conflicts(records: Sequence[e.Record]) -> tuple[FileConflict, ...]:
    return tuple(FileConflict(found.path, conflict_text(found), found.who) for found in conflicts_of(records))


def council_points(records: Sequence[e.Record]) -> Tally:
    return tally_of(Council.of(records))


def council_answers(records: Sequence[e.Record]) -> Answers | None:
    fork = fork_of(records)
    return answers_of(Council.of(records)) if fork.role == "council" and not fork.is_review else None


def metadata_of(records: Sequence[e.Record]) -> Metadata:
    fork = fork_of(records)
    return Metadata(
        session=project_session(records, records[0].session_id),
        briefing=fork.briefing,
        client=fork.client,
        files_modified=tuple(modified_files(records)),
        conflicts=file_conflicts(records),
        drift=drift_of(records),
        rules=rules_sent(records),
        seq=len(records),
        review=review_of(records),
    )


def result_of(store: Store, session: Session) -> Result:
    """Of a session that has ended. It tells of that run, even if another has begun since."""
    records = store.records(session.id)[: session.seq]
    if review := review_of(records):
        report = Report(findings=tuple(map(finding_line, review.findings)))
    elif session.role == "council":
        report = Report(findings=tuple(finding.text for finding in Council.of(records).findings()))
    else:
        report = report_of(records).whole
    return Result(
        session.id,
        session.status,
        session.reason,
        render_fold(records, session),
        report,
        session.cost,
        review,
        session.on_plan,
    )


def read_context(store: Store, session_id: str) -> str:
    """What was forked, and what refreshes have added."""
    records = store.records(session_id, only=[e.Forked, e.MessageSent])
    refreshes = [r.event for r in records if isinstance(r.event, e.MessageSent) and r.event.kind == "refresh"]
    fork = fork_of(records)
    parts = [*fork.context.parts, *fork.attachments, *(part for refresh in refreshes for part in refresh.parts)]
    return as_text(content_of(parts, store.blob)) or "This session was given no context."


def read_conversation(store: Store, session_id: str) -> str:
    conversation = Conversation.of(store.records(session_id))
    return "\n\n".join(_said(record) for record in [*conversation.records, *conversation.undelivered])


def _said(record: e.Record) -> str:
    match record.event:
        case e.Forked(briefing=text) | e.MessageSent(text=text, kind="user"):
            speaker = "user"
        case e.MessageSent(text=text):
            speaker = "sidecar"
        case e.ModelReplied() as reply:
            calls = [f"→ {c.name} {c.unparsed or json.dumps(c.arguments, ensure_ascii=False)}" for c in reply.calls]
            speaker, text = reply.model, "\n".join(filter(None, [reply.text, *calls]))
        case event:
            assert isinstance(event, e.ToolFinished)
            speaker, text = f"{event.name} result, {event.outcome}", event.output
    return f"[{speaker} at {record.at}]\n{text}"
