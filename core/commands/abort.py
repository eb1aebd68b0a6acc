"""Ending a session now, with all that it started."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sidecar.core.commands.controls import tell_if_running
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Command
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import Store

ABORT_PATIENCE_SECONDS = 5
CHILD_PATIENCE_SECONDS = 60
_NO_REASON = "It was aborted on request."


class Aborted(NamedTuple):
    session: Session
    had_ended: bool  # Before it was asked to.


def abort(store: Store, config: Config, prefix: str, actor: Actor, reason: str | None) -> Aborted:
    """Returns once the session has ended. One that had ended already is left as it is."""
    request = e.AbortRequested(reason=_redacted(reason, config, Path(store.session(prefix).project)))
    session = tell_if_running(store, prefix, actor, str, request)
    if not session.running:
        return Aborted(session, had_ended=True)
    run_began, asked = session.resumed_at, time.monotonic()
    while session.running and session.resumed_at == run_began:
        if (waited := time.monotonic() - asked) > ABORT_PATIENCE_SECONDS:
            _insist(store, session, waited)
        time.sleep(0.01)
        session = store.session(session.id)
    for child in store.sessions(parent_id=session.id, status="running"):  # Those with workers of their own.
        abort(store, config, child.id, actor, "Its parent was aborted.")
    return Aborted(session, had_ended=False)


def _redacted(reason: str | None, config: Config, project: Path) -> str:
    """A broken config.json or `.env` hides which keys there are, but must not keep a session from being stopped."""
    if not (reason and reason.strip()):
        return _NO_REASON
    try:
        return redactor_for(config, project)(reason)
    except Refused:
        return f"{_NO_REASON} The reason was not kept, since a broken settings file kept it from being redacted."


def _insist(store: Store, session: Session, waited: float) -> None:
    """Kill its worker, unless that is its parent's too. Such a child ends as soon as its step lets it."""
    owner = _worker_owner(store, session)
    if owner is session and session.pid:
        with suppress(psutil.NoSuchProcess):  # Its lock is held, so the pid is still the worker's.
            psutil.Process(session.pid).kill()
    elif owner is not session and waited > CHILD_PATIENCE_SECONDS:
        raise Refused(
            f"Session {session.id} is still busy, and ends as soon as that step does. ",
            Command("abort", owner.id),
            " stops it now, together with the session that it works for.",
        )


def _worker_owner(store: Store, session: Session) -> Session:
    """The topmost session that runs in the same process."""
    parent = store.session(session.parent_id) if session.parent_id else None
    return _worker_owner(store, parent) if parent and parent.running and parent.pid == session.pid else session
