"""Requests to a running session. Each is one event, which its worker follows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from sidecar.core.commands.delivery import request_delivery_to_parent
from sidecar.core.config.user_config import Config
from sidecar.core.domain import checks
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import MAX_COST, Number
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import dollars
from sidecar.core.domain.values import Actor
from sidecar.core.projections.pending_requests import PendingRequests
from sidecar.core.projections.spending import Spending
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import Store
from sidecar.core.store.writer import Writer


def request_fold(store: Store, prefix: str, actor: Actor) -> Session:
    """A session that has ended is left as it is. What a person folds in a window goes to Claude."""
    with store.writing(store.session(prefix).id, actor, str) as writer:
        if writer.session.running:
            writer.append(e.FoldRequested())
            if actor == "gui":
                request_delivery_to_parent(writer)
        return writer.session


def close_window(store: Store, prefix: str, actor: Actor) -> Session:
    return tell_if_running(store, prefix, actor, str, e.WindowClosed())


def stop(store: Store, prefix: str, actor: Actor) -> None:
    _tell(store, prefix, actor, e.StopRequested())


def retry(store: Store, prefix: str, actor: Actor) -> None:
    _tell(store, prefix, actor, e.RetryRequested())


def raise_cap(store: Store, prefix: str, max_cost: Number, actor: Actor) -> None:
    cap = checks.positive("The cost cap", max_cost) or MAX_COST
    if cap <= (present := store.session(prefix).max_cost):
        raise Refused(f"The new cap must be above the present one, ${present:g}.")
    if cap <= (spent := _spent_in_this_run(store, store.session(prefix))):
        raise Refused(f"The new cap must be above the {dollars(spent)} that is spent already.")
    _tell(store, prefix, actor, e.CapRaised(max_cost=cap))


def _spent_in_this_run(store: Store, session: Session) -> float:
    began = store.records(session.id, only=[e.Forked, e.Resumed])[-1].position
    logs = (store.records(member.id) for member in (session, *store.descendants(session.id)))
    return sum(Spending.of(record for record in log if record.position >= began).cost for log in logs)


def answer(
    store: Store,
    config: Config,
    prefix: str,
    question: int,
    decision: Literal["once", "session", "deny"],
    reason: str,
    actor: Actor,
) -> None:
    checks.choice("The decision", decision, ("once", "session", "deny"))
    session = store.session(prefix)
    with while_running(store, session, actor, redactor_for(config, Path(session.project))) as writer:
        pending = PendingRequests.of(writer.records())
        if question not in pending.questions or pending.fold or pending.abort or pending.window_closed:
            raise Refused("That question is no longer open.")
        writer.append(e.ApprovalAnswered(question=question, decision=decision, reason=reason))


def _tell(store: Store, prefix: str, actor: Actor, event: e.Event) -> None:
    """For an event with no free text."""
    with while_running(store, store.session(prefix), actor, str) as writer:
        writer.append(event)


def tell_if_running(store: Store, prefix: str, actor: Actor, redact: Callable[[str], str], event: e.Event) -> Session:
    with store.writing(store.session(prefix).id, actor, redact) as writer:
        if writer.session.running:
            writer.append(event)
        return writer.session


@contextmanager
def while_running(store: Store, session: Session, actor: Actor, redact: Callable[[str], str]) -> Iterator[Writer]:
    with store.writing(session.id, actor, redact) as writer:
        writer.require_running()
        yield writer
