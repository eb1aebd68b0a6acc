"""Checking the log and its projections against each other, and rebuilding the projections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from sidecar.core.events import Record
from sidecar.core.projections.fold import render_fold
from sidecar.core.projections.session import project_session
from sidecar.core.store.database import StoreError
from sidecar.core.store.rows import chained, record_from, session_row
from sidecar.core.store.search import SEQ_BITS, row_id, rows_of
from sidecar.core.store.store import session_from
from sidecar.core.store.tables import CREATE_SEARCH, blob_uses, blobs, events, search, sessions
from sidecar.core.store.writer import index_records, search_rows
from sidecar.core.values import blob_id

_REBUILD = "`sidecar replay --rebuild` mends that"
_STORED = select(sessions).where(sessions.c.id == bindparam("id"))
_USES = select(blob_uses.c.blob_id).where(blob_uses.c.session_id == bindparam("id"))
_TEXTS = select(search.c.rowid, search.c.text).where(search.c.rowid.between(bindparam("low"), bindparam("high")))
_BLOB = select(blobs.c.data).where(blobs.c.id == bindparam("id"))


@dataclass
class Audit:
    sessions: int = 0
    events: int = 0
    problems: list[str] = field(default_factory=list)


def verify(connection: Connection, session_id: str | None = None) -> Audit:
    audit = Audit()
    sound_blobs: set[str] = set()
    listed = select(sessions.c.id).where(sessions.c.id == session_id) if session_id else select(sessions.c.id)
    without_events = set(connection.scalars(listed))
    for owner, rows in _logs(connection, session_id):
        audit.sessions += 1
        audit.events += len(rows)
        without_events.discard(owner)
        try:
            records = _checked_records(rows)
            audit.problems += _blob_problems(connection, records, sound_blobs)
            audit.problems += _projection_problems(connection, records, rows[-1][-1])
        except StoreError as error:
            audit.problems.append(str(error))
    audit.problems += [f"Session {owner}: all its events are missing." for owner in sorted(without_events)]
    if not session_id:
        strays = search.c.rowid.bitwise_rshift(SEQ_BITS).not_in(select(sessions.c.number))
        if connection.scalar(select(search.c.rowid).where(strays).limit(1)) is not None:
            audit.problems.append(f"The search index has rows of no session; {_REBUILD}.")
    return audit


def rebuild(connection: Connection, session_id: str | None = None) -> Audit:
    """A damaged log keeps the projections that it has, since they may be the only sign of what it lost."""
    audit = Audit()
    if not session_id:
        connection.exec_driver_sql(CREATE_SEARCH.replace("TABLE", "TABLE IF NOT EXISTS"))
        for table in (sessions, blob_uses):
            table.create(connection, checkfirst=True)
        strays = search.c.rowid.bitwise_rshift(SEQ_BITS).not_in(select(sessions.c.number))
        connection.execute(delete(search).where(strays))
    for owner, rows in _logs(connection, session_id):
        try:
            records = _checked_records(rows)
        except StoreError as error:
            audit.problems.append(str(error))
            continue
        stored = connection.execute(_STORED, {"id": owner}).first()
        if stored and (missing := _missing_end(stored, records)):
            audit.problems.append(missing)
            continue
        drop_projections(connection, owner)
        number = connection.execute(sessions.insert(), _projected_row(records, rows[-1][-1])).lastrowid
        index_records(connection, number, records)
        audit.sessions += 1
        audit.events += len(rows)
    return audit


def drop_projections(connection: Connection, session_id: str) -> None:
    for number in connection.scalars(delete(sessions).where(sessions.c.id == session_id).returning(sessions.c.number)):
        connection.execute(delete(search).where(rows_of(number)))
    connection.execute(delete(blob_uses).where(blob_uses.c.session_id == session_id))


def _logs(connection: Connection, session_id: str | None) -> Iterator[tuple[str, list[Any]]]:
    query = select(events).order_by(events.c.session_id, events.c.seq).execution_options(yield_per=500)
    rows = connection.execute(query.where(events.c.session_id == session_id) if session_id else query)
    return ((owner, list(log)) for owner, log in groupby(rows, itemgetter(0)))


def _checked_records(rows: Sequence[Any]) -> list[Record]:
    previous = ""
    for expected, row in enumerate(rows, 1):
        if row[1] != expected:
            raise StoreError(f"Session {row[0]}: event {expected} is missing.")
        previous = chained(previous, row[:-1])
        if previous != row[-1]:
            raise StoreError(f"Session {row[0]}: event {expected} ({row[3]}) was changed; its checksum does not match.")
    return [record_from(row) for row in rows]


def _projected_row(records: list[Record], checksum: str) -> dict[str, Any]:
    session = project_session(records, records[0].session_id)
    return session_row(session, checksum, None if session.running else render_fold(records, session))


def _blob_problems(connection: Connection, records: list[Record], sound: set[str]) -> Iterator[str]:
    for record in records:
        for name in record.event.blobs():
            if name in sound:
                continue
            data = connection.scalar(_BLOB, {"id": name})
            if isinstance(data, bytes) and blob_id(data) == name:
                sound.add(name)
            else:
                fault = "is missing" if data is None else "was changed"
                yield f"Session {record.session_id}: blob {name} of event {record.seq} {fault}."


def _missing_end(stored: Any, records: list[Record]) -> str | None:
    try:
        last = session_from(stored.state).seq
    except StoreError:
        return None
    if last <= len(records):
        return None
    return f"Session {stored.id}: event {len(records) + 1} is missing; the log should end at event {last}."


def _projection_problems(connection: Connection, records: list[Record], checksum: str) -> Iterator[str]:
    key = {"id": records[0].session_id}
    place = f"Session {key['id']}"
    stored = connection.execute(_STORED, key).first()
    if stored is None:
        yield f"{place}: it is missing from the session list; {_REBUILD}."
        return
    if missing := _missing_end(stored, records):
        yield missing
        return
    kept = stored._asdict()
    differing = [name for name, value in _projected_row(records, checksum).items() if kept[name] != value]
    span = {"low": row_id(stored.number, 0), "high": row_id(stored.number + 1, 0) - 1}
    if {row[0]: row[1] for row in connection.execute(_TEXTS, span).all()} != search_rows(stored.number, records):
        differing.append("search index")
    if {row[0] for row in connection.execute(_USES, key).all()} != {
        name for record in records for name in record.event.blobs()
    }:
        differing.append("blob uses")
    if differing:
        yield f"{place}: its stored projection differs from the log ({', '.join(differing)}); {_REBUILD}."
