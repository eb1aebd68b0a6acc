"""Store format 2: compressed blobs, one order for all events, and rows that can be erased where they stand."""

from compression import zstd

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_EVENT_COLUMNS = "session_id, seq, at, type, version, actor, payload, checksum"
_SESSION_COLUMNS = "number, id, project, parent_id, status, created_at, updated_at, checksum, state, fold"
_SESSION_INDEXES = {
    "sessions_by_age": ["created_at", "project", "status"],
    "sessions_by_status": ["status", "created_at", "project"],
    "sessions_by_parent": ["parent_id"],
    "sessions_by_update": ["updated_at"],
}


def upgrade() -> None:
    _number_the_events()
    _compress_the_blobs()
    _pad_the_sessions()
    op.execute("DROP TABLE IF EXISTS search")  # The rebuild that follows every migration fills the new one.
    op.create_table(
        "search",
        sa.Column("session_id", sa.Text),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("search_by_session", "search", ["session_id", "seq"])
    op.create_table("unused_space", sa.Column("bytes", sa.Integer, nullable=False))
    # All of the old file counts as unused, so that it is rewritten at the first chance.
    op.execute("INSERT INTO unused_space SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")


def _number_the_events() -> None:
    op.rename_table("events", "old_events")
    op.create_table(
        "events",
        sa.Column("session_id", sa.Text),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("checksum", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, primary_key=True),
    )
    op.execute(f"INSERT INTO events ({_EVENT_COLUMNS}) SELECT {_EVENT_COLUMNS} FROM old_events ORDER BY rowid")
    op.drop_table("old_events")
    op.create_index("events_by_session", "events", ["session_id", "seq"], unique=True)


def _compress_the_blobs() -> None:
    op.rename_table("blobs", "old_blobs")
    op.create_table(
        "blobs",
        sa.Column("id", sa.Text),
        sa.Column("base_id", sa.Text, nullable=False),  # So a process of the last release cannot add a bare blob.
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    connection = op.get_bind()
    for name, data in connection.exec_driver_sql("SELECT id, CAST(data AS BLOB) FROM old_blobs"):
        connection.exec_driver_sql("INSERT INTO blobs VALUES (?, '', ?)", (name, zstd.compress(data)))
    op.drop_table("old_blobs")
    op.create_index("blobs_by_id", "blobs", ["id"], unique=True)
    op.create_index("blobs_by_base", "blobs", ["base_id"])


def _pad_the_sessions() -> None:
    """The rows are kept, since a session whose log is damaged cannot be rebuilt."""
    was_there = sa.inspect(op.get_bind()).has_table("sessions")  # A projection may have been dropped.
    if was_there:
        op.rename_table("sessions", "old_sessions")
    op.create_table(
        "sessions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("parent_id", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("updated_at", sa.Text, nullable=False),
        sa.Column("checksum", sa.Text, nullable=False),
        sa.Column("made_by", sa.Text, nullable=False),
        sa.Column("padding", sa.LargeBinary, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("fold", sa.Text),
    )
    if was_there:
        op.execute(
            f"INSERT INTO sessions ({_SESSION_COLUMNS}, made_by, padding)"
            f" SELECT {_SESSION_COLUMNS}, '', zeroblob(4096) FROM old_sessions"
        )
        op.drop_table("old_sessions")
    for name, columns in _SESSION_INDEXES.items():
        op.create_index(name, "sessions", columns)
