"""Where one run works: the project, or a copy that may still be in the making."""

import asyncio
from pathlib import Path

from sidecar.core.domain.events import Forked
from sidecar.core.system.paths import temporary_dir
from sidecar.core.workspace.files.guard import PathGuard


class WorkingFolder:
    def __init__(self, session_id: str, fork: Forked) -> None:
        self.guard = PathGuard(Path(fork.workdir), Path(fork.project), temporary_dir(session_id))
        self.copying: asyncio.Task[None] | None = None
        self.only_reads: str | None = None  # Why, when a throwaway copy could not be made.
        self.has_background = False  # Whether a process that a command left may still be writing.

    @property
    def path(self) -> Path:
        return self.guard.root

    async def ready(self) -> None:
        """Wait for the copy, if there is one. Raises Refused if an isolated session cannot have it."""
        if self.copying:
            await asyncio.shield(self.copying)
