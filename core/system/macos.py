"""macOS."""

import ctypes
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from subprocess import Popen

assert sys.platform != "win32"

from sidecar.core.system.interface import DESKTOP_NAMES, Commands
from sidecar.core.system.posix import Posix, ProcessGroups

# /Users is a firmlink into the first. The others reach any file by its inode, or by a prefix to its path.
_SECOND_ROOTS = ("/system/volumes/data/", "/.vol/", "/.nofollow/", "/.resolve/")
_CLONE_NOFOLLOW = 1


@cache
def _clonefile() -> Callable[[bytes, bytes, int], int]:
    return ctypes.CDLL(None).clonefile


class _GroupedCommands(ProcessGroups):
    """There is no way to adopt orphans, but they stay in their command's group."""

    def __init__(self) -> None:
        super().__init__()
        self._groups: set[int] = set()

    def start(self, words: Sequence[str]) -> Popen[bytes]:
        process = self._piped(words, start_new_session=True)
        self._groups.add(process.pid)
        return process

    def wait(self, process: Popen[bytes]) -> int:
        code = super().wait(process)
        # The number of an empty group can go to anyone's process.
        self._groups = {group for group in self._groups if self._signal_group(group, 0)}
        return code

    def kill_all(self) -> None:
        self._kill_descendants(os.getpid())
        for group in self._groups:
            self._signal_group(group, signal.SIGKILL)


class MacOS(Posix):
    sandbox = "seatbelt"
    has_web_view = True
    claude_managed_dir = Path("/Library/Application Support/ClaudeCode")

    def desktop_dirs(self) -> list[Path]:
        return [Path.home() / "Library" / "Application Support" / name for name in DESKTOP_NAMES]

    def temporary_dirs(self) -> list[Path]:
        return [*super().temporary_dirs(), Path("/private/var/folders")]

    def commands(self) -> Commands:
        return _GroupedCommands()

    def copy_file(self, source: str, target: str) -> None:
        if _clonefile()(os.fsencode(source), os.fsencode(target), _CLONE_NOFOLLOW):
            super().copy_file(source, target)

    def is_roundabout(self, path: Path, root: Path) -> bool:
        return f"{path}/".casefold().startswith(_SECOND_ROOTS) and not path.is_relative_to(root)
