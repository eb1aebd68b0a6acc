"""Removing sessions so that nothing of them stays in the file."""

from collections.abc import Sequence

from sqlalchemy import delete, select

from sidecar.core.store.audit import drop_projections
from sidecar.core.store.database import Database
from sidecar.core.store.tables import blob_uses, blobs, events


def erase(database: Database, session_ids: Sequence[str]) -> None:
    with database.transaction() as connection:
        used = set(connection.scalars(select(blob_uses.c.blob_id).where(blob_uses.c.session_id.in_(session_ids))))
        for session_id in session_ids:
            drop_projections(connection, session_id)
            connection.execute(delete(events).where(events.c.session_id == session_id))
        for name in used:
            still_used = select(blob_uses).where(blob_uses.c.blob_id == name).exists()
            connection.execute(delete(blobs).where(blobs.c.id == name, ~still_used))
        # Deleted words stay in the index's segments until these are merged.
        connection.exec_driver_sql("INSERT INTO search(search) VALUES ('optimize')")
    with database.connected() as connection:
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
