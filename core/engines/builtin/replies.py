"""Turning pydantic-ai's response into our event."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic_ai.messages import (
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    WebCitationSource,
)

from sidecar.core.domain.events import ModelReplied
from sidecar.core.domain.json_arguments import is_shallow
from sidecar.core.domain.values import ToolCall, Usage
from sidecar.core.engines.builtin import signed_reasoning
from sidecar.core.engines.builtin.messages import portable_id
from sidecar.core.engines.builtin.request import ProviderFault, ToolSpec
from sidecar.core.engines.builtin.text_calls import separate
from sidecar.core.models.routes import Route


def to_reply(
    response: ModelResponse, route: Route, tools: Sequence[ToolSpec], used_ids: set[str], redact: Callable[[str], str]
) -> ModelReplied:
    """Adds the ids of the reply's calls to `used_ids`."""
    finish = _finish(response, route)
    parts: list[ModelResponsePart] = []
    calls: list[ToolCall] = []
    text = ""
    for part in response.parts:
        if isinstance(part, ToolCallPart):
            arguments = _arguments(part.args)
            if finish != "stop" and (arguments is None or part.args in (None, "")):
                continue  # It was cut off.
            if not part.tool_call_id or part.tool_call_id in used_ids:  # Some servers number them from 0 each time.
                part = replace(part, tool_call_id=_new_id())
            used_ids.add(part.tool_call_id)
            name = part.tool_name.partition("<|")[0].strip().removeprefix("functions.")  # As gpt-oss may write it.
            calls.append(_call(part.tool_call_id, name, arguments, str(part.args)))
        elif isinstance(part, TextPart):
            if text and part.content and route.quirks.sends_whole_messages:
                part = replace(part, content=f"\n\n{part.content}")
            text += part.content
        parts.append(part)
    written = separate(text, tools)
    if written.calls and not tools:
        raise ProviderFault("passing", f"{route.name} wrote a tool call in place of an answer, and has no tools.")
    if finish != "filtered":
        calls = calls or [_call(_new_id(), name, arguments, written.markup) for name, arguments in written.calls]
    if not calls and (response.provider_details or {}).get("finish_reason") == "tool_calls":
        raise ProviderFault("passing", f"{route.name} made a tool call that never arrived.")
    thoughts = [*(part.content for part in parts if isinstance(part, ThinkingPart)), written.reasoning]
    return ModelReplied(
        model=route.name,
        answered_by=response.model_name or "",
        text=written.text,
        reasoning="\n\n".join(filter(None, thoughts)),
        calls=tuple(calls),
        finish=finish,
        usage=to_usage(response),
        native=signed_reasoning.pack(parts, redact),
    )


def with_sources(reply: ModelReplied, response: ModelResponse) -> ModelReplied:
    """The reply to a web search, with the pages that the provider cited. Any other text may be the model's memory."""
    citations = (citation for part in response.parts if isinstance(part, TextPart) for citation in part.citations or ())
    cited = (source for citation in citations for source in citation.sources if isinstance(source, WebCitationSource))
    lines = dict.fromkeys(f"- {source.title or 'Untitled'}: {source.url}" for source in cited)
    sources = (
        "\n".join(["Sources:", *lines]) if lines else "The provider cited no source, so check this before you use it."
    )
    return reply.model_copy(update={"text": f"{reply.text.strip()}\n\n{sources}"})


def to_usage(response: ModelResponse) -> Usage:
    details, tokens = response.provider_details or {}, response.usage
    cost = details.get("cost")
    if cost is not None and details.get("is_byok"):  # OpenRouter's fee, and the bill on the user's own key.
        cost += details.get("upstream_inference_cost") or 0
    return Usage(
        input_tokens=tokens.input_tokens,
        output_tokens=tokens.output_tokens,
        cache_read_tokens=tokens.cache_read_tokens,
        cache_write_tokens=tokens.cache_write_tokens,
        cost=cost,
        billed=cost is not None,
    )


def _finish(response: ModelResponse, route: Route) -> Literal["stop", "length", "filtered"]:
    stated = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason == "length":
        return "length"
    if response.finish_reason == "content_filter":
        return "filtered"
    if response.finish_reason == "error" or stated == "error":
        raise ProviderFault("passing", f"{route.name} gave up in the middle of its reply ({stated}).")
    if not response.finish_reason:  # A reason that nobody knows, such as Gemini's OTHER, is no sign of a whole reply.
        why = f" ({stated})" if stated else ""
        raise ProviderFault("passing", f"The reply from {route.name} was cut off before its end{why}.")
    return "stop"


def _new_id() -> str:
    return portable_id(secrets.token_hex())


def _call(call_id: str, name: str, arguments: dict[str, Any] | None, as_sent: str) -> ToolCall:
    if arguments is None or not is_shallow(arguments):
        return ToolCall(id=call_id, name=name, arguments={}, unparsed=as_sent)
    return ToolCall(id=call_id, name=name, arguments=arguments)


def _arguments(given: object) -> dict[str, Any] | None:
    """Some servers encode them twice."""
    while isinstance(given, str):
        try:
            given = json.loads(given.strip() or "{}", strict=False, parse_constant=str)
        except ValueError, RecursionError:
            return None
        if given in ("NaN", "Infinity", "-Infinity"):
            return None
    return {} if given is None else given if isinstance(given, dict) else None
