"""Linux."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import Popen

assert sys.platform != "win32"

import fcntl

from sidecar.core.system.interface import DESKTOP_NAMES, Commands
from sidecar.core.system.posix import Posix, ProcessGroups

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_FICLONE = 0x40049409
_MOUNT_POINT_TIME = 10**9  # It marks the folder as ours, even for the session after one that was killed.


class _AdoptedCommands(ProcessGroups):
    """An orphan is adopted by its command's shell, and after that by the supervisor, so none gets away."""

    def __init__(self) -> None:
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
        return [Path.home() / ".config" / name for name in DESKTOP_NAMES]

    def has_display(self) -> bool:
        return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))

    def commands(self) -> Commands:
        return _AdoptedCommands()

    def copy_file(self, source: str, target: str) -> None:
        with open(os.open(source, self.read_flags), "rb", 0) as old, open(target, "xb", 0) as new:  # noqa: PTH123
            status = os.fstat(old.fileno())
            try:
                fcntl.ioctl(new, _FICLONE, old.fileno())
            except OSError:
                while os.sendfile(new.fileno(), old.fileno(), new.tell(), 2**30):
                    pass
            os.fchmod(new.fileno(), status.st_mode & 0o777)
            os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))

    @contextmanager
    def mount_point(self, folder: Path) -> Iterator[None]:
        with suppress(OSError):
            folder.mkdir()
            os.utime(folder, (_MOUNT_POINT_TIME, _MOUNT_POINT_TIME))
        try:
            held = os.open(folder, self.read_flags | os.O_DIRECTORY)
        except OSError:
            yield
            return
        try:
            with suppress(OSError):
                fcntl.flock(held, fcntl.LOCK_SH)
            yield
        finally:
            with suppress(OSError):
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if folder.lstat().st_mtime == _MOUNT_POINT_TIME and os.fstat(held).st_nlink:
                    folder.rmdir()
            os.close(held)
