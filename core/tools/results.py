"""Logging a tool's result: redacted, then clipped, with the whole kept for the model to read on."""

import asyncio
from collections.abc import Callable

from sidecar.core.context.limits import clip
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Outcome, Part, ToolCall
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.base import Output
from sidecar.core.workspace.files.paging import PAGE_LINES, page

SHOWN_CHARS = 32_000
KEPT_CHARS = 16_000_000
_KEPT = "output:"
_SUBJECTS = ("command", "pattern", "path", "url", "query", "args", "prompt")


def subject_of(call: ToolCall, redact: Callable[[str], str]) -> str:
    value = next((call.arguments[name] for name in _SUBJECTS if call.arguments.get(name)), "")
    return one_line(redact(" ".join(map(str, value)) if isinstance(value, list) else str(value)))


async def log_result(journal: Journal, call: ToolCall, outcome: Outcome, output: Output) -> None:
    blobs = [data for data, _ in output.media]
    text, whole = output.text or "(no output)", None
    if ".env" in (subject := subject_of(call, str)) or ".env" in text:
        command = f"cat {subject}" if call.name == "read" else subject
        await asyncio.to_thread(journal.redact.learn_from, text, command)
    if len(text) > SHOWN_CHARS:
        text = clip(await asyncio.to_thread(journal.redact, text), KEPT_CHARS)
        blobs.append(text.encode(errors="replace"))
        whole = blob_id(blobs[-1])
        lines = text.count("\n") + 1
        text = f'{clip(text, SHOWN_CHARS - 200)}\n[For all {lines:,} lines: read(path="{_KEPT}{whole[:12]}", offset=…)]'
    result = e.ToolFinished(
        call_id=call.id,
        name=call.name,
        outcome=outcome,
        output=text,
        whole_output=whole,
        parts=tuple(Part(media_type=media_type, blob=blob_id(data)) for data, media_type in output.media),
        exit_code=output.exit_code,
    )
    await journal.log(result, blobs=blobs)


def read_kept_output(journal: Journal, call: ToolCall) -> str | None:
    """Answer a `read` of an earlier result's whole text."""
    path = call.arguments.get("path")
    if call.name != "read" or not (isinstance(path, str) and path.startswith(_KEPT)):
        return None
    results = (record.event for record in journal.records if isinstance(record.event, e.ToolFinished))
    kept = {result.whole_output[:12]: result.whole_output for result in results if result.whole_output}
    if (name := kept.get(path.removeprefix(_KEPT))) is None:
        raise ToolFailed(f"No earlier result is called {path}.")
    offset, limit = int(call.arguments.get("offset") or 1), int(call.arguments.get("limit") or PAGE_LINES)
    return page(journal.blob(name), offset, limit, journal.redact)
