"""Messages as JSON values, and back. One that is only text is a string; any other is a list of its parts."""

from contextlib import suppress
from typing import Any

from sidecar.core.domain.wording import Aside, Command, Message, MessagePart, Option


def to_stored(text: str | None) -> Any:
    if not isinstance(text, Message) or all(isinstance(part, str) for part in text.parts):
        return text
    return [_stored_part(part) for part in text.parts]


def from_stored(value: Any) -> str:
    """Raises ValueError if it is damaged."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        with suppress(TypeError, KeyError, AttributeError):
            return Message(*map(_part_from, value))
    raise ValueError("a message should be text, or a list of its parts")


def _stored_part(part: MessagePart) -> Any:
    stored: dict[str, Any]
    if isinstance(part, str):
        return part
    if isinstance(part, Aside):
        stored = {"aside": to_stored(part.text), "cause": part.cause}
    elif isinstance(part, Option):
        stored = {"option": part.name, "value": part.value}
    else:
        given = part.given and _stored_part(part.given)
        stored = {"command": part.name, "session": part.session_id, "option": part.option, "given": given}
    return {key: value for key, value in stored.items() if value is not None}


def _part_from(stored: Any) -> Any:
    if stored is None or isinstance(stored, str):
        return stored
    if "aside" in stored:
        return Aside(from_stored(stored["aside"]), stored.get("cause"))
    if "command" in stored:
        return Command(stored["command"], stored.get("session"), stored.get("option"), _part_from(stored.get("given")))
    return Option(stored["option"], stored.get("value"))
