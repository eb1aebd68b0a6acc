"""Linux."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

assert sys.platform != "win32"

from sidecar.core.system.interface import Commands
from sidecar.core.system.posix import Posix, ProcessGroups

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36


class _AdoptedCommands(ProcessGroups):
    """An orphan is adopted by its command's shell, and after that by the supervisor, so none gets away."""

    def __init__(self) -> None:
        import ctypes

        super().__init__()
        self._prctl = ctypes.CDLL(None).prctl
        self._adopt_orphans()
        self._prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # No command can trace us, or write to our pipes through /proc.

    def _adopt_orphans(self) -> None:
        self._prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def start(self, words: Sequence[str]) -> Popen[bytes]:
        return self._piped(words, start_new_session=True, preexec_fn=self._adopt_orphans)

    def may_be_running(self) -> bool:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            return True
        return False

    def kill_all(self) -> None:
        if os.getpid() != 1 and self.may_be_running():  # A sandbox's first process takes the rest with it.
            self._kill_descendants(os.getpid())


class Linux(Posix):
    sandbox = "bubblewrap"
    has_web_view = False
    claude_managed_dir = Path("/etc/claude-code")

    def desktop_dirs(self) -> list[Path]:
        return [Path.home() / ".config" / "Claude"]

    def has_display(self) -> bool:
        return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))

    def commands(self) -> Commands:
        return _AdoptedCommands()
