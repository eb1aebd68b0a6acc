"""A tool call's arguments. Models often send a list or an object as JSON in a string, and the schema shows where."""

import json
from contextlib import suppress
from typing import Any

_TYPES: dict[type, str] = {list: "array", dict: "object"}
_MOST_LEVELS = 50  # The log could not store much deeper ones.


def is_shallow(value: Any, levels: int = _MOST_LEVELS) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels > 0 and all(is_shallow(item, levels - 1) for item in inner)


def cut_short(value: Any, levels: int = _MOST_LEVELS) -> Any:
    """The value with a note in place of each part that is too deep, so that whoever approves it sees the rest."""
    if levels <= 1 and isinstance(value, dict | list):
        return "[nested too deeply to show]"
    if isinstance(value, dict):
        return {name: cut_short(item, levels - 1) for name, item in value.items()}
    return [cut_short(item, levels - 1) for item in value] if isinstance(value, list) else value


def with_json_read(value: Any, schema: Any, root: Any = None) -> Any:
    root = root or schema
    options = _options(schema, root)
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value, strict=False)
            if is_shallow(parsed) and any(_TYPES[type(parsed)] in option.get("type", ()) for option in options):
                value = parsed
    for option in options:
        if isinstance(value, list) and "items" in option:
            return [with_json_read(item, option["items"], root) for item in value]
        if isinstance(value, dict) and isinstance(properties := option.get("properties"), dict):
            return {name: with_json_read(item, properties.get(name), root) for name, item in value.items()}
    return value


def _options(schema: Any, root: Any) -> list[dict[str, Any]]:
    if not isinstance(schema, dict):
        return []
    options = (option for option in schema.get("anyOf") or schema.get("oneOf") or [schema] if isinstance(option, dict))
    definitions = root.get("$defs", {})
    return [definitions.get(str(option.get("$ref")).rpartition("/")[2], option) for option in options]
