"""Windows."""

import os
import re
import shlex
import stat
import subprocess
import sys
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sidecar.core.system.interface import DESKTOP_NAMES, Commands, System
from sidecar.core.system.redirection import beyond_redirection

assert sys.platform == "win32"

import _winapi
import msvcrt

from sidecar.core.system.windows_jobs import Jobs

_REPLACE_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Windows(System):
    sandbox = None
    has_web_view = True
    has_file_modes = False
    can_replace_running_program = False
    claude_managed_dir = Path("C:/Program Files/ClaudeCode")
    program_suffix = ".exe"
    read_flags = os.O_RDONLY | os.O_BINARY

    def desktop_dirs(self) -> list[Path]:
        """The packaged app sees a folder of its own in place of the roaming one."""
        local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
        homes = [*sorted(local.glob("Packages/Claude_*/LocalCache/Roaming")), roaming]
        return [*(home / name for name in DESKTOP_NAMES for home in homes), local / DESKTOP_NAMES[-1]]

    def data_dir(self, usual: Path) -> Path:
        return beyond_redirection(usual)

    def temporary_dirs(self) -> list[Path]:
        return [Path(folder)] if (folder := os.environ.get("TEMP")) else []

    def service_sockets(self) -> list[Path]:
        return []

    def _piped_bytes(self, patience: float) -> int | None:
        deadline = time.monotonic() + patience
        with suppress(OSError):  # The writer has closed it.
            while not (count := _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[-2]):
                if time.monotonic() >= deadline:
                    return None
                time.sleep(0.01)
            return int(count)
        return 0

    def is_root(self) -> bool:
        return False

    def detached(self) -> dict[str, Any]:
        """With a hidden console. With none at all, each program that it ran would open a window."""
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}

    def commands(self) -> Commands:
        return Jobs()

    def find_bash(self) -> str | None:
        """Git's. The bash on PATH is WSL's, which sees other files."""
        folders = [Path(os.environ.get("PROGRAMFILES") or "C:/Program Files", "Git")]
        with suppress(FileNotFoundError):
            folders[:0] = Path(self.find_program("git", os.environ.get("PATH", ""))).parents[:3]
        places = [Path(os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")), *(f / "bin" / "bash.exe" for f in folders)]
        return next((str(place) for place in places if place.is_absolute() and place.is_file()), None)

    def find_command(self, name: str) -> str | None:
        suffixes = os.environ.get("PATHEXT", ".EXE;.BAT;.CMD").lower().split(os.pathsep)
        names = [name] if Path(name).suffix.lower() in suffixes else [name + suffix for suffix in suffixes]
        folders = ["."] if Path(name).name != name else filter(os.path.isabs, os.get_exec_path())
        return next((str(file) for folder in folders for each in names if (file := Path(folder, each)).is_file()), None)

    def words_of(self, command: str) -> list[str]:
        words = shlex.shlex(command, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""  # A backslash is part of a path.
        return list(words)

    def native_path(self, text: str) -> str:
        return re.sub(r"^/([A-Za-z])(?:/|$)", lambda m: f"{m[1].upper()}:/", text)

    def shell_spellings(self, path: Path) -> set[str]:
        return {path.as_posix(), re.sub(r"^([A-Za-z]):", lambda m: f"/{m[1].lower()}", path.as_posix())}

    def is_roundabout(self, path: Path, root: Path) -> bool:
        """Shares and device paths. Even to look at a share sends its host the user's sign-in."""
        return path.drive.startswith("\\\\") and not path.is_relative_to(root.anchor)

    def opened_folder(self, root: Path, path: str) -> AbstractContextManager[tuple[int | None, str]]:
        return nullcontext((None, str(root / path)))

    def replace(self, draft: Path, target: Path) -> None:
        """It is refused for a read-only file, and while a reader, an indexer or a virus scanner has the file open."""
        mode = draft.stat().st_mode
        draft.chmod(stat.S_IWRITE)  # Or it could not be cleared away after a failure.
        with suppress(FileNotFoundError):
            target.chmod(stat.S_IWRITE)
        try:
            for pause in _REPLACE_PAUSES:
                with suppress(PermissionError):
                    draft.replace(target)
                    return
                time.sleep(pause)
            draft.replace(target)
        finally:
            with suppress(OSError):
                target.chmod(mode)
