"""What a transcript shows about whose it is, and whether it is the one calling. An unreadable file shows nothing."""

import os
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sidecar.core.context.entries import Note
from sidecar.core.hosts.claude.transcripts.conversation import history, opening_request
from sidecar.core.hosts.claude.transcripts.records import (
    SHELL_TOOLS,
    TranscriptRecord,
    as_dict,
    as_text,
    records_backwards,
)

_POLL_SECONDS = 0.01
_TAIL_BYTES = 2**21
_HEAD_BYTES = 2**16
_LAST_RECORDS = 100
_JUST_NOW_SECONDS = 5


def wait_for[T](look: Callable[[], T], seconds: float) -> T:
    """Claude Code writes its transcript a little after it starts a tool. Return as soon as `look` sees something."""
    deadline = time.monotonic() + seconds
    while not (seen := look()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return seen


def _tail(path: Path, containing: bytes = b"") -> Iterator[TranscriptRecord]:
    with suppress(OSError):
        size = path.stat().st_size
        yield from records_backwards(path, size, max(0, size - _TAIL_BYTES), containing=containing, sidechains=True)


def holds_call(path: Path, tool_use_id: str) -> TranscriptRecord | None:
    """The reply that makes the call. Bookkeeping names the id sooner, before the prompt is on disk."""
    records = _tail(path, tool_use_id.encode(errors="replace"))
    return next((record for record in records if any(call.get("id") == tool_use_id for call in record.calls)), None)


def running_calls(path: Path) -> list[str]:
    """The calls of the last reply that may be running now: a shell's command, or else the tool's name."""
    running = []
    reply = None
    for record in islice(_tail(path), _LAST_RECORDS):
        if record.kind != "assistant":
            continue
        if reply and reply != record.message.get("id"):
            break
        reply = record.message.get("id")
        for call in record.calls:
            arguments = as_dict(call.get("input"))
            in_background = arguments.get("run_in_background") and time.time() - (record.time or 0) < _JUST_NOW_SECONDS
            if in_background or not record.result_of(call):
                running.append(
                    as_text(arguments.get("command") if call.get("name") in SHELL_TOOLS else call.get("name"))
                )
    return running


def is_conversation(path: Path, folder: Path | None = None) -> bool:
    """It has messages and, if a folder is given, was held there. A session's folder follows its shell's `cd`."""
    with suppress(OSError):
        size = path.stat().st_size
        last = next((record for record in records_backwards(path, size) if record.is_message), None)
        if last is None or not any(not isinstance(entry, Note) for entry in history(path, size)):
            return False  # One with only such as /exit in it is none.
        if folder is None or _was_in(last, folder):
            return True
        head = _HEAD_BYTES
        while not (first := [record for record in records_backwards(path, min(head, size)) if record.is_message]):
            if head >= size:
                return False
            head *= 4
        return _was_in(first[-1], folder)
    return False


def _was_in(record: TranscriptRecord, folder: Path) -> bool:
    cwd = as_text(record.fields.get("cwd"))
    return not cwd or ("\0" not in cwd and _comparable(Path(cwd)).is_relative_to(_comparable(folder)))


def _comparable(path: Path) -> Path:
    return Path(unicodedata.normalize("NFC", os.path.realpath(path)))


def opening_words(path: Path) -> str:
    """Enough to know a conversation by. Long words are left out, since this is not redacted and one may be a key."""
    with suppress(OSError):
        if prompt := opening_request(path, path.stat().st_size):
            words = prompt.text.split(maxsplit=8)[:8]
            return " ".join(word[:30] if _is_plain(word) else "…" for word in words)
    return ""


def _is_plain(word: str) -> bool:
    return word.isprintable() and (len(word) <= 15 or not any(char.isascii() and char.isalnum() for char in word))
