"""Trying a script in a copy that is thrown away.

    async with throwaway_copy(project, session_id) as subject:
        await run_script(settings, subject, "git checkout -q HEAD~1", 60, redact)
        async with throwaway_copy(subject, session_id) as trial:  # A copy of a copy.
            result = await run_script(settings, trial, "pytest -x", 60, redact)

Files may be read and changed below `copy.folder`. Git must run on a copy only through `run_script`.
`doubt_about(copy)` says whether a script is sure to run the copy's code.
"""

import asyncio
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.store.locks import holding
from sidecar.core.system.paths import lock_file, session_dir
from sidecar.core.workspace.copy.confined import doubt_about, in_copy_terms, start_shell
from sidecar.core.workspace.copy.contents import CannotCopy
from sidecar.core.workspace.copy.copy import Copy
from sidecar.core.workspace.copy.making import in_thread, make_copy
from sidecar.core.workspace.copy.trash import throw_away
from sidecar.core.workspace.sandbox.confinement import obstacle
from sidecar.core.workspace.shell.process import CommandResult

__all__ = ["CannotCopy", "Copy", "doubt_about", "remove_abandoned_copies", "run_script", "throwaway_copy"]


@asynccontextmanager
async def throwaway_copy(source: Path | Copy, session_id: str, *, sandbox: bool = True) -> AsyncIterator[Copy]:
    """A copy of a project or of another copy, as it is now. It is discarded on the way out.

    Raises CannotCopy when the project is too large, the disk is full, or there is no sandbox and one is wanted.
    """
    if sandbox and (why := obstacle()):
        raise CannotCopy(f"There is no sandbox: {why}.")
    home = session_dir(session_id) / "copies" / f"copy-{secrets.token_hex(4)}"

    def make(stop: threading.Event) -> Copy:
        return make_copy(source, home, throwaway=True, sandbox=sandbox, stop=stop)

    with holding(home.name):
        try:
            yield await in_thread(make)
        finally:
            await asyncio.shield(asyncio.to_thread(_remove, home))


async def run_script(
    settings: Settings, copy: Copy, script: str, seconds: float, redact: Callable[[str], str]
) -> CommandResult:
    """Run it in the project's counterpart, and end all that it started.

    `redact` only picks the variables to withhold: the output is not redacted.
    """
    shell = await start_shell(settings, copy, redact)
    try:
        return await shell.run(in_copy_terms(copy, script), seconds)
    finally:
        await shell.close()


def remove_abandoned_copies() -> None:
    """Those whose process was killed."""
    for home in session_dir("any").parent.glob("*/copies/copy-*"):
        with holding(home.name) as is_abandoned:
            if is_abandoned:
                _remove(home)


def _remove(home: Path) -> None:
    throw_away([home], home.parent)
    with suppress(OSError):
        lock_file(home.name).unlink()
