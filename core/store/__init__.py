"""The event log, its stored projections and its blobs."""
