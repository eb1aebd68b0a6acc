"""A session's status, activity and spending."""

from collections.abc import Callable, Iterable
from typing import Any

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Usage
from sidecar.core.domain.wording import Message

BRIEFING_KEPT = 2000
_WAITING = {
    "turn": "waiting for a message",
    "cap": "waiting: the cost cap is reached",
    "error": "waiting: the last request failed",
}


def project_session(records: Iterable[e.Record], session_id: str) -> Session:
    session = Session(session_id)
    for record in records:
        advance(session, record)
    return session


def advance(session: Session, record: e.Record) -> None:
    session.seq, session.updated_at = record.seq, record.at
    if handler := _HANDLERS.get(type(record.event)):
        handler(session, record.event)


def _started(session: Session, event: e.RunStarted) -> None:
    session.model, session.agent, session.mode = event.model, event.agent.name, event.mode
    session.status, session.activity, session.pid = "running", "starting", event.pid
    session.max_cost = event.max_cost
    session.reason = session.completed_at = None


def _forked(session: Session, event: e.Forked) -> None:
    _started(session, event)
    session.created_at = session.updated_at
    session.project, session.briefing = event.project, event.briefing[:BRIEFING_KEPT]
    session.thinking, session.engine, session.role = event.thinking, event.engine, event.role
    session.parent_id, session.continues_from = event.parent_id, event.continues_from
    session.parent_session = event.context.parent.session_id if event.context.parent else None
    session.is_review, session.automatic = event.is_review, bool(event.review and event.review.automatic)
    session.isolated = event.isolation is not None


def _resumed(session: Session, event: e.Resumed) -> None:
    _started(session, event)
    session.resumed_at = session.updated_at


def _ended(session: Session, event: e.Ended) -> None:
    session.status, session.reason, session.completed_at = event.status, event.reason, session.updated_at
    session.activity = session.paused = session.pid = None


def _paused(session: Session, event: e.Paused) -> None:
    session.paused, session.activity = event.why, _WAITING[event.why]


def _switched(session: Session, event: e.ModelSwitched) -> None:
    session.model, session.thinking = event.model, event.thinking


def _cap_raised(session: Session, event: e.CapRaised) -> None:
    session.max_cost = event.max_cost


def _doing(session: Session, activity: str) -> None:
    session.paused, session.activity = None, activity


def _replied(session: Session, event: e.ModelReplied) -> None:
    _spend(session, event.usage)
    _doing(session, "working")


def _failed(session: Session, event: e.RequestFailed) -> None:
    if event.usage:
        _spend(session, event.usage)
    if event.retry_in is not None:
        _doing(session, Message(f"retrying in {event.retry_in:.0f} s: ", one_line(event.message)))


def _child_ended(session: Session, event: e.ChildEnded) -> None:
    session.spending[event.child_id] = _tally(event.usage)


def _tally(usage: Usage) -> dict[str, float | None]:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cache_read_tokens": usage.cache_read_tokens,
        "cost": usage.cost,
        **({"known_cost": usage.known_cost} if usage.known_cost else {}),
        **({"plan_tokens": usage.plan_tokens} if usage.plan_tokens else {}),
    }


def _spend(session: Session, usage: Usage) -> None:
    own = session.spending.get(session.id)
    if own is None:
        session.spending[session.id] = _tally(usage)
        return
    known = (own["cost"] or own.get("known_cost", 0)) + (usage.cost or 0)
    for name, amount in _tally(usage).items():
        own[name] = None if amount is None or own.get(name, 0) is None else own.get(name, 0) + amount
    if own["cost"] is None and known:
        own["known_cost"] = known


def total_usage(session: Session) -> Usage:
    return Usage(
        input_tokens=session.tokens("input"),
        output_tokens=session.tokens("output"),
        cache_read_tokens=session.tokens("cache_read"),
        cost=session.cost,
        known_cost=session.known_cost if session.cost is None else 0,
        plan_tokens=session.tokens("plan"),
    )


_HANDLERS: dict[type[e.Event], Callable[[Session, Any], None]] = {
    e.Forked: _forked,
    e.Resumed: _resumed,
    e.Ended: _ended,
    e.Paused: _paused,
    e.ModelSwitched: _switched,
    e.CapRaised: _cap_raised,
    e.ModelAsked: lambda session, event: _doing(session, f"waiting for {event.model}"),
    e.ModelReplied: _replied,
    e.ModelConsulted: lambda session, event: _spend(session, event.usage),
    e.RequestFailed: _failed,
    e.ToolStarted: lambda session, event: _doing(session, f"running {event.name} {event.subject}".strip()),
    e.ApprovalAsked: lambda session, event: _doing(session, f"waiting for approval: {one_line(event.subject)}"),
    e.ApprovalAnswered: lambda session, event: _doing(session, "working"),
    e.ChildStarted: lambda session, event: (
        _doing(session, f"waiting for its {event.role}s") if event.role != "subagent" else None
    ),
    e.QuoteChecked: lambda session, event: _doing(session, "checking its findings"),
    e.ChildEnded: _child_ended,
}
