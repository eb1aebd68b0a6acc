"""The store's schema, as alembic revisions."""
