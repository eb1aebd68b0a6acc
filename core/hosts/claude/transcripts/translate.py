"""From Claude Code's records to entries: who really said what, without the client's wrappers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from sidecar.core.context.entries import AgentReport, Answer, Entry, Note, Picture, Prompt, Summary, ToolUse
from sidecar.core.context.limits import omission
from sidecar.core.hosts.claude.transcripts.earlier_folds import delivered_folds, with_folds_apart
from sidecar.core.hosts.claude.transcripts.records import (
    TranscriptRecord,
    TranscriptResult,
    as_blocks,
    as_dict,
    as_text,
)

_LOCAL_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
_SAVED_TO = re.compile(r"saved to:? (.+?[\\/]tool-results[\\/][\w.-]*\w)")
_REJECTION = re.compile(r"The user doesn't want to proceed with this tool use\..{0,200}the user said:\s*")
_CHANNEL = re.compile(r'<channel source="([^"]*)"[^>]*>(.*)</channel>', re.DOTALL)
_REMINDER, _REMINDER_END = "<system-reminder>", "</system-reminder>"


def translate(records: Iterable[TranscriptRecord], transcript: Path, saved_output_bytes: int = 0) -> Iterator[Entry]:
    """Records and entries both come newest first. Up to `saved_output_bytes` are read of each output saved apart."""
    translator = _Translator(transcript, saved_output_bytes)
    for record in records:
        yield from reversed(translator.entries(record))


class _Translator:
    def __init__(self, transcript: Path, saved_output_bytes: int) -> None:
        self._transcript = transcript
        self._saved_output_bytes = saved_output_bytes
        self._output: str | None = None  # Of a command that the user ran, whose own record comes next.

    def entries(self, record: TranscriptRecord) -> list[Entry]:
        if record.fields.get("isCompactSummary"):
            return [Summary(_text(record.blocks), time=record.time, offset=record.offset)]
        if record.kind == "assistant" and not record.fields.get("isMeta"):
            self._output = None
            return [entry for block in record.blocks for entry in self._reply(record, block)]
        said = self._said(record)
        return [replace(entry, time=record.time, offset=record.offset) for entry in said]

    def _said(self, record: TranscriptRecord) -> list[Entry]:
        attachment = record.attachment
        if record.kind == "user":
            return self._message(record.blocks, record.fields)
        if attachment.get("type") == "queued_command":
            return self._message(as_blocks(attachment.get("prompt")), record.fields | attachment)
        if record.fields.get("isMeta"):
            return []
        if record.fields.get("subtype") == "local_command":
            return self._user(as_blocks(record.fields.get("content")))
        if attachment.get("type") == "file":
            content = as_text(as_dict(as_dict(attachment.get("content")).get("file")).get("content"))
            return [Note(f"{as_text(attachment.get('filename'))}\n{content}", "Attached file")]
        return []

    def _message(self, blocks: list[dict[str, Any]], fields: dict[str, Any]) -> list[Entry]:
        """One that started a turn, or that came while Claude was working."""
        if as_dict(fields.get("origin")).get("kind") == "channel":
            return [_channel_prompt(_text(blocks), _pictures(blocks))]
        if folds := delivered_folds("\n".join(as_text(block.get("text")) for block in blocks)):
            return [*folds]
        if fields.get("isMeta"):
            return []
        return [_task_report(_text(blocks))] if fields.get("commandMode") == "task-notification" else self._user(blocks)

    def _user(self, blocks: list[dict[str, Any]]) -> list[Entry]:
        notes: list[Entry] = []
        typed = []
        for block in blocks:
            if block.get("type") == "tool_result":
                continue
            text = _text([block]).strip()
            while text.startswith(("<ide_opened_file>", "<ide_selection>")):
                tag = text[1 : text.index(">")]
                notes.append(Note(_inside(tag, text), "Editor"))
                text = text.partition(f"</{tag}>")[2].strip()
            if text:
                typed.append(text)
        entry = self._typed("\n".join(typed), _pictures(blocks))
        return [*notes, entry] if entry else notes

    def _typed(self, text: str, pictures: tuple[Picture, ...]) -> Entry | None:
        if not (text or pictures) or text.startswith("<local-command-caveat>"):
            return None
        if text.startswith(("<bash-stdout>", "<bash-stderr>", *_LOCAL_OUTPUT)):
            tags = ("bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr")
            self._output = "\n".join(filter(None, (_inside(tag, text) for tag in tags)))
            return None
        output, self._output = self._output, None
        if text.startswith("<bash-input>"):
            return ToolUse(
                output or "", speaker="User", name="Bash", arguments={"command": _inside("bash-input", text)}
            )
        if text.startswith(("<command-name>", "<command-message>")):
            command = f"{_inside('command-name', text)} {_inside('command-args', text)}".strip()
            # A command that the client answers itself, such as /clear or /model, asks nothing of Claude.
            return Prompt(command, pictures=pictures) if output is None else Note(f"The user ran {command}")
        if text.startswith("<task-notification>"):
            return _task_report(text)
        if text.startswith("[Request interrupted by user"):
            rest = text.partition("]")[2].strip()
            return Prompt(rest, pictures=pictures) if rest else Note("The user interrupted Claude.")
        return Prompt(text, pictures=pictures)

    def _reply(self, record: TranscriptRecord, block: dict[str, Any]) -> list[Entry]:
        if block.get("type") == "tool_use":
            return with_folds_apart(self._tool_use(record, block))
        if block.get("type") != "text" or not (text := as_text(block.get("text")).strip()):
            return []
        by_client = record.fields.get("isApiErrorMessage") or record.message.get("model") == "<synthetic>"
        return [(Note if by_client else Answer)(text, time=record.time, offset=record.offset)]

    def _tool_use(self, record: TranscriptRecord, call: dict[str, Any]) -> ToolUse:
        name, result = as_text(call.get("name")), record.result_of(call)
        blocks = self._result_blocks(name, result) if result else []
        text = _text(blocks)
        rejection = _REJECTION.match(text) if result and result.failed else None
        if text.startswith("<tool_use_error>"):
            text = _inside("tool_use_error", text)
        elif rejection:
            text = f"The user rejected this call, and said:\n{text[rejection.end() :]}"
        elif result and (saved := re.match(r"(Exit code \d+\s+)?<persisted-output>", text)):
            kept = as_text(as_dict(result.record.fields.get("toolUseResult")).get("stdout"))
            text = (saved[1] or "") + (
                self._saved_output(result, text) or max(_inside("persisted-output", text), kept, key=len)
            )
        return ToolUse(
            text,
            rejected=bool(rejection),
            pictures=_pictures(blocks),
            time=record.time,
            offset=record.offset,
            name=name,
            arguments=as_dict(call.get("input")),
            failed=bool(result and result.failed),
            pending=not result,
            result_offset=result.record.offset if result else 0,
        )

    @staticmethod
    def _result_blocks(name: str, result: TranscriptResult) -> list[dict[str, Any]]:
        # The structured copy has a subagent's report without the boilerplate around it.
        copy = as_dict(result.record.fields.get("toolUseResult")) if name in ("Task", "Agent") else {}
        return as_blocks(copy.get("content")) or as_blocks(result.block.get("content"))

    def _saved_output(self, result: TranscriptResult, preview: str) -> str:
        named = as_text(as_dict(result.record.fields.get("toolUseResult")).get("persistedOutputPath"))
        if not named and (mention := _SAVED_TO.search(preview, 0, 2000)):
            named = mention[1]
        # Only files beside the transcript are read: a tool's output must not be able to name any other.
        parts = PureWindowsPath(named).parts[-3:]
        if not self._saved_output_bytes or len(parts) < 3 or parts[1] != "tool-results":
            return ""
        if not all(re.fullmatch(r"\w[\w.-]*", part) for part in parts):
            return ""
        try:
            return _both_ends(self._transcript.parent.joinpath(*parts), self._saved_output_bytes)
        except OSError:
            return ""


def _both_ends(path: Path, max_bytes: int) -> str:
    size = path.stat().st_size
    with path.open("rb") as file:
        if size <= max_bytes:
            return file.read(size).decode(errors="replace")
        head = file.read(max_bytes // 2)
        file.seek(size - max_bytes // 2)
        tail = file.read(max_bytes // 2)
    # Cut between words, or else well clear of the cut, since half a secret would not be recognised as one.
    head = head[:-1024] + re.sub(rb"[!-+\--~]*\Z", b"", head[-1024:])
    tail = re.sub(rb"\A[!-+\--~]{0,1024}", b"", tail)
    return f"{head.decode(errors='ignore')}\n{omission(size - len(head) - len(tail))}{tail.decode(errors='ignore')}"


def _channel_prompt(text: str, pictures: tuple[Picture, ...]) -> Prompt:
    """A channel brings messages from a chat app, such as Telegram."""
    found = _CHANNEL.search(text)
    words, channel = (found[2].strip(), f"the channel {found[1]}") if found else (text, "a channel")
    return Prompt(words, f"User, through {channel}", pictures)


def _task_report(text: str) -> AgentReport:
    told = "\n".join(filter(None, (_inside("summary", text), _inside("result", text))))
    return AgentReport(told or text, "Report from a background task")


def _inside(tag: str, text: str) -> str:
    rest = text.partition(f"<{tag}>")[2]
    return rest.rsplit(f"</{tag}>", 1)[0].strip()


def _text(blocks: list[dict[str, Any]]) -> str:
    texts = []
    for block in blocks:
        kind = block.get("type")
        if kind == "text":
            texts.append(_without_reminders(as_text(block.get("text"))))
        elif kind == "document":
            texts.append("[a document, not shown]")
        elif kind == "tool_reference":
            texts.append(as_text(block.get("tool_name")))
    return "\n".join(filter(None, texts))


def _without_reminders(text: str) -> str:
    """The client starts a reminder on a line of its own. One that is quoted within a line is content."""
    if _REMINDER not in text:
        return text
    kept, *rest = text.split(_REMINDER)
    pieces = [kept]
    for piece in rest:
        _, closed, after = piece.partition(_REMINDER_END)
        injected = closed and pieces[-1][-1:] in ("", "\n")
        pieces.append(after if injected else _REMINDER + piece)
    return "".join(pieces).strip("\n")


def _pictures(blocks: list[dict[str, Any]]) -> tuple[Picture, ...]:
    images = [block for block in blocks if block.get("type") == "image"]
    return tuple(Picture(as_text(as_dict(image.get("source")).get("data"))) for image in images)
