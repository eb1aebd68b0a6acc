"""A worker's start is nearly all imports. These modules leave out what a session does not need."""
