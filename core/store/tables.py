"""The schema as it is today. A change here needs a revision in migrations/, and REVISION moved to it."""

from sqlalchemy import Column, Index, Integer, LargeBinary, MetaData, Table, Text, column, table

REVISION = "0001"

metadata = MetaData()

events = Table(
    "events",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("at", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("actor", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("checksum", Text, nullable=False),
)

blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The rest are projections, which can be dropped and rebuilt from the two above.

sessions = Table(
    "sessions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("project", Text, nullable=False),
    Column("parent_id", Text),
    Column("status", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("updated_at", Text, nullable=False),
    Column("checksum", Text, nullable=False),  # Of the last event, so that a log cut short shows.
    Column("state", Text, nullable=False),
    Column("fold", Text),
    Index("sessions_by_age", "created_at", "project", "status"),
    Index("sessions_by_status", "status", "created_at", "project"),
    Index("sessions_by_parent", "parent_id"),
    Index("sessions_by_update", "updated_at"),
)

blob_uses = Table(
    "blob_uses",
    metadata,
    Column("session_id", Text, primary_key=True),
    Column("blob_id", Text, primary_key=True),
    Index("blob_uses_by_blob", "blob_id"),
)

search = table("search", column("rowid", Integer), column("text", Text))
CREATE_SEARCH = "CREATE VIRTUAL TABLE search USING fts5(text, tokenize='unicode61 remove_diacritics 2')"
