"""Where Sidecar's own files are. Asking for a path creates nothing."""

import errno
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from sidecar.core.system import system


def typed_path(text: str | Path) -> Path:
    """With `~` expanded. Path's own method raises on a name such as `~$report.txt`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _from_environment(name: str) -> Path | None:
    value = os.environ.get(name)
    return typed_path(value).absolute() if value else None


def config_file() -> Path:
    return (_from_environment("SIDECAR_CONFIG_DIR") or Path.home() / ".config" / "sidecar") / "config.json"


def keys_file() -> Path:
    return (_from_environment("SIDECAR_ENV_DIR") or Path.home() / ".config" / "sidecar") / ".env"


def claude_dir() -> Path:
    return _from_environment("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def data_dir() -> Path:
    if chosen := _from_environment("SIDECAR_DATA_DIR"):
        return chosen
    return system.data_dir(platformdirs.user_data_path("sidecar", appauthor=False))


def unwritable_advice(otherwise: str) -> str:
    """What to do when the data folder cannot be written. Claude Code's sandbox lets commands write only the project."""
    if not (os.environ.get("SANDBOX_RUNTIME") or os.environ.get("CLAUDECODE")):
        return otherwise
    advice = (
        f"Claude Code's sandbox keeps commands from writing to {data_dir()}. "
        "Use Sidecar's MCP tools, such as sidecar_start, which run outside that sandbox."
    )
    return advice if os.environ.get("SANDBOX_RUNTIME") else f"{otherwise} If it is turned on, {advice}"


def opencode_keys_file() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "opencode" / "auth.json"


def store_file() -> Path:
    return data_dir() / "sidecar.db"


def session_dir(session_id: str) -> Path:
    """A session's private scratch files: its live reply, snapshots and isolated copy."""
    return data_dir() / "sessions" / session_id


def moved_aside_dir(session_id: str) -> Path:
    return session_dir(session_id) / "moved-aside"


def snapshot_dir(session_id: str, name: str) -> Path:
    """How the project was before a command."""
    return session_dir(session_id) / f"snapshots-{name}"


def lock_file(name: str) -> Path:
    return make_private(data_dir() / "locks") / f"{name}.lock"


def exists(path: Path) -> bool:
    """`Path.exists` also says no where it may not look. This raises there."""
    try:
        path.stat()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            raise
        return False
    return True


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing parents, for the owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def repository_root(folder: Path) -> Path | None:
    """The git repository that holds a folder. One in the home folder holds dotfiles, not a project."""
    root = next((place for place in (folder, *folder.parents) if exists(place / ".git")), None)
    return None if root == Path.home().resolve() else root


def temporary_dir(session_id: str) -> Path:
    """The TMPDIR of a session's commands, inside a folder that the sandbox lets them write."""
    folders = (Path(os.environ.get("TMPDIR", "")), *system.temporary_dirs())
    parent = next((folder for folder in folders if folder.is_absolute() and folder.is_dir()), data_dir())
    return parent.resolve() / f"sidecar-{session_id}"


def own_project(session_id: str) -> Path:
    """The working folder of a session that has no project. It is outside the data folder, which tools cannot touch."""
    return data_dir().with_name(f"{data_dir().name}-work").resolve() / session_id


def main_worktree(folder: Path) -> Path | None:
    """The main checkout, if the folder is a linked worktree's top."""
    with suppress(OSError, ValueError):
        link = (folder / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        private = (folder / link).resolve()
        if private.parent.name == "worktrees":
            return private.parents[2]
    return None
