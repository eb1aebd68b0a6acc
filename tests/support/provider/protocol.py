"""What the wire protocols share: the record of a request, signatures, and common checks."""

import base64
import enum
import hashlib
import json
import os
import re
from dataclasses import dataclass, field

from tests.support.provider.steps import HttpError


@dataclass
class Received:
    provider: str  # The prefix, such as `openrouter`.
    protocol: str  # chat, responses, anthropic or gemini.
    path: str
    headers: dict[str, str]  # Names in lower case.
    body: dict = field(repr=False)
    raw: bytes = field(repr=False)
    model: str
    at: float
    system: str = ""
    turns: list[tuple[str, str]] = field(default_factory=list, repr=False)  # (user, assistant, call or tool; text)
    tools: list[str] = field(default_factory=list)
    searches_web: bool = False  # The provider's own web search is turned on.
    images: int = 0
    pdfs: int = 0

    @property
    def text(self):
        return "\n".join([self.system, *(text for _, text in self.turns)])

    @property
    def tool_results(self):
        return [text for role, text in self.turns if role == "tool"]

    @property
    def first_user_message(self):
        """All that the user said before the model's first reply."""
        said = []
        for role, text in self.turns:
            if role != "user":
                break
            said.append(text)
        return "\n".join(said)

    @property
    def tokens(self):
        return len(self.text) // 4 + 1


class Mark(enum.Enum):
    """Places in a stream where it can be held or broken."""

    TEXT = enum.auto()
    CALL = enum.auto()
    END = enum.auto()


def require(condition, message, code=None):
    if not condition:
        raise HttpError(400, message, code=code)


def event(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def split(text, pieces):
    size = max(1, -(-len(text) // pieces))
    return [text[start : start + size] for start in range(0, len(text), size)]


def marked(frames, mark):
    """The frames, with the mark after the first."""
    return [*frames[:1], mark, *frames[1:]]


def token_counts(request, reply):
    written = len(reply.text) + len(reply.reasoning) + sum(len(call.json) for call in reply.calls)
    return (
        request.tokens if reply.input_tokens is None else reply.input_tokens,
        written // 4 + 1 if reply.output_tokens is None else reply.output_tokens,
    )


def sign(request, text="", salt=None):
    """A signature that holds only for this text, provider and model."""
    salt = salt or os.urandom(8)
    digest = hashlib.sha256(salt + f"{request.provider} {request.model} {text}".encode()).digest()
    return base64.b64encode(salt + digest).decode()


def is_signed(request, signature, text=""):
    try:
        given = base64.b64decode(signature.replace("-", "+").replace("_", "/"))  # Google takes either alphabet.
    except AttributeError, ValueError:
        return False
    return given == base64.b64decode(sign(request, text, given[:8]))


def is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except TypeError, ValueError:
        return False


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for key in ("properties", "$defs", "definitions"):
            for child in schema.get(key, {}).values():
                yield from subschemas(child)
        for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            for child in schema.get(key, []):
                yield from subschemas(child)
        for key in ("items", "additionalProperties"):
            yield from subschemas(schema.get(key))


def offer_tool(request, name, schema, pattern=r"[a-zA-Z0-9_-]{1,64}"):
    require(re.fullmatch(pattern, name), f"Invalid tool name {name!r}: it does not match the pattern {pattern}")
    require(name not in request.tools, f"Tool names must be unique: {name}")
    request.tools.append(name)
    invalid = f"Invalid schema for function '{name}': "
    require(str(schema.get("type")).lower() == "object", invalid + "it must be a JSON Schema of type object")
    require(not {"anyOf", "oneOf", "allOf"} & set(schema), invalid + "no anyOf, oneOf or allOf at the top level")
    for part in subschemas(schema):
        if "$ref" in part:
            target = schema
            for key in part["$ref"].split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
            require(part["$ref"].startswith("#") and target is not None, invalid + f"{part['$ref']} is not defined")


def check_openai_schema(name, schema, strict):
    invalid = f"Invalid schema for function '{name}': "
    require("properties" in schema, invalid + "object schema missing properties")
    for part in subschemas(schema):
        kinds = part.get("type", [])
        require("array" not in kinds or "items" in part, invalid + "array schema missing items")
        if strict and "object" in kinds:
            require(part.get("additionalProperties") is False, invalid + "'additionalProperties' must be false")
            require(set(part.get("required", [])) == set(part.get("properties", {})), invalid + "all must be required")


def check_gemini_schema(name, schema, unknown=("$ref", "$defs", "$schema", "const", "exclusiveMinimum")):
    """The rules of the OpenAPI subset in which Gemini takes `parameters`."""
    invalid = f"GenerateContentRequest.tools[0].function_declarations[{name}].parameters: "
    for part in subschemas(schema):
        for key in unknown:
            require(key not in part, invalid + f'Unknown name "{key}"')
        kind = part.get("type", "")
        require(isinstance(kind, str), invalid + "Proto field is not repeating, cannot start list")
        require(kind.lower() != "array" or "items" in part, invalid + "items: missing field")
        require(set(part.get("required", [])) <= set(part.get("properties", {})), invalid + "property is not defined")
