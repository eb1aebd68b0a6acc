"""The store.

What needs events is imported where it is used. That spares `list` and `read` 20 to 30 ms.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, func, select, union

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.wording import Command
from sidecar.core.store.blobs import read_blob
from sidecar.core.store.database import DamagedLog, Database, DiskFull, StoreError
from sidecar.core.store.search import matching
from sidecar.core.store.session_rows import code_fingerprint, fold_from, session_from
from sidecar.core.store.tables import REVISION, events, sessions
from sidecar.core.system.paths import store_file

# `list` and `read` need no events, which are slow to load.
lazy from sidecar.core.domain.events import Event, Record
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.store.event_rows import EVENTS_AFTER, record_from
lazy from sidecar.core.store.locks import is_held  # It would add 5 ms to `list` and `read`.
lazy from sidecar.core.store.schema import create, upgrade
lazy from sidecar.core.store.stored_projections import as_if_ended, rebuild_session
lazy from sidecar.core.store.writer import Writer

CRASHED = "The worker died before the session ended (it was killed, the disk was full, or the machine restarted)."
DISK_FULL = "The worker stopped before the session ended, and the disk is full. Free some space, then resume it."

_FOLD = select(sessions.c.fold, sessions.c.made_by).where(sessions.c.id == bindparam("id"))


def open_store() -> Store:
    return _open(store_file())


@cache
def _open(path: Path) -> Store:
    if not path.exists():
        create(path)
    database = Database(path)
    if database.revision() != REVISION:
        upgrade(database)
    return Store(database)


def _starts_with(column: ColumnElement[str], prefix: str) -> ColumnElement[bool]:
    return column.between(prefix, prefix + "\U0010ffff")


def _clean(prefix: str) -> str:
    return prefix.strip().lower().encode(errors="replace").decode() or "?"


def _only(prefix: str, ids: Sequence[str]) -> str:
    if not ids:
        raise Refused(f"Session '{prefix}' not found. ", Command("list", option="all"), " shows the ids.")
    if len(ids) > 1:
        raise Refused(f"'{prefix}' fits several sessions ({', '.join(ids)}). Give more of the id.")
    return ids[0]


class _UnloggedCrash(NamedTuple):
    """A crashed session, as it will be once the disk has room to log that."""

    session: Session
    fold: str


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._unlogged: dict[str, _UnloggedCrash] = {}

    @contextmanager
    def writing(
        self, session_id: str, actor: Actor, redact: Callable[[str], str], *, flush: bool = True
    ) -> Iterator[Writer]:
        """One transaction: what is checked inside it still holds when the events are appended."""
        with self.database.transaction(flush=flush) as connection:
            yield Writer(connection, session_id, actor, redact)

    def session(self, prefix: str) -> Session:
        """The one session whose id starts so, with a true status."""
        found = self._select(_starts_with(sessions.c.id, _clean(prefix)), limit=6)
        session_id = _only(prefix, [session.id for session in found])
        if found[0].running and self._record_crash(session_id):
            self.record_crashes()  # Its children died with it.
            return self.session(session_id)
        return self._with_unlogged_crash(found[0])

    def logged_id(self, prefix: str) -> str:
        """The whole id, for an audit, which can trust neither the log nor the session list to be whole."""
        places = (events.c.session_id, sessions.c.id)
        query = union(*(select(place).where(_starts_with(place, _clean(prefix))) for place in places)).limit(6)
        with self.database.connected() as connection:
            return _only(prefix, connection.scalars(query).all())

    def sessions(
        self,
        *,
        projects: Sequence[Path] = (),
        under: Path | None = None,
        status: str | None = None,
        search: str | None = None,
        parent_id: str | None = None,
        top_level: bool = False,
        active_since: str | None = None,
        limit: int | None = None,
    ) -> list[Session]:
        """Newest first. `projects` and `under` widen one another; the other filters narrow."""
        self.record_crashes()
        conditions = []
        if projects:
            here: ColumnElement[bool] = sessions.c.project.in_([str(project) for project in projects])
            conditions.append(here | _starts_with(sessions.c.project, f"{under}{os.sep}") if under else here)
        if status:
            conditions.append(sessions.c.status.in_([status, "running"] if self._unlogged else [status]))
        if search:
            conditions.append(matching(search))
        if active_since:
            conditions.append(sessions.c.updated_at >= active_since)
        if top_level:  # `coalesce` keeps SQLite on the index by age, where it can stop at the limit.
            conditions.append(func.coalesce(sessions.c.parent_id, "") == "")
        if parent_id:
            conditions.append(sessions.c.parent_id == parent_id)
        found = map(self._with_unlogged_crash, self._select(*conditions, limit=limit))
        return [session for session in found if not status or session.status == status]

    def descendants(self, session_id: str) -> list[Session]:
        children = self._select(sessions.c.parent_id == session_id)
        return [found for child in reversed(children) for found in (child, *self.descendants(child.id))]

    def fold(self, session_id: str) -> str | None:
        """In this release's words. None while the session runs."""
        with self.database.connected() as connection:
            row = connection.execute(_FOLD, {"id": session_id}).first()
        if row and row.fold and row.made_by != code_fingerprint() and self._project_again([session_id]):
            return self.fold(session_id)
        if row and not row.fold and (crash := self._unlogged.get(session_id)):
            return crash.fold
        return fold_from(row.fold) if row and row.fold else None

    def has_logged(self, session_id: str, event_type: str) -> bool:
        query = select(events.c.seq).where(events.c.session_id == session_id, events.c.type == event_type).limit(1)
        with self.database.connected() as connection:
            return connection.scalar(query) is not None

    def records(self, session_id: str, after: int = 0, only: Sequence[type[Event]] = ()) -> list[Record]:
        query = EVENTS_AFTER.where(events.c.type.in_([kind.__name__ for kind in only])) if only else EVENTS_AFTER
        with self.database.connected() as connection:
            rows = connection.execute(query, {"session_id": session_id, "after": after}).all()
        return [record_from(row) for row in rows]

    def records_in_order(self, session_ids: Sequence[str], only: Sequence[type[Event]] = ()) -> list[Record]:
        """The events of several sessions in the order that they were logged, whatever the clock said."""
        found = (record for session_id in session_ids for record in self.records(session_id, only=only))
        return sorted(found, key=lambda record: record.position)

    def last_position(self) -> int:
        with self.database.connected() as connection:
            position: int | None = connection.scalar(select(func.max(events.c.position)))
        return position or 0

    def records_after(self, position: int, only: Sequence[type[Event]]) -> list[Record]:
        """Of all sessions, in order."""
        query = select(events).where(events.c.position > position, events.c.type.in_([kind.__name__ for kind in only]))
        with self.database.connected() as connection:
            return [record_from(row) for row in connection.execute(query.order_by(events.c.position))]

    def blob(self, blob_id: str) -> bytes:
        with self.database.snapshot() as connection:
            return read_blob(connection, blob_id)

    def record_crashes(self) -> None:
        for session in self._select(sessions.c.status == "running"):
            self._record_crash(session.id)

    def _record_crash(self, session_id: str) -> bool:
        """A session that nobody holds, and that still shows as running, has crashed. True if its log is now closed."""
        if is_held(session_id):
            self._unlogged.pop(session_id, None)
            return False
        try:
            with self.writing(session_id, "worker", str) as writer:
                if writer.exists and writer.session.running:
                    if is_held(session_id):  # It was resumed while we waited for our turn.
                        return False
                    writer.end("crashed", CRASHED)
        except DiskFull:
            self._unlogged[session_id] = _UnloggedCrash(*as_if_ended(self.records(session_id), "crashed", DISK_FULL))
            return False
        self._unlogged.pop(session_id, None)
        return True

    def _with_unlogged_crash(self, session: Session) -> Session:
        crash = self._unlogged.get(session.id)
        return crash.session if crash and session.running else session

    def _select(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Session]:
        query = (
            select(sessions.c.state)
            .where(*conditions)
            .order_by(sessions.c.created_at.desc(), sessions.c.number.desc())
            .limit(limit)
        )
        with self.database.connected() as connection:
            found = [session_from(state) for state in connection.scalars(query)]
        outdated = [stored.session.id for stored in found if stored.lacks_fields]
        if outdated and self._project_again(outdated):
            return self._select(*conditions, limit=limit)
        return [stored.session for stored in found]

    def _project_again(self, session_ids: Sequence[str]) -> bool:
        """Work out what another release stored. Where that fails, what it stored is still worth showing."""
        rebuilt = False
        try:
            with self.database.transaction() as connection:
                for session_id in session_ids:
                    with suppress(DamagedLog):
                        rebuilt |= rebuild_session(connection, session_id) > 0
        except StoreError:
            return False
        return rebuilt
