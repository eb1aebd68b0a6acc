"""Keeping the user's global AGENTS.md from Codex, which has no setting against sending it."""

import os
from contextlib import suppress
from pathlib import Path

from sidecar.core.engines.base import EngineFailed
from sidecar.core.runtime.journal import Journal

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")


def global_instructions() -> list[Path]:
    return [file for name in _INSTRUCTIONS if (file := _users_home() / name).is_file()]


def link_all_but_instructions(stand_in: Path) -> bool:
    """Returns whether the folder can serve as Codex's home. Codex saves a renewed login through its link."""
    theirs = _users_home()
    if any(theirs.glob("secrets/*")):  # Their key is in the keyring, under the real home's name.
        return False
    with suppress(OSError):  # Windows allows links only in Developer Mode.
        for entry in theirs.iterdir():
            if entry.name.lower() not in map(str.lower, _INSTRUCTIONS):
                (stand_in / entry.name).symlink_to(entry, entry.is_dir())
        return True
    return False


async def check_what_is_sent(journal: Journal) -> None:
    """For when Codex must run in its real home."""
    for file in global_instructions():
        text = file.read_text(encoding="utf-8", errors="replace")
        if journal.redact(text) != text:
            raise EngineFailed(f"{file} holds a secret, and Codex would send it unredacted. Take it out of that file.")
        if text.strip():
            await journal.notice(f"Codex sends {file} by itself. Sidecar found no secret in it.", in_fold=True)
            return


def _users_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
