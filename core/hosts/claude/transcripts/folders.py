"""Where Claude Code, Desktop and Cowork keep their transcripts."""

import os
import re
import struct
import unicodedata
from pathlib import Path
from typing import Any

from sidecar.core.hosts.claude.transcripts.records import as_text, parse_object
from sidecar.core.system import system
from sidecar.core.system.paths import claude_dir, main_worktree

_MAX_KEY_CHARS = 200


def project_key(folder: str) -> str:
    """Claude Code's name for a project's folder of transcripts. It counts in UTF-16, as JavaScript does."""
    units = [unit for (unit,) in struct.iter_unpack("<H", folder.encode("utf-16-le", "surrogatepass"))]
    return re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))


def modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def newest_first(paths: list[Path]) -> list[Path]:
    return sorted(set(paths), key=lambda path: (modified(path), path), reverse=True)


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def project_folders() -> list[Path]:
    return _children(claude_dir() / "projects")


def transcripts_in(folder: Path) -> list[Path]:
    return [path for path in _children(folder) if path.suffix == ".jsonl" and not path.name.startswith("agent-")]


def transcripts_keyed(project: Path) -> list[Path]:
    """Those filed under the project's key. Keys collide, so some may be another project's."""
    spellings = {str(project), unicodedata.normalize("NFC", str(project)), unicodedata.normalize("NFD", str(project))}
    keys = set(map(project_key, spellings))
    if os.environ.get("CLAUDE_CONFIG_DIR") and (chosen := os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")):
        keys.add(chosen)
    # A long key is cut and ends in a hash, which differs between versions.
    cut = tuple(f"{key[:_MAX_KEY_CHARS]}-" for key in keys if len(key) > _MAX_KEY_CHARS)
    folders = [claude_dir() / "projects" / key for key in keys]
    folders += [folder for folder in project_folders() if folder.name.startswith(cut)] if cut else []
    return newest_first([path for folder in folders for path in transcripts_in(folder)])


def starting_folders(project: Path) -> list[Path]:
    """Where Claude may have been started to work here, nearest first: up to the repository, then its main worktree."""
    project = project.resolve()
    home = Path.home().resolve()
    folders = []
    for folder in (project, *project.parents):
        if folder != project and (folder == home or folder == folder.parent):
            break
        folders.append(folder)
        if (folder / ".git").is_dir():
            break
        if main := main_worktree(folder):
            return [*folders, main]
    return folders


def _read_object(path: Path) -> dict[str, Any]:
    try:
        return parse_object(path.read_bytes())
    except OSError:
        return {}


def open_sessions() -> dict[int, str]:
    """The session that each Claude Code process says it is in. A process that crashed leaves its entry behind."""
    files = [path for path in _children(claude_dir() / "sessions") if re.fullmatch(r"[0-9]{1,9}\.json", path.name)]
    return {int(path.stem): session for path in files if (session := as_text(_read_object(path).get("sessionId")))}


def cowork_transcripts(process: str | None = None) -> list[Path]:
    """Newest first: of all Cowork sessions, or of the one whose folder is /sessions/<process>."""
    found = []
    for desktop in system.desktop_dirs():
        for pattern in ("*/*/local_*.json", "*/*/agent/local_*.json"):
            for path in (desktop / "local-agent-mode-sessions").glob(pattern):
                details = _read_object(path)
                if process is None or _is_cowork_process(details, process):
                    found += [each for each in _transcripts_beside(path) if each.stem == details.get("cliSessionId")]
    return newest_first(found)


def _is_cowork_process(details: dict[str, Any], process: str) -> bool:
    """When Cowork's loop runs on the host, `cwd` is a folder there, and the name is kept apart."""
    is_named = process in (details.get("processName"), details.get("vmProcessName"))
    return is_named or as_text(details.get("cwd")).rstrip("/") == f"/sessions/{process}"


def _transcripts_beside(details: Path) -> list[Path]:
    """The folder of `local_<id>.json` is `local_<id>`, or in newer versions the id's first eight characters."""
    homes = (details.with_suffix(""), details.parent / details.stem.removeprefix("local_")[:8])
    folders = [folder for home in homes for folder in _children(home / ".claude" / "projects")]
    return [transcript for folder in folders for transcript in transcripts_in(folder)]
