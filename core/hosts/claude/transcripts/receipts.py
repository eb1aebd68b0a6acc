"""What a transcript shows of a fold's way back. An unreadable file shows nothing."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sidecar.core.domain.fold_frame import MARK, SESSION
from sidecar.core.hosts.claude.inbox import TAG
from sidecar.core.hosts.claude.transcripts import folders
from sidecar.core.hosts.claude.transcripts.lines import lines_backwards
from sidecar.core.hosts.claude.transcripts.records import (
    TranscriptRecord,
    as_blocks,
    as_dict,
    as_text,
    records_backwards,
)

_NOTIFICATION = re.compile(
    r"<task-notification>\s*<summary>[^<]*</summary>\s*</task-notification>\s*<system-reminder>\s*"
    rf"[^<\n]*{re.escape(TAG)} (\S+) (.*)"
)
_NOT_QUEUE = re.compile(rb'\{(?!"type": ?"queue-operation")')
_LAST_RECORDS = 100


@dataclass(frozen=True)
class Address:
    """The first line of a message that wakes Claude."""

    conversation: str
    deliveries: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join([TAG, self.conversation, *self.deliveries])


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]
    offset: int
    started: float
    is_running: bool


def address_of(prompt: str) -> Address | None:
    """Of one of our messages, as Claude Code wraps it. None for any other text, even if it quotes one."""
    found = _NOTIFICATION.match(prompt) if prompt.count("<task-notification>") == 1 else None
    return Address(found[1], tuple(found[2].split())) if found else None


def transcript_of(conversation: str) -> Path | None:
    """There is none until the conversation's first message."""
    paths = [folder / f"{conversation}.jsonl" for folder in folders.project_folders()]
    return next(iter(folders.newest_first([path for path in paths if folders.modified(path)])), None)


def size_of(transcript: Path | None) -> int:
    with suppress(OSError):
        return transcript.stat().st_size if transcript else 0
    return 0


def shows_fold(transcript: Path | None, since: int, session_id: str, delivery: str, *, ended: float) -> bool:
    """In the message of that delivery, or in a tool's result, as text or within JSON.

    A result from before the run `ended` can only hold an earlier run's fold.
    """
    header = re.compile(rf"{re.escape(MARK)}.{{0,500}}?{SESSION} {re.escape(session_id)}")
    for record in _records(transcript, since, session_id):
        if record.kind == "assistant":
            continue
        is_this_runs = (record.time or ended) >= ended
        for block in [*record.blocks, *as_blocks(record.attachment.get("prompt"))]:
            if is_this_runs and block.get("type") == "tool_result" and header.search(json.dumps(block.get("content"))):
                return True
            if (address := address_of(as_text(block.get("text")))) and delivery in address.deliveries:
                return True
    return False


def was_queued(transcript: Path, since: int, delivery: str) -> bool:
    """Claude Code has taken the message, and holds it for Claude's next request."""
    with suppress(OSError):
        lines = lines_backwards(transcript, size_of(transcript), since, skip=_NOT_QUEUE)
        return any(delivery.encode() in line for _, line in lines)
    return False


def latest_calls(transcript: Path | None) -> Iterator[Call]:
    """Claude's own, not its subagents'. Newest first."""
    for record in islice(_records(transcript, 0), _LAST_RECORDS):
        for call in record.calls:
            call_id, name, arguments = as_text(call.get("id")), as_text(call.get("name")), as_dict(call.get("input"))
            yield Call(call_id, name, arguments, record.offset, record.time or 0, not record.result_of(call))


def _records(transcript: Path | None, since: int, containing: str = "") -> Iterator[TranscriptRecord]:
    if transcript:
        with suppress(OSError):
            yield from records_backwards(transcript, size_of(transcript), since, containing=containing.encode())
