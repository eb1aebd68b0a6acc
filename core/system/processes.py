"""Killing processes that may start others meanwhile."""

from collections.abc import Callable
from contextlib import suppress

import psutil


def kill_every(find: Callable[[], set[psutil.Process]]) -> None:
    """Until `find` gives none that is new."""
    killed: set[psutil.Process] = set()
    while left := find() - killed:
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        killed |= left


def kill_descendants(pid: int) -> None:
    with suppress(psutil.Error, OSError):  # It has gone, or a sandbox hides the list of processes.
        kill_every(lambda: set(psutil.Process(pid).children(recursive=True)))
