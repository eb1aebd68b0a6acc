"""Databases that are in use. Replacing the file of one loses what its program writes next."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_SQLITE_HEADER = b"SQLite format 3\0"
_JOURNAL = re.compile(r"(-wal|-shm|-journal|\.wal)$")
_NAMES = re.compile(r".*\.(db|sqlite3?|duckdb|mdb|accdb|realm|ibd)", re.IGNORECASE)
IN_USE = "the database is in use. Close what has it open, and try again"


def databases_in_use(project: Path, paths: Sequence[str], *, by_journal_too: bool = False) -> list[str]:
    """Those of the paths that are such a database, or the journal of one. A killed command leaves a journal too."""
    databases = {path: file for path in paths if _is_database(file := project / _JOURNAL.sub("", path))}
    opened = _open_files() if databases else set()
    return [path for path, file in databases.items() if str(file) in opened or (by_journal_too and _has_journal(file))]


def _is_database(file: Path) -> bool:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return bool(_NAMES.fullmatch(file.name)) or opened.read(16) == _SQLITE_HEADER
    return False


def _has_journal(file: Path) -> bool:
    """Its program may be another user's, or in a container, where its open files cannot be seen."""
    with suppress(OSError):
        return Path(f"{file}-wal").exists() or Path(f"{file}-journal").stat().st_size > 0
    return False


def _open_files() -> set[str]:
    return {file.path for process in psutil.process_iter(["open_files"]) for file in process.info["open_files"] or ()}
