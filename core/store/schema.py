"""Creating a store, and bringing an older one up to date."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, select
lazy from alembic import command  # Alembic takes 180 ms to load, and a new store is made without it.
lazy from alembic.config import Config

from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Command
from sidecar.core.store.audit import rebuild
from sidecar.core.store.database import Database, DiskFull, StoreError
from sidecar.core.store.erasing import clear_write_ahead_log, compact_if_due
from sidecar.core.store.locks import is_held
from sidecar.core.store.tables import PAGE_BYTES, REVISION, metadata, sessions, unused_space
from sidecar.core.system.paths import exists, lock_file, make_private

MIGRATIONS = Path(__file__).parents[2] / "migrations"


def create(path: Path) -> None:
    """Build it under another name, so that nobody ever opens half a store."""
    make_private(path.parent)
    with FileLock(lock_file("schema")):
        if exists(path):
            return
        if path.is_symlink():
            raise StoreError(f"{path} links to {path.readlink()}, which is missing. Restore it, or remove the link.")
        draft = path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        database = Database(draft)
        with database.connected() as connection:
            connection.exec_driver_sql(f"PRAGMA page_size={PAGE_BYTES}")
            connection.exec_driver_sql("PRAGMA auto_vacuum=FULL")  # The file shrinks as pages come free.
        with database.transaction() as connection:
            metadata.create_all(connection, checkfirst=False)
            connection.execute(unused_space.insert(), {"bytes": 0})
            connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
            connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (REVISION,))
        with database.connected() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        database.close()
        draft.rename(path)


def upgrade(database: Database, target: str = REVISION, migrations: Path = MIGRATIONS) -> None:
    """Migrate once, after a backup. The projections are rebuilt in the same transaction.

    A damaged session is reported, once. It does not undo the migration, which would lock its owner out of all the rest.
    """
    with FileLock(lock_file("schema")):
        revision = database.revision()
        if revision == target:
            return
        if not (revision.isdigit() and revision < target):
            raise StoreError(
                f"The store {database.path} has format {revision}, from a newer version of Sidecar; this one reads"
                f" {target}. It was left as it was. Run ",
                Command("update"),
                ".",
            )
        _require_no_worker(database)
        backup = database.path.with_suffix(f".{revision}.bak")
        _back_up(database, backup)
        with database.transaction() as connection:
            migrate(connection, target, migrations)
            problems = rebuild(connection).problems
        with suppress(DiskFull):  # The next delete tries again.
            compact_if_due(database)
            clear_write_ahead_log(database)
    if problems:
        raise StoreError(
            f"The store was brought up to date, but {counted(len(problems), 'session')} could not be rebuilt."
            f" {problems[0]} The store as it was is in {backup}. The others are whole, so try again. ",
            Command("replay", option="verify"),
            " lists the damage.",
        )


def _require_no_worker(database: Database) -> None:
    """A worker of the older release could not go on in the new format."""
    running: Sequence[str] = ()
    with suppress(StoreError), database.connected() as connection:  # The list may have been dropped.
        running = connection.scalars(select(sessions.c.id).where(sessions.c.status == "running")).all()
    if alive := next(filter(is_held, running), None):
        raise StoreError(
            f"Session {alive} is still running in the earlier version of Sidecar, so the store cannot be brought up to"
            " date yet. Let it end, or close its window, and try again."
        )


def _back_up(database: Database, backup: Path) -> None:
    backup.unlink(missing_ok=True)
    backup.touch(0o600)
    try:
        with database.connected() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(backup),))
    except StoreError:
        backup.unlink()  # Half a backup would keep the disk full.
        raise


def migrate(connection: Connection, target: str, migrations: Path = MIGRATIONS) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    command.upgrade(config, target)
