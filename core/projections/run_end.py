"""The events that close a run, whoever closes it."""

from collections.abc import Sequence

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import EndStatus, Report, Stance
from sidecar.core.projections.conflicts import conflicts_of
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.council_prose import claims_in, stated_in, without_chatter
from sidecar.core.projections.file_states import file_states
from sidecar.core.projections.pending_requests import PendingRequests
from sidecar.core.projections.report import StandingReport, report_of, unconfirmed_references
from sidecar.core.projections.session import total_usage
from sidecar.core.projections.tool_calls import ToolCalls

_INTERRUPTED = "Interrupted before its result was recorded. It may have had effects: check before you repeat it."
_NOT_RUN = "Not run: the session was stopped first."


def closing_events(conversation: Conversation, pending: PendingRequests) -> list[e.Event]:
    """A denial for each open question, and a result for each call that has none."""
    unapproved = {question.call_id for question in pending.questions.values()}
    return [
        *(e.ApprovalAnswered(question=seq, decision="deny", reason="Stopped first.") for seq in pending.questions),
        *(
            e.ToolFinished(
                call_id=call.id,
                name=call.name,
                outcome="interrupted",
                output=_INTERRUPTED if call.id in conversation.started_calls - unapproved else _NOT_RUN,
            )
            for call in conversation.open_calls.values()
        ),
    ]


def last_events(records: Sequence[e.Record], status: EndStatus, reason: str | None) -> list[e.Event]:
    """All that ends the run, with `Ended` last. An abort that came first decides the status."""
    pending = PendingRequests.of(records)
    ended = e.Ended(status="aborted", reason=pending.abort) if pending.abort else e.Ended(status=status, reason=reason)
    return [*closing_events(Conversation.of(records), pending), ended]


def closes_a_run(event: e.Event) -> bool:
    """Whether it may have been logged by whoever found the worker dead, long after it died."""
    interrupted = isinstance(event, e.ToolFinished) and event.outcome == "interrupted"
    return interrupted or isinstance(event, e.ApprovalAnswered | e.ChildEnded)


def child_ended(records: Sequence[e.Record], session: Session) -> e.ChildEnded:
    """What the parent's log keeps of a child whose run has just ended."""
    ended = next(record.event for record in reversed(records) if isinstance(record.event, e.Ended))
    standing, calls = report_of(records), ToolCalls.of(records)
    if not (
        session.role in ("member", "summariser") and standing.is_final
    ):  # Only a council builds its fold from these.
        standing = StandingReport(Report())
    report, files = standing.report, file_states(records)
    is_prose = session.role == "member" and len(report.findings) == 1
    added = tuple(filter(None, map(without_chatter, standing.added)))
    verdicts = {
        verdict.finding: verdict
        for record in records
        if isinstance(record.event, e.VerdictsGiven)
        for verdict in record.event.verdicts
    }
    return e.ChildEnded(
        child_id=session.id,
        model=session.model,
        status=ended.status,
        reason=ended.reason,
        usage=total_usage(session),
        files=tuple(file.path for file in files),
        doubtful_files=tuple(file.path for file in files if file.is_doubtful),
        conflicts=tuple(conflicts_of(records)),
        stance=_stance(standing),
        findings=(*(claims_in(report.findings[0]) if is_prose else report.findings), *added),
        added=added,
        recommendations=report.recommendations,
        code_changes=report.code_changes,
        open_questions=report.open_questions,
        tool_calls=calls.total,
        failed_tool_calls=len(calls.failures),
        last_command=calls.commands[-1] if calls.commands else None,
        unconfirmed=unconfirmed_references(records),
        verdicts=tuple(verdicts.values()),
    )


def _stance(standing: StandingReport) -> Stance | None:
    """The latest that the member stated: in answer to a later message, as data, or in its prose."""
    later = map(stated_in, reversed(standing.added))
    return next(filter(None, [*later, standing.stance, *map(stated_in, standing.report.findings)]), None)
