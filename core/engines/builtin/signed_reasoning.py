"""A reply's `native` field: its reasoning, its signatures, and the places of its text and calls among them.

The text and the calls themselves are not in it. They come from the event, where they are redacted.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai.messages import ModelResponsePart, TextPart, ThinkingPart, ToolCallPart

# What providers want back, of all that pydantic-ai notes about a part. None of it is prose.
_DETAILS = ("type", "format", "index", "thought_signature", "extra_content", "phase")


def pack(parts: Sequence[ModelResponsePart], redact: Callable[[str], str]) -> str | None:
    # Signed reasoning that holds a secret can be neither stored nor altered, and item ids would refer to it.
    tainted = any(isinstance(p, ThinkingPart) and p.signature and redact(p.content) != p.content for p in parts)
    slots: list[dict[str, Any]] = []
    for part in parts:
        if isinstance(part, ThinkingPart) and not tainted:
            slot: dict[str, Any] = {"reasoning": redact(part.content), "signature": part.signature}
        elif isinstance(part, TextPart):
            slot = {"characters": len(part.content)}
        elif isinstance(part, ToolCallPart):
            slot = {"call": part.tool_call_id}
        else:
            continue
        details = {key: value for key, value in (part.provider_details or {}).items() if key in _DETAILS}
        slot |= {"id": None if tainted else part.id, "details": details or None}
        slots.append({key: value for key, value in slot.items() if value is not None})
    needed = any(slot.keys() & {"reasoning", "details"} for slot in slots)
    return json.dumps(slots, separators=(",", ":")) if needed else None


def unpack(native: str, text: str, calls: Sequence[ToolCallPart], provider: str) -> list[ModelResponsePart]:
    slots = json.loads(native)
    waiting = {call.tool_call_id: call for call in calls}
    # Once redaction has changed the text's length, it all goes in the first of its places.
    intact = sum(slot.get("characters", 0) for slot in slots) == len(text)
    parts: list[ModelResponsePart] = []
    for slot in slots:
        origin = {"id": slot.get("id"), "provider_name": provider, "provider_details": slot.get("details")}
        if "reasoning" in slot:
            parts.append(ThinkingPart(slot["reasoning"], signature=slot.get("signature"), **origin))
        elif "characters" in slot:
            size = slot["characters"] if intact else len(text)
            piece, text = text[:size], text[size:]
            if piece.strip():
                parts.append(TextPart(piece, **origin))
        elif call := waiting.pop(slot["call"], None):
            parts.append(ToolCallPart(call.tool_name, call.args, call.tool_call_id, **origin))
    parts += [TextPart(text)] if text.strip() else []
    parts += waiting.values()
    while parts and isinstance(parts[-1], ThinkingPart) and (parts[-1].provider_details or {}).get("type") is None:
        parts.pop()  # Anthropic and OpenAI reject reasoning that leads to nothing. OpenRouter's details may trail.
    return parts
