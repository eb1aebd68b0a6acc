"""What each operating system provides."""

import os
import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any, Literal

DESKTOP_NAMES = ("Claude", "Claude-3p")  # The second is for deployments on another company's cloud.


class Commands(ABC):
    """The processes of one shell supervisor. Making this takes charge of the process that does so."""

    @abstractmethod
    def start(self, words: Sequence[str]) -> Popen[bytes]:
        """With one pipe to it, and one from it."""

    @abstractmethod
    def wait(self, process: Popen[bytes]) -> int:
        """Its exit code, as a shell gives it."""

    @abstractmethod
    def kill(self, process: Popen[bytes]) -> None:
        """It and all that it started, and nothing that an earlier command started."""

    @abstractmethod
    def kill_all(self) -> None: ...

    def may_be_running(self) -> bool:
        """Between commands: whether any could have left a process behind."""
        return True

    @staticmethod
    def _piped(words: Sequence[str], **options: Any) -> Popen[bytes]:
        return Popen(words, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=STDOUT, **options)


class System(ABC):
    sandbox: Literal["bubblewrap", "seatbelt"] | None
    has_web_view: bool  # One that needs no extra install.
    has_file_modes: bool
    can_replace_running_program: bool
    claude_managed_dir: Path  # Where an administrator's settings for Claude Code are.
    program_suffix: str
    read_flags: int  # For os.open: bytes, with no link followed and no wait for a FIFO.

    @abstractmethod
    def desktop_dirs(self) -> list[Path]:
        """Claude Desktop's data folders, the one that it reads first."""

    def data_dir(self, usual: Path) -> Path:
        """Where the store is, given the system's usual folder for a program's data."""
        return usual

    @abstractmethod
    def temporary_dirs(self) -> list[Path]: ...

    @abstractmethod
    def service_sockets(self) -> list[Path]:
        """Of services that would run a command outside the sandbox, or sign for it."""

    def has_display(self) -> bool:
        return "SSH_CONNECTION" not in os.environ

    def waiting_input(self, patience: float) -> int | None:
        """How many bytes of standard input wait in a file or a pipe. None if a pipe stays open and silent."""
        try:
            status = os.fstat(0)
        except OSError:
            return 0
        if stat.S_ISREG(status.st_mode):
            return status.st_size - os.lseek(0, 0, os.SEEK_CUR)
        if stat.S_ISSOCK(status.st_mode):  # Node gives its children one, whether or not it has input for them.
            return self._piped_bytes(0) or 0
        return self._piped_bytes(patience) if stat.S_ISFIFO(status.st_mode) else 0

    @abstractmethod
    def _piped_bytes(self, patience: float) -> int | None: ...

    @abstractmethod
    def is_root(self) -> bool: ...

    @abstractmethod
    def detached(self) -> dict[str, Any]:
        """Popen options for a process that outlives its parent and the parent's terminal."""

    @abstractmethod
    def commands(self) -> Commands: ...

    @abstractmethod
    def find_bash(self) -> str | None: ...

    def find_program(self, name: str, search_path: str) -> str:
        """Its whole path. Given only a name, Windows looks in the current folder first, which may be a project."""
        for folder in search_path.split(os.pathsep):
            path = Path(folder, name + self.program_suffix)
            if path.is_absolute() and path.is_file() and os.access(path, os.X_OK):
                return str(path)
        raise FileNotFoundError(f"{name} is not installed")

    @abstractmethod
    def find_command(self, name: str) -> str | None:
        """What a user means by it: a path, or a program or script on PATH, but none in the current folder."""

    @abstractmethod
    def words_of(self, command: str) -> list[str]:
        """A program and its arguments as a person writes them. Raises ValueError for a quote that is not closed."""

    def native_path(self, text: str) -> str:
        """From a path as bash or one of Claude's rules writes it."""
        return text

    def shell_spellings(self, path: Path) -> set[str]:
        """The ways in which a bash command may write it."""
        return {path.as_posix()}

    def is_roundabout(self, path: Path, root: Path) -> bool:
        """Whether it may be a second name for any file, which resolving links would not show. `root` is trusted."""
        return False

    @abstractmethod
    def opened_folder(self, root: Path, path: str) -> AbstractContextManager[tuple[int | None, str]]:
        """The `dir_fd` and the name by which to reach a file below `root`, through no link where that can be had."""

    def copy_file(self, source: str, target: str) -> None:
        """To a new file, with its mode and its time, as a clone where the file system has them."""
        shutil.copy2(source, target, follow_symlinks=False)

    def mount_point(self, folder: Path) -> AbstractContextManager[None]:
        """Where a sandbox can guard only what exists: an empty folder for as long as any process needs it."""
        return nullcontext()

    def replace(self, draft: Path, target: Path) -> None:
        """In one step."""
        draft.replace(target)
