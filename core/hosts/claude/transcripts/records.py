"""The records of a Claude Code transcript. The format is internal, so no field is trusted to have its usual type."""

import codecs
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from sidecar.core.hosts.claude.transcripts.lines import lines_backwards

SHELL_TOOLS = ("Bash", "PowerShell")
_NOTHING = re.compile(rb"(?!)")
# Most of a transcript's bytes are in lines that can be told by their first few, and need no parsing.
_BOOKKEEPING = re.compile(rb'\{"type": ?"(?!user"|assistant"|attachment"|system"|progress")[^"]*"(?!, ?"uuid")')
_MERE_LINK = re.compile(
    rb'\{"parentUuid":"([\w-]+)","isSidechain":false,"attachment":\{"type":"(?!queued_command"|file")'
)
_UUID = re.compile(rb'"uuid":"([\w-]+)"')


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_blocks(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


class TranscriptRecord:
    __slots__ = ("blocks", "fields", "kind", "message", "offset", "parent", "results", "uuid")

    def __init__(self, offset: int, fields: dict[str, Any]) -> None:
        self.offset = offset
        self.fields = fields
        self.kind = as_text(fields.get("type"))
        self.uuid = as_text(fields.get("uuid")) or f"@{offset}"
        self.parent = as_text(fields.get("parentUuid")) or as_text(fields.get("logicalParentUuid"))
        self.message = as_dict(fields.get("message"))
        self.blocks = as_blocks(self.message.get("content"))
        self.results: dict[str, TranscriptResult] = {}  # Of this record's tool calls, by call id.

    @property
    def time(self) -> float | None:
        try:
            return datetime.fromisoformat(as_text(self.fields.get("timestamp"))).timestamp()
        except ValueError, OverflowError, OSError:
            return None

    @property
    def is_message(self) -> bool:
        return self.kind in ("user", "assistant")

    @property
    def is_boundary(self) -> bool:
        return self.fields.get("subtype") == "compact_boundary"

    @property
    def attachment(self) -> dict[str, Any]:
        return as_dict(self.fields.get("attachment"))

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [block for block in self.blocks if block.get("type") == "tool_use"]

    def result_of(self, call: dict[str, Any]) -> TranscriptResult | None:
        return self.results.get(as_text(call.get("id")))


class TranscriptResult:
    __slots__ = ("block", "record")

    def __init__(self, record: TranscriptRecord, block: dict[str, Any]) -> None:
        self.record = record
        self.block = block

    @property
    def failed(self) -> bool:
        return bool(self.block.get("is_error"))


def parse_object(line: bytes) -> dict[str, Any]:
    """A JSON object, or an empty one for anything else."""
    try:
        return as_dict(from_json(line))
    except ValueError:
        pass
    try:  # JavaScript writes half an emoji when it cuts a string, which only the lenient parser takes.
        return as_dict(json.loads(line.removeprefix(codecs.BOM_UTF8).decode(errors="replace")))
    except ValueError, RecursionError:
        return {}


def complete_end(path: Path) -> int:
    """The offset after the last complete line. A live file can end in the middle of one."""
    size = path.stat().st_size
    for offset, line in lines_backwards(path, size, skip=_NOTHING):
        return offset if offset + len(line) == size and not parse_object(line) else size
    return size


def _link(line: bytes) -> dict[str, Any] | None:
    if (link := _MERE_LINK.match(line)) and (own := _UUID.match(line, max(0, line.rfind(b'"uuid":"')))):
        return {"type": "attachment", "parentUuid": link[1].decode(), "uuid": own[1].decode()}
    return None


def records_backwards(
    path: Path, end: int, start: int = 0, *, containing: bytes = b"", sidechains: bool = False
) -> Iterator[TranscriptRecord]:
    """The messages and the links between them, in reverse file order, each tool call joined to its result."""
    unclaimed: dict[str, TranscriptResult] = {}
    for offset, line in lines_backwards(path, end, start, skip=_BOOKKEEPING):
        if containing not in line:
            continue
        record = TranscriptRecord(offset, _link(line) or parse_object(line))
        if not (record.is_message or "uuid" in record.fields) or (record.fields.get("isSidechain") and not sidechains):
            continue
        for block in record.blocks:
            kind = block.get("type")
            if kind == "tool_result":
                unclaimed[as_text(block.get("tool_use_id"))] = TranscriptResult(record, block)
            elif kind == "tool_use" and (call_id := as_text(block.get("id"))) in unclaimed:
                record.results[call_id] = unclaimed.pop(call_id)
        yield record


def subagent_transcripts(transcript: Path) -> list[Path]:
    return list((transcript.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
