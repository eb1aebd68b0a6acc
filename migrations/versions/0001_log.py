"""Store format 1: the log, its blobs and their projections."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("checksum", sa.Text, nullable=False),
    )
    op.create_table(
        "blobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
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
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("fold", sa.Text),
    )
    op.create_index("sessions_by_age", "sessions", ["created_at", "project", "status"])
    op.create_index("sessions_by_status", "sessions", ["status", "created_at", "project"])
    op.create_index("sessions_by_parent", "sessions", ["parent_id"])
    op.create_index("sessions_by_update", "sessions", ["updated_at"])
    op.create_table(
        "blob_uses",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("blob_id", sa.Text, primary_key=True),
    )
    op.create_index("blob_uses_by_blob", "blob_uses", ["blob_id"])
    op.execute("CREATE VIRTUAL TABLE search USING fts5(text, tokenize='unicode61 remove_diacritics 2')")
