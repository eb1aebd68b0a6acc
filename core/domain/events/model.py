"""Requests to the model, and what came of them."""

from typing import Literal

from sidecar.core.domain.events.base import Event
from sidecar.core.domain.events.registry import stored
from sidecar.core.domain.values import Identifier, RedactedMessage, RedactedText, SignedText, ToolCall, Usage


@stored
class EngineAttached(Event):
    """An ACP agent's own name for this session, by which a resume loads it."""

    engine_session: Identifier


@stored
class ModelAsked(Event):
    """A request goes out. It delivers every message sent before it."""

    model: Identifier


@stored
class ModelReplied(Event):
    model: Identifier
    answered_by: Identifier = ""  # The model that the provider says it used.
    text: RedactedText = ""
    reasoning: RedactedText = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Literal["stop", "length", "filtered", "interrupted"] = "stop"
    usage: Usage = Usage()
    native: SignedText | None = None  # The engine's own JSON, kept only to return reasoning signatures unchanged.


@stored
class RequestFailed(Event):
    message: RedactedMessage
    retry_in: float | None = None  # Seconds; None when it is not tried again.
    usage: Usage | None = None  # What the failed request cost, where the provider said.


@stored
class HistoryTrimmed(Event):
    """Until the model changes, requests leave out the oldest material."""

    results_through: int  # Tool results up to this sequence number are replaced by a note.
    replies_through: int = 0  # Replies up to this one are dropped, with their results.
    context_chars: int | None = None  # The background is cut to this size.
    clipped_through: int = 0  # Results and messages up to this one are cut to `clipped_chars`.
    clipped_chars: int = 0


@stored
class HistorySummarised(Event):
    """What stands in for the steps up to `through`, in requests that leave them out."""

    through: int
    text: RedactedText
    by_model: bool = True  # Else the model wrote none, and this is a list of the steps.


@stored
class MediaRefused(Event):
    """Until the model changes, requests leave out these images and PDFs."""

    blobs_left_out: tuple[Identifier, ...]


@stored
class ModelConsulted(Event):
    """A request outside the conversation, and what it cost."""

    model: Identifier
    purpose: Literal["summary", "search", "file check"]
    usage: Usage
