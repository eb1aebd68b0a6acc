"""The worker that runs a session."""
