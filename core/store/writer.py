"""Appending to one session's log. Its stored projections change in the same transaction."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from sqlalchemy import Connection, bindparam, select, update

from sidecar.core.domain import events as e
from sidecar.core.domain.clock import now
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Actor, EndStatus
from sidecar.core.domain.wording import Command
from sidecar.core.projections.run_end import child_ended, last_events
from sidecar.core.projections.session import advance
from sidecar.core.reports.fold import render_fold
from sidecar.core.store import tables
from sidecar.core.store.blobs import add_blobs
from sidecar.core.store.database import DamagedLog
from sidecar.core.store.event_rows import chained, read_records
from sidecar.core.store.session_rows import code_fingerprint, session_from, session_row
from sidecar.core.store.stored_projections import index_blobs, index_words, rebuild_session

_row = tables.sessions.c
_HEAD = select(_row.number, _row.checksum, _row.made_by, _row.state).where(_row.id == bindparam("id"))
_SAVE = update(tables.sessions).where(_row.number == bindparam("key"))
_ADD_EVENT = tables.events.insert()

logger = logging.getLogger("sidecar.store")


class Writer:
    def __init__(self, connection: Connection, session_id: str, actor: Actor, redact: Callable[[str], str]) -> None:
        self._connection, self._actor, self._redact = connection, actor, redact
        self._open = {session_id: self}  # One writer for each log, since each keeps its place in it.
        head = connection.execute(_HEAD, {"id": session_id}).first()
        if head and head.made_by != code_fingerprint():
            with suppress(DamagedLog):  # A crash or an abort must still be recorded.
                rebuild_session(connection, session_id)
            head = connection.execute(_HEAD, {"id": session_id}).one()
        self._number: int | None = head.number if head else None
        self._checksum: str = head.checksum if head else ""
        self.session = session_from(head.state).session if head else Session(session_id)

    @property
    def exists(self) -> bool:
        return self._number is not None

    def records(self, after: int = 0) -> list[e.Record]:
        return read_records(self._connection, self.session.id, after)

    def other(self, session_id: str) -> Writer:
        """Another session's log, in this same transaction."""
        if session_id not in self._open:
            self._open[session_id] = Writer(self._connection, session_id, self._actor, self._redact)
            self._open[session_id]._open = self._open
        return self._open[session_id]

    def require_running(self) -> None:
        if not self.session.running:
            session = self.session
            raise Refused(
                f"Session {session.id} has ended ({session.status}). Use ", Command("resume", session.id), "."
            )

    def append(self, *events: e.Event, blobs: Iterable[bytes] = (), at: str | None = None) -> list[e.Record]:
        if not events:
            return []
        if self.exists == isinstance(events[0], e.Forked):
            raise Refused(f"Session {self.session.id} {'already exists' if self.exists else 'has been deleted'}.")
        records = [self._insert(event, at or now()) for event in events]
        fold = None if self.session.running else render_fold(self.records(), self.session)
        row = session_row(self.session, self._checksum, fold)
        if self._number is None:
            self._number = self._connection.execute(tables.sessions.insert(), row).lastrowid
        else:
            self._connection.execute(_SAVE, {"key": self._number, **row})
        index_words(self._connection, records)
        index_blobs(self._connection, records)
        add_blobs(self._connection, self.session.id, blobs, _earlier_versions(events))
        return records

    def end(self, status: EndStatus, reason: str | None = None, at: str | None = None) -> None:
        """Close the run and tell its parent."""
        records = self.records()
        records += self.append(*last_events(records, status, reason), at=at)
        if self.session.parent_id and (parent := self.other(self.session.parent_id)).exists:
            parent.append(child_ended(records, self.session))

    def _insert(self, event: e.Event, at: str) -> e.Record:
        kind, session = type(event), self.session
        if kind.__name__ not in e.TYPES:
            raise TypeError(f"{kind.__name__} is not marked @stored, so it could not be read back.")
        payload = event.model_dump_json(context=self._redact)
        fields = (session.id, session.seq + 1, at, kind.__name__, kind.version, self._actor, payload)
        self._checksum = chained(self._checksum, fields)
        row = dict(zip(tables.events.c.keys(), (*fields, self._checksum, None), strict=True))
        position = self._connection.execute(_ADD_EVENT, row).lastrowid
        record = e.Record(session.id, session.seq + 1, at, self._actor, kind.model_validate_json(payload), position)
        advance(session, record)
        logger.debug("Session %s, event %d: %s", session.id, record.seq, kind.__name__)
        return record


def _earlier_versions(events: Iterable[e.Event]) -> dict[str, str]:
    changes = (change for event in events for change in event.file_changes())
    return {change.after: change.before for change in changes if change.before and change.after}
