"""What an engine tells us during a turn, in no protocol's terms."""

import asyncio
from dataclasses import dataclass, field
from typing import Literal

from sidecar.core.config.json_files import Document
from sidecar.core.context.messages import Content
from sidecar.core.domain.values import ToolCall
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside.calls import EngineCall

Finish = Literal["stop", "length", "filtered", "interrupted"]


@dataclass
class Chunk:
    kind: Literal["text", "reasoning"]
    text: str


@dataclass
class Question:
    """The engine waits for approval to carry out a call with a tool of its own."""

    call: EngineCall
    asked: EngineCall  # The call as the question itself describes it.
    answer: asyncio.Future[bool | None] = field(default_factory=asyncio.Future)  # None: the turn was cancelled.


@dataclass
class ToolAnswer:
    content: Content
    failed: bool


@dataclass
class ToolRequest:
    """The engine waits for the result of one of our tools."""

    call: ToolCall
    answer: asyncio.Future[ToolAnswer] = field(default_factory=asyncio.Future)


@dataclass
class TurnEnded:
    finish: Finish = "interrupted"
    usage: Document = field(default_factory=dict)
    failure: EngineFailed | None = None


News = Chunk | EngineCall | Question | ToolRequest | TurnEnded
