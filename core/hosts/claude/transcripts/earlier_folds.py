"""Sidecar's own traces in a transcript: folds as another model's view, and no bookkeeping around them."""

import re
from contextlib import suppress
from dataclasses import replace

from pydantic_core import from_json

from sidecar.core.context.entries import Entry, SidecarReport, ToolUse
from sidecar.core.domain.fold_frame import MARK, split_folds
from sidecar.core.hosts.claude.transcripts.receipts import address_of
from sidecar.core.hosts.claude.transcripts.records import SHELL_TOOLS, as_text, parse_object

_MCP_TOOL = re.compile(r"mcp__.+__sidecar_\w+")
_BACKGROUND_OUTPUT_TOOLS = ("TaskOutput", "BashOutput")
_IN_JSON = re.compile(rf'"{re.escape(MARK)}(?:[^"\\]|\\.)*"')


def delivered_folds(message: str) -> list[SidecarReport]:
    """Those in a message by which a hook woke Claude. Any other message has none."""
    if not address_of(message):
        return []
    quoted = "\n".join(line[2:] for line in message.split("\n") if line.startswith(">")).replace("&lt;", "<")
    folds, rest = _split(quoted)
    return [*folds, *([SidecarReport(rest)] if rest else [])]  # An automatic review sends only its new findings.


def with_folds_apart(call: ToolUse) -> list[Entry]:
    """The call, and after it each fold that its result held."""
    is_our_tool = bool(_MCP_TOOL.fullmatch(call.name))
    if is_our_tool and (answer := parse_object(call.text.encode(errors="replace"))).get("taskId"):
        return [replace(call, text=f"Sidecar {as_text(answer['taskId'])}: {as_text(answer.get('status'))}.")]
    is_our_command = call.name in SHELL_TOOLS and "sidecar" in as_text(call.arguments.get("command"))
    if MARK not in call.text or not (is_our_tool or is_our_command or call.name in _BACKGROUND_OUTPUT_TOOLS):
        return [call]
    folds, rest = _split(call.text)
    if not folds and (in_json := [fold for text in _strings_in_json(call.text) for fold in _split(text)[0]]):
        folds, rest = in_json, ""
    placed = [replace(fold, time=call.time, offset=call.result_offset) for fold in folds]
    return [replace(call, text=rest or "The report follows."), *placed] if folds else [call]


def _strings_in_json(text: str) -> list[str]:
    strings = []
    for found in _IN_JSON.findall(text):
        with suppress(ValueError):
            strings.append(from_json(found))
    return strings


def _split(text: str) -> tuple[list[SidecarReport], str]:
    folds, rest = split_folds(text)
    return [
        SidecarReport(report, f"{SidecarReport.speaker}: {model}, in sidecar {session_id}", session_id=session_id)
        for model, session_id, report in folds
    ], rest
