"""What differs between operating systems, apart from the sandbox."""

import os
import subprocess
import sys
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
