"""What people ask of a running session."""

from collections.abc import Iterable
from typing import Literal

from sidecar.core.domain.events.base import Event, blobs_of_parts
from sidecar.core.domain.events.registry import stored
from sidecar.core.domain.values import Identifier, Part, RedactedText, RulesFile, Thinking


@stored
class MessageSent(Event):
    text: RedactedText
    kind: Literal["user", "refresh", "note"] = "user"  # A note is Sidecar's own word to the model.
    parts: tuple[Part, ...] = ()
    parent_end: int | None = None  # A refresh moves the fork to this byte offset.
    rules: tuple[RulesFile, ...] = ()  # The files that a note quotes.

    def blobs(self) -> Iterable[str]:
        return blobs_of_parts(self.parts)


@stored
class ModelSwitched(Event):
    model: Identifier
    thinking: Thinking


@stored
class CapRaised(Event):
    max_cost: float


@stored
class RetryRequested(Event):
    pass


@stored
class StopRequested(Event):
    """Interrupt the reply, and keep the session."""


@stored
class FoldRequested(Event):
    pass


@stored
class AbortRequested(Event):
    reason: RedactedText


@stored
class WindowClosed(Event):
    pass
