"""A reply while it streams. Tokens are not events, so viewers read them from a scratch file."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import Literal

from sidecar.core.system.paths import make_private, session_dir

SIGN_OF_LIFE_SECONDS = 1


@dataclass(frozen=True)
class LiveReply:
    asked: int  # The sequence number of the last event before it began.
    text: str
    reasoning: str


def live_file(session_id: str) -> Path:
    return session_dir(session_id) / "live.jsonl"


class LiveWriter:
    def __init__(self, session_id: str) -> None:
        self._path = live_file(session_id)
        self._asked = 0
        self._heard = time.monotonic()
        self._pieces: dict[str, list[str]] = {"text": [], "reasoning": []}

    @cached_property
    def _file(self) -> FileIO:
        make_private(self._path.parent)
        return self._path.open("wb", buffering=0)

    @property
    def text(self) -> str:
        return "".join(self._pieces["text"])

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._heard

    def begin(self, asked: int) -> None:
        self._heard = time.monotonic()
        self._asked, self._pieces = asked, {"text": [], "reasoning": []}
        self._file.seek(0)
        self._file.truncate()

    def add(self, kind: Literal["text", "reasoning"], piece: str) -> None:
        """An empty piece is only a sign of life, which viewers read from the file's date."""
        if not piece and self.quiet_seconds < SIGN_OF_LIFE_SECONDS:
            return
        self._heard = time.monotonic()
        self._pieces[kind].append(piece)
        self._file.write(json.dumps([self._asked, kind, piece]).encode() + b"\n")

    def close(self) -> None:
        self._file.close()
        with suppress(OSError):  # On Windows, a viewer may have it open.
            self._path.unlink()


def read_live(session_id: str) -> LiveReply | None:
    try:
        lines = live_file(session_id).read_bytes().split(b"\n")[:-1]
        pieces = json.loads(b"[" + b",".join(lines) + b"]")
    except FileNotFoundError, ValueError:  # It is emptied between replies, perhaps while being read.
        return None
    if not pieces:
        return None
    text, reasoning = ("".join(piece for _, of, piece in pieces if of == kind) for kind in ("text", "reasoning"))
    return LiveReply(pieces[0][0], text, reasoning)
