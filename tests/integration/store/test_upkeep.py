import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from sidecar.core.api import Sidecar
from sidecar.core.domain.errors import Refused
from sidecar.core.store import schema
from sidecar.core.store.database import Database
from sidecar.core.store.locks import holding
from sidecar.core.store.store import open_store
from sidecar.core.store.tables import REVISION
from sidecar.core.system.paths import data_dir, make_private, store_file
from tests.support.environment import ROOT


@pytest.mark.parametrize("name", ["format-1.db", "format-2.db"])
def test_a_store_of_each_format_opens_replays_and_verifies(name):
    shutil.copy(ROOT / "tests" / "store" / name, make_private(data_dir()) / "sidecar.db")
    sessions = Sidecar().list(all=True, children=True).sessions
    assert (
        len({type(record.event) for session in sessions for record in Sidecar().session(session.id).events()}) == 35
    )  # All of 1.0.0's.
    assert all(
        Sidecar().session(session.id).replay() and Sidecar().session(session.id).read().startswith("[SIDECAR_FOLD]")
        for session in sessions
    )
    assert Sidecar().verify().problems == []


def shape(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("SELECT name, sql FROM sqlite_master WHERE tbl_name != 'alembic_version'")
        return {name: "".join((sql or "").split()) for name, sql in rows}


def test_a_new_store_has_the_schema_that_the_migrations_build(tmp_path):
    migrated = Database(tmp_path / "migrated.db")
    with migrated.transaction() as connection:
        schema.migrate(connection, "head")
    assert migrated.revision() == open_store().database.revision() == REVISION
    assert shape(migrated.path) == shape(store_file())


@pytest.mark.parametrize("works", [True, False])
def test_a_migration_runs_once_after_a_backup_and_wholly_or_not_at_all(add_session, tmp_path, works):
    add_session()
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (migrations / "versions" / "9999_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{REVISION}'\n"
        f"def upgrade():\n    op.execute('CREATE TABLE added (x)')\n    assert {works}\n"
    )
    database = open_store().database
    if works:
        schema.upgrade(database, "9999", migrations)
        schema.upgrade(database, "9999", migrations)
    else:
        with pytest.raises(AssertionError):
            schema.upgrade(database, "9999", migrations)
    assert ("added" in shape(store_file())) == (database.revision() == "9999") == works
    backup = shape(store_file().with_suffix(f".{REVISION}.bak"))
    assert "events" in backup
    assert "added" not in backup
    assert Sidecar().verify().problems == []


@pytest.mark.parametrize("fault", ["newer", "garbage", "cut short"])
def test_a_newer_or_damaged_store_is_refused_and_left_as_it_was(sidecar, sql, fault):
    sidecar("list")
    sql("UPDATE alembic_version SET version_num = '9999'" if fault == "newer" else "PRAGMA wal_checkpoint(TRUNCATE)")
    whole = store_file().read_bytes()
    store_file().write_bytes(before := {"newer": whole, "garbage": b"junk" * 2000, "cut short": whole[:6000]}[fault])
    for refusal in (sidecar("list", expect=1, launch=True), sidecar.start(expect=1, launch=True)):
        assert ("newer version" if fault == "newer" else "damaged") in refusal.stderr
    assert store_file().read_bytes() == before


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(add_session):
    kept = add_session()
    with open_store().database.connected() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite then acts as if the disk were full.
    with pytest.raises(Refused, match="disk may be full"):
        add_session(background=b"x" * 500_000)
    assert [session.id for session in Sidecar().list(all=True).sessions] == [kept]
    assert Sidecar().verify().problems == []


def test_delete_leaves_no_trace_in_the_file_and_keeps_what_others_use(add_session):
    kept = add_session()
    doomed = [add_session("zanzibar", "quokka"), add_session(background=b"xylophone " * 5000)]
    Sidecar().delete(*doomed)
    stored = b"".join(file.read_bytes() for file in data_dir().rglob("*") if file.is_file())
    assert not [word for word in ("zanzibar", "quokka", "xylophone", *doomed) if word.encode() in stored]
    assert Sidecar().session(kept).context() == "shared"
    assert Sidecar().verify().problems == []


def test_delete_refuses_a_session_that_a_worker_holds(add_session):
    idle, busy = add_session(), add_session()
    with holding(busy), pytest.raises(Refused, match="is running"):
        Sidecar().delete(idle, busy)
    assert len(Sidecar().list(all=True).sessions) == 2


def test_import_brings_in_the_node_tools_sessions_once(sidecar, provider, project):
    source = project / ".claude" / "sidecar_sessions"
    metadata = {"model": "openrouter/google/gemini-3.8-flash", "briefing": "OLD TASK", "agent": "Build"}
    files = {
        "0badf00d/metadata.json": "{not json",
        "1234abcd/metadata.json": "\ufeff"
        + json.dumps(metadata | {"status": "complete", "createdAt": "2026-01-02T03:04:05Z"}),
        "1234abcd/summary.md": "OLD SUMMARY\r\n",
        "1234abcd/initial_context.md": "OLD CONTEXT",
        "1234abcd/conversation.jsonl": '{"role":"assistant","content":"OLD REPLY"}\n{"type":"tool_use"}\n{"ro',
        "odd-name/metadata.json": json.dumps(metadata | {"status": "running"}),
    }
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(text.encode())

    first = sidecar("import")
    assert "Imported 2 sessions" in first.stdout
    assert "0badf00d" in first.stderr
    assert "Imported 0 sessions" in sidecar("import").stdout
    assert [session["status"] for session in sidecar.listed()] == ["crashed", "complete"]
    assert "OLD SUMMARY" in sidecar("read", "1234").stdout
    sidecar("continue", "1234", "--no-ui", "--prompt", "Go on")
    assert all(part in provider.requests[0].text for part in ("OLD TASK", "OLD SUMMARY", "OLD CONTEXT", "OLD REPLY"))
    assert {p.relative_to(source).as_posix(): p.read_bytes().decode() for p in source.glob("*/*")} == files
    sidecar("replay", "--verify")
