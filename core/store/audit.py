"""Checking the log and its projections against each other, and rebuilding the projections."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, func, select

from sidecar.core.domain.events import Record
from sidecar.core.domain.wording import Command, Message
from sidecar.core.store import stored_projections as stored
from sidecar.core.store.blobs import DamagedBlob, read_blob
from sidecar.core.store.database import DamagedLog
from sidecar.core.store.erasing import empty_rows
from sidecar.core.store.event_rows import checked_records
from sidecar.core.store.session_rows import code_fingerprint
from sidecar.core.store.tables import PROJECTIONS, events, metadata, search, sessions

_REBUILD = Message("; ", Command("replay", option="rebuild"), " mends that.")
_STRAY_WORDS = search.c.session_id.is_not(None) & search.c.session_id.not_in(select(sessions.c.id))
_FREE_TO_CHANGE = ("made_by", "state", "fold")  # From one release to the next.


@dataclass
class Audit:
    sessions: int = 0
    events: int = 0
    problems: list[str] = field(default_factory=list)


def verify(connection: Connection, session_id: str | None = None) -> Audit:
    audit = Audit()
    sound_blobs: set[str] = set()
    listed = select(sessions.c.id)
    without_events = set(connection.scalars(listed.where(sessions.c.id == session_id) if session_id else listed))
    for owner, rows in _logs(connection, session_id):
        audit.sessions += 1
        audit.events += len(rows)
        without_events.discard(owner)
        try:
            records = checked_records(rows)
            blobs = stored.blobs_needed(records)
            audit.problems += _blob_problems(connection, owner, blobs, sound_blobs)
            audit.problems += _projection_problems(connection, records, blobs, rows[-1].checksum)
        except DamagedLog as error:
            audit.problems.append(str(error))
    audit.problems += [f"Session {owner}: all its events are missing." for owner in sorted(without_events)]
    if not session_id and connection.execute(select(search.c.seq).where(_STRAY_WORDS)).first():
        audit.problems.append(Message("The search index has rows of no session", _REBUILD))
    return audit


def rebuild(connection: Connection, session_id: str | None = None) -> Audit:
    audit = Audit()
    metadata.create_all(connection, PROJECTIONS)
    oldest_first = select(events.c.session_id).where(events.c.session_id.is_not(None)).group_by(events.c.session_id)
    owners = (
        [session_id] if session_id else connection.scalars(oldest_first.order_by(func.min(events.c.position))).all()
    )
    for owner in owners:
        try:
            audit.events += stored.rebuild_session(connection, owner)
            audit.sessions += 1
        except DamagedLog as error:
            audit.problems.append(str(error))
    empty_rows(connection, search, _STRAY_WORDS)
    return audit


def _logs(connection: Connection, session_id: str | None) -> Iterator[tuple[str, list[Any]]]:
    which = events.c.session_id == session_id if session_id else events.c.session_id.is_not(None)
    query = select(events).where(which).order_by(events.c.session_id, events.c.seq).execution_options(yield_per=500)
    return ((owner, list(log)) for owner, log in groupby(connection.execute(query), itemgetter(0)))


def _blob_problems(connection: Connection, session_id: str, blobs: dict[str, int], sound: set[str]) -> Iterator[str]:
    for name, seq in blobs.items():
        try:
            if name not in sound:
                read_blob(connection, name)
                sound.add(name)
        except DamagedBlob as error:
            yield f"Session {session_id}: blob {name} of event {seq} {error.fault}."


def _projection_problems(
    connection: Connection, records: list[Record], blobs: Iterable[str], checksum: str
) -> Iterator[str]:
    session_id = records[0].session_id
    if (kept := stored.stored_row(connection, session_id)) is None:
        yield Message(f"Session {session_id}: it is missing from the session list", _REBUILD)
        return
    stored.require_whole_log(session_id, kept["state"], len(records))
    is_current = kept["made_by"] == code_fingerprint()
    differing = [
        name
        for name, value in stored.projected_row(records, checksum).items()
        if kept[name] != value and (is_current or name not in _FREE_TO_CHANGE)
    ]
    if is_current and not stored.words_are_right(connection, records):
        differing.append("search index")
    if not stored.blob_uses_are_right(connection, session_id, blobs):
        differing.append("blob uses")
    if differing:
        what = ", ".join(differing)
        yield Message(f"Session {session_id}: its stored projection differs from the log ({what})", _REBUILD)
