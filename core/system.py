"""What differs between operating systems, apart from the sandbox."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


def python_module(module: str) -> list[str]:
    """The command that runs one of our modules. `-P` keeps the project's files off the import path."""
    return [sys.executable, "-P", "-X", "utf8", "-m", module]


def detached() -> dict[str, Any]:
    """Popen options for a process that outlives its parent and the parent's terminal."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def desktop_dirs() -> list[Path]:
    """Claude Desktop's data folders, the one that it reads first."""
    home = Path.home()
    if sys.platform == "darwin":
        return [home / "Library" / "Application Support" / "Claude"]
    if sys.platform == "win32":
        packages = Path(os.environ.get("LOCALAPPDATA", home / "AppData" / "Local")) / "Packages"
        roaming = Path(os.environ.get("APPDATA", home / "AppData" / "Roaming"))
        return [*sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")), roaming / "Claude"]
    return [home / ".config" / "Claude"]


def claude_managed_dir() -> Path:
    """Where an administrator's settings for Claude Code are."""
    places = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
    return Path(places.get(sys.platform, "/etc/claude-code"))


def native_path(text: str) -> str:
    """On Windows, Git Bash and Claude's rules write `C:/a` as `/c/a`."""
    return re.sub(r"^/([A-Za-z])(?:/|$)", lambda m: f"{m[1].upper()}:/", text) if sys.platform == "win32" else text


def shell_spellings(path: Path) -> set[str]:
    return {path.as_posix(), re.sub(r"^([A-Za-z]):", lambda m: f"/{m[1].lower()}", path.as_posix())}


def find_program(name: str, search_path: str) -> str:
    """Its whole path. Given only a name, Windows looks in the current folder first, which may be anyone's project."""
    file = f"{name}.exe" if sys.platform == "win32" else name
    found = (Path(folder, file) for folder in search_path.split(os.pathsep))
    if program := next((path for path in found if path.is_file() and os.access(path, os.X_OK)), None):
        return str(program)
    raise FileNotFoundError(f"{name} is not installed")


def remove_tree(folder: Path) -> None:
    """Also what is marked read-only, as git's objects are, which Windows would otherwise keep."""
    shutil.rmtree(folder, ignore_errors=True)
    for place, folders, files in os.walk(folder):
        for path in (Path(place, name) for name in (*folders, *files)):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
