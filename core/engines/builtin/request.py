"""One request to a model, in no provider's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sidecar.core.context.messages import Media
from sidecar.core.domain.events import ModelReplied
from sidecar.core.domain.values import Outcome, Sampling, Thinking, Usage


@dataclass(frozen=True)
class UserMessage:
    content: Sequence[str | Media]


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    name: str
    outcome: Outcome
    output: str
    media: Sequence[Media] = ()


# Every call of a reply is followed by its result before any other message.
type Message = UserMessage | ModelReplied | ToolResult
type OnDelta = Callable[[Literal["text", "reasoning"], str], None]
# What a request can do without, once a provider has refused it. `free_order` is user messages at any place.
type Feature = Literal[
    "tools",
    "sampling",
    "thinking",
    "thinking_level",
    "reasoning_summaries",
    "old_reasoning",
    "free_order",
    "stream_options",
    "max_tokens",
]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Request:
    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    thinking: Thinking
    cache_key: str
    max_tokens: int | None = None
    sampling: Sampling = field(default_factory=dict)
    window: int | None = None  # Where it has turned out smaller than the route's.
    without: frozenset[Feature] = frozenset()
    refused_levels: frozenset[Thinking] = frozenset()
    searches_web: bool = False

    @property
    def media(self) -> list[Media]:
        return [media for message in self.messages for media in media_in(message)]


def media_in(message: Message) -> Sequence[Media]:
    if isinstance(message, UserMessage):
        return [piece for piece in message.content if isinstance(piece, Media)]
    return message.media if isinstance(message, ToolResult) else ()


@dataclass
class ProviderFault(Exception):
    """A request failed. `message` names the cause and the fix."""

    kind: Literal[
        "passing", "overflow", "cut", "output_limit", "unsupported", "bad_media", "rejected", "unknown_model", "lasting"
    ]
    message: str
    retry_after: float | None = None
    rate_limited: bool = False
    tokens: int | None = None  # For `output_limit`, the longest reply; for `overflow` and `cut`, the window if known.
    feature: Feature | None = None  # For `unsupported`.
    media_type: str = ""  # For `bad_media`: how the type starts, if the provider said which.
    usage: Usage | None = None
