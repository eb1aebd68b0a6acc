"""Waiting for sessions to end, and what they do meanwhile."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.wording import Message
from sidecar.core.reports.timeline import progress_line
from sidecar.core.store.store import Store

POLL_SECONDS = 0.015
PAUSED_POLL_SECONDS = 0.25  # A session can wait for its user for hours.
LIFE_CHECK_SECONDS = 0.25


@dataclass(frozen=True)
class Progress:
    sessions: list[Session]  # Those that were asked for, as they are now.
    lines: list[str]  # What has happened since the last time, in them and in their children.


def follow(store: Store, prefixes: Sequence[str], *, from_start: bool = False) -> Iterator[Progress]:
    """Yields at every poll, so that the caller can stop at any time, until all have ended."""
    sessions = {session.id: session for session in map(store.session, prefixes)}
    seen = {session.id: session.seq for session in sessions.values() if session.running}
    if from_start:
        seen = {name: store.records(name, only=[e.Forked, e.Resumed])[-1].seq for name in sessions}
    checked = time.monotonic()
    while True:
        news = [record for session_id, seq in seen.items() for record in store.records(session_id, seq)]
        lines = []
        for record in news:
            seen[record.session_id] = record.seq
            if isinstance(record.event, e.ChildStarted):
                seen.setdefault(record.event.child_id, 0)
            if line := progress_line(record.event):
                alone = len(sessions) == 1 and record.session_id in sessions
                lines.append(line if alone else Message(f"[{record.session_id}] ", line))
        if news or time.monotonic() - checked > LIFE_CHECK_SECONDS:
            sessions |= {name: store.session(name) for name, session in sessions.items() if session.running}
            checked = time.monotonic()
        yield Progress(list(sessions.values()), lines)
        if not any(session.running or session.seq > seen.get(name, session.seq) for name, session in sessions.items()):
            return
        paused = all(session.paused for session in sessions.values())
        time.sleep(PAUSED_POLL_SECONDS if paused else POLL_SECONDS)


def ended(store: Store, session_id: str) -> Session:
    """The session, once it has ended."""
    (last,) = deque(follow(store, [session_id]), maxlen=1)
    return last.sessions[0]
