"""Turning the history into pydantic-ai's messages, in a form that the route's provider accepts."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain

import xxhash
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from sidecar.core.context.messages import Media
from sidecar.core.domain.events import ModelReplied
from sidecar.core.engines.builtin import signed_reasoning
from sidecar.core.engines.builtin.request import Message, Request, ToolResult, UserMessage
from sidecar.core.models.routes import Route

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_GO_ON = ModelRequest([UserPromptPart("Go on.")])
_NINE_CHARACTERS = re.compile(r"[a-zA-Z0-9]{9}")
_MISTRAL = re.compile(r"(mi[sx]|dev|code|magi|mini|pix)s?tral", re.IGNORECASE)


class MessageConverter:
    """The history as pydantic-ai's messages. What the last request already held is not converted again."""

    def __init__(
        self, route: Route, system: str, request: Request, rejected: Container[str], call_ids: set[str]
    ) -> None:
        """`system` is pydantic-ai's name for the provider, and `rejected` holds `native` values that it has refused.

        The ids of the history's calls are added to `call_ids`.
        """
        self._route, self._system, self._rejected = route, system, rejected
        self._without, self._thinking = request.without, request.thinking
        self._alternates = "free_order" in request.without or bool(_MISTRAL.search(route.model_id))
        self._history: list[Message] = []
        self._messages: list[ModelMessage] = []
        self._since_reply: list[UserMessage | ToolResult] = []
        self._ids: dict[str, str] = {}  # Of the last reply's calls, in their order, as they are sent.
        self._call_ids = call_ids

    def leads_to(self, request: Request) -> bool:
        is_alike = (request.without, request.thinking) == (self._without, self._thinking)
        return is_alike and list(request.messages[: len(self._history)]) == self._history

    def messages_for(self, request: Request) -> list[ModelMessage]:
        for message in request.messages[len(self._history) :]:
            self._history.append(message)
            if not isinstance(message, ModelReplied):
                self._since_reply.append(message)
            elif message.calls or message.text.strip():
                self._messages += self._requests() or ([_GO_ON] if self._alternates else [])
                self._messages.append(self._response(message))
                self._since_reply = []
        return [*self._messages, *(self._requests() or [_GO_ON])]  # Claude rejects a reply as the last word.

    def _response(self, reply: ModelReplied) -> ModelResponse:
        is_own = reply.model == self._route.name
        ids = [call.id for call in reply.calls]
        keeps_ids = is_own and (not self._alternates or all(map(_NINE_CHARACTERS.fullmatch, ids)))
        self._ids = {call_id: call_id if keeps_ids else portable_id(call_id) for call_id in ids}
        self._call_ids.update(ids)
        keeps_reasoning = is_own and "old_reasoning" not in self._without and reply.native not in self._rejected
        parts = _reply_parts(reply, self._ids, reply.native if keeps_reasoning else None, self._system)
        return ModelResponse(parts, provider_name=self._system)

    def _requests(self) -> list[ModelMessage]:
        """What follows a reply: the results, in the order of its calls, and then what the user said."""
        places = {call_id: place for place, call_id in enumerate(self._ids)}
        results = sorted((m for m in self._since_reply if isinstance(m, ToolResult)), key=lambda m: places[m.call_id])
        said = [message.content for message in self._since_reply if isinstance(message, UserMessage)]
        if self._alternates:  # A result's images travel in a user message.
            pieces = [*(media for result in results for media in result.media), *chain.from_iterable(said)]
            results, said = [replace(result, media=()) for result in results], [pieces] if said or pieces else []
        returns = [self._return(result) for result in results]
        prompts = [UserPromptPart(_simplest(_content(content, self._route) or ["(no text)"])) for content in said]
        if self._alternates and returns and prompts:
            return [ModelRequest(returns), ModelResponse([TextPart("I have the results.")]), ModelRequest(prompts)]
        return [ModelRequest([*returns, *prompts])] if returns or prompts else []

    def _return(self, result: ToolResult) -> ToolReturnPart:
        outcome = "" if result.outcome == "ok" else f"[{result.outcome}] "
        content = _content([outcome + result.output, *result.media], self._route) or ["(no output)"]
        return ToolReturnPart(_tool_name(result.name), _simplest(content), self._ids[result.call_id])


def portable_id(seed: str) -> str:
    """Nine letters and digits: the only form that Mistral takes, and one that all others do."""
    return xxhash.xxh3_64_hexdigest(seed.encode())[:9]


def _reply_parts(reply: ModelReplied, ids: dict[str, str], kept: str | None, system: str) -> list[ModelResponsePart]:
    calls = [ToolCallPart(_tool_name(call.name), call.arguments, ids[call.id]) for call in reply.calls]
    if kept:
        return signed_reasoning.unpack(kept, reply.text, calls, system)
    return [TextPart(reply.text), *calls] if reply.text.strip() else [*calls]


def _tool_name(name: str) -> str:
    """A model can call a name that its provider then rejects in the history."""
    return _NOT_IN_A_NAME.sub("_", name)[:64] or "unnamed"


def _content(items: Sequence[str | Media], route: Route) -> list[str | BinaryContent]:
    return [item if isinstance(item, str) else _media(item, route) for item in items if not _is_blank(item)]


def _is_blank(item: str | Media) -> bool:
    return isinstance(item, str) and (not item or item.isspace())


def _media(media: Media, route: Route) -> str | BinaryContent:
    is_pdf = media.media_type == "application/pdf"
    is_image = media.media_type in _IMAGE_TYPES and media.media_type not in route.quirks.refused_media
    if (is_pdf and route.takes_pdfs) or (is_image and route.takes_images):
        return BinaryContent(media.data, media_type=media.media_type)
    return f"[{'A PDF' if is_pdf else 'An image'} is left out here: this model cannot read it.]"


def _simplest(content: list[str | BinaryContent]) -> str | list[str | BinaryContent]:
    """One string where that will do, since some servers take nothing else."""
    texts = [item for item in content if isinstance(item, str)]
    return "\n\n".join(texts) if len(texts) == len(content) else content
