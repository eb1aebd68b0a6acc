"""The events that close a run, whoever closes it."""

import re
from collections.abc import Sequence

from sidecar.core import events as e
from sidecar.core.projections.changes import modified_files
from sidecar.core.projections.conflicts import conflicts_of
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.fold import report_of
from sidecar.core.projections.session import total_usage
from sidecar.core.projections.wishes import Wishes
from sidecar.core.session import Session

_INTERRUPTED = "Interrupted before its result was recorded. It may have had effects: check before you repeat it."
_NOT_RUN = "Not run: the session was stopped first."
_LIST_ITEM = re.compile(r"^(?:[-*•]|\d+[.)])\s+", re.MULTILINE)


def loose_ends(conversation: Conversation, wishes: Wishes) -> list[e.Event]:
    """A denial for each open question, and a result for each call that has none."""
    unapproved = {question.call_id for question in wishes.questions.values()}
    return [
        *(e.ApprovalAnswered(question=seq, decision="deny", reason="Stopped first.") for seq in wishes.questions),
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


def closes_a_run(event: e.Event) -> bool:
    """Whether it may have been logged by whoever found the worker dead, long after it died."""
    interrupted = isinstance(event, e.ToolFinished) and event.outcome == "interrupted"
    return interrupted or isinstance(event, e.ApprovalAnswered | e.ChildEnded)


def word_to_parent(records: Sequence[e.Record], session: Session, ended: e.Ended) -> e.ChildEnded:
    report, is_final = report_of(records)
    counts = session.role == "member" and is_final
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
        files=tuple(modified_files(records)),
        conflicts=tuple(conflicts_of(records)),
        findings=_itemised(report.findings) if counts else (),
        recommendations=report.recommendations if counts else (),
        verdicts=tuple(verdicts.values()),
    )


def _itemised(findings: tuple[str, ...]) -> tuple[str, ...]:
    """A member that answered in prose made one finding for each item of its list."""
    if len(findings) != 1:
        return findings
    lead, *items = (piece.strip() for piece in _LIST_ITEM.split(findings[0]))
    return tuple(filter(None, items if lead.endswith(":") and items else [lead, *items]))
