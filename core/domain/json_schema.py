"""Rewriting any JSON Schema, such as an MCP server's, into the part of the language that every provider takes.

It is not built on pydantic-ai's `JsonSchemaTransformer`. The MCP server and the outside engines use it too, and that
import costs half a second. That class also refuses a malformed schema, and keeps recursive references.
"""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel

type Schema = dict[str, Any]

MAX_EXPANSIONS = 200  # Of references in one schema: a few nested ones can expand to millions.
_KEPT = ("description", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
_SAID_IN_WORDS = ("format", "pattern", "exclusiveMinimum", "exclusiveMaximum")
_ANYTHING: Schema = {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "object"}]}


@cache
def arguments_schema(arguments: type[BaseModel], *, with_defaults: bool = False) -> Schema:
    """For a tool of our own. Every byte of it is sent with every request."""
    schema = arguments.model_json_schema()
    for model in (schema, *schema.get("$defs", {}).values()):
        model.pop("description", None)  # A class's docstring is for programmers.
        for argument in model.get("properties", {}).values():
            del argument.get("anyOf", [])[1:]  # The other types are accepted, and need not be offered.
    return portable(schema, with_defaults=with_defaults)


def portable(schema: Schema, *, with_defaults: bool = True) -> Schema:
    """A plain object schema with no references or null types, in which every array has `items`."""
    top = _Rewriter(schema, with_defaults).rewrite(schema, ())
    properties = top.get("properties", {})
    for option in top.pop("anyOf", []):  # No provider takes a union at the top.
        properties = option.get("properties", {}) | properties
    return top | {"type": "object", "properties": properties}


class _Rewriter:
    def __init__(self, root: Schema, with_defaults: bool) -> None:
        self._root, self._with_defaults = root, with_defaults
        self._expansions = 0

    def rewrite(self, node: Any, within: tuple[str, ...]) -> Schema:
        """`within` holds the references that are being expanded."""
        if not isinstance(node, dict):
            return {}
        if isinstance(reference := node.get("$ref"), str):
            self._expansions += 1
            ends = reference in within or self._expansions > MAX_EXPANSIONS
            target = {"type": "object"} if ends else self._look_up(reference)
            return self.rewrite(target | _without(node, "$ref"), (*within, reference))
        if isinstance(kinds := node.get("type"), list):
            options = [node | {"type": kind} for kind in kinds]
            return self.rewrite({"anyOf": options}, within)
        plain = self._plain(node, within)
        for part in _listed(node, "allOf"):
            plain = _merged(self.rewrite(part, within), plain)
        options = [self.rewrite(option, within) for option in _listed(node, "anyOf") + _listed(node, "oneOf")]
        options = [option for option in options if option and option.get("type") != "null"]
        if len(options) == 1:
            return _merged(options[0], plain)
        return plain | {"anyOf": options} if options else plain

    def _plain(self, node: Schema, within: tuple[str, ...]) -> Schema:
        plain = {key: node[key] for key in ("type", *_KEPT) if node.get(key) is not None}
        if self._with_defaults and node.get("default"):
            plain["default"] = node["default"]
        in_words = {key: node[key] for key in _SAID_IN_WORDS if key in node}
        values = [node["const"]] if "const" in node else _listed(node, "enum")
        values = [value for value in values if value is not None]
        if values and all(isinstance(value, str) and value for value in values):
            plain |= {"type": "string", "enum": values}
        elif values:
            in_words["one of"] = values  # Gemini's enums hold only strings that are not empty.
        if in_words:
            notes = ", ".join(f"{key}: {json.dumps(value)}" for key, value in in_words.items())
            plain["description"] = f"{plain.get('description', '')} ({notes})".lstrip()
        if isinstance(properties := node.get("properties"), dict):
            plain["type"] = plain.get("type", "object")
            plain["properties"] = {name: self.rewrite(value, within) for name, value in properties.items()}
            if required := [name for name in _listed(node, "required") if name in properties]:
                plain["required"] = required
        if isinstance(node.get("additionalProperties"), dict):
            plain["additionalProperties"] = self.rewrite(node["additionalProperties"], within) or True
        if plain.get("type") == "array":
            by_position = _listed(node, "prefixItems") + _listed(node, "items")
            items = {"anyOf": by_position} if by_position else node.get("items")
            plain["items"] = self.rewrite(items, within) or _ANYTHING
        return plain

    def _look_up(self, reference: str) -> Schema:
        target: Any = self._root if reference.startswith("#") else None
        for key in reference.split("/")[1:]:
            target = target.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target if isinstance(target, dict) else {}


def _listed(node: Schema, key: str) -> list[Any]:
    return value if isinstance(value := node.get(key), list) else []


def _without(node: Schema, unwanted: str) -> Schema:
    return {key: value for key, value in node.items() if key != unwanted}


def _merged(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "properties" in first and "properties" in second:
        merged["properties"] = first["properties"] | second["properties"]
    if "required" in first and "required" in second:
        merged["required"] = list(dict.fromkeys(first["required"] + second["required"]))
    return merged
