"""What an engine is told."""

import base64
import json
import re
from collections.abc import Sequence
from pathlib import Path

from sidecar.core.agents.instructions import prompt
from sidecar.core.context.limits import clip
from sidecar.core.context.messages import Content, Media, as_text, message_content, opening_message
from sidecar.core.domain import events as e
from sidecar.core.domain.values import Verdict
from sidecar.core.runtime.journal import Journal

RETOLD_RESULT_CHARS = 4000
_VERDICT = re.compile(r"^\W*finding (\d{1,4})\W+(agree|disagree|unsure)\b\W*(.*)", re.IGNORECASE | re.MULTILINE)


def instructions(journal: Journal, *, own_tools_in: Path | None) -> str:
    common = journal.blob(journal.run.instructions).decode()
    if not own_tools_in:
        return f"{common}\n\n{prompt('engine_our_tools')}"
    verdicts = prompt("engine_checker") if journal.fork.role == "checker" else ""
    return "\n\n".join(filter(None, [common, prompt("engine", folder=str(own_tools_in)), verdicts]))


def opening(journal: Journal, earlier: Sequence[e.Record], window: int) -> Content:
    """For a new session of the engine's. `earlier` is what ours has been through before it."""
    content = opening_message(journal.fork, journal.blob)
    if retold := "\n\n".join(filter(None, (_retold(journal, record.event) for record in earlier))):
        content.append(f"# The session so far\n\n{clip(retold, window)}")  # About a quarter of the window.
    return content


def for_engine(content: Content, *, images: bool) -> Content:
    """Text, and images if it takes them. Any other file is only named."""
    return [
        piece if isinstance(piece, Media) and images and piece.media_type.startswith("image/") else as_text([piece])
        for piece in content
    ]


def in_base64(media: Media) -> str:
    return base64.b64encode(media.data).decode()


def verdicts_in(text: str) -> tuple[Verdict, ...]:
    found = ({"finding": n, "verdict": word.lower(), "evidence": why} for n, word, why in _VERDICT.findall(text))
    return tuple(map(Verdict.model_validate, found))


def _retold(journal: Journal, event: e.Event) -> str:
    if isinstance(event, e.MessageSent):
        return f"User: {as_text(message_content(event, journal.blob))}"
    if isinstance(event, e.ModelReplied):
        calls = [
            f"You called {call.name}: {clip(json.dumps(call.arguments), RETOLD_RESULT_CHARS)}" for call in event.calls
        ]
        return "\n".join([f"You: {event.text}", *calls] if event.text else calls)
    if isinstance(event, e.ToolFinished):
        return f"Result ({event.outcome}): {clip(event.output, RETOLD_RESULT_CHARS)}"
    return ""
