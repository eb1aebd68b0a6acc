"""Tool calls, and the approvals that they wait for."""

from collections.abc import Iterable
from typing import Literal

from sidecar.core.domain.events.base import Event, blobs_of_parts
from sidecar.core.domain.events.registry import stored
from sidecar.core.domain.values import Identifier, Outcome, Part, RedactedText


@stored
class ToolStarted(Event):
    call_id: Identifier
    name: Identifier
    subject: RedactedText = ""  # The path, command or query, in a few words.


@stored
class ToolFinished(Event):
    call_id: Identifier
    name: Identifier
    outcome: Outcome
    output: RedactedText  # As the model sees it.
    whole_output: Identifier | None = None  # A blob, when `output` was clipped.
    parts: tuple[Part, ...] = ()
    exit_code: int | None = None

    def blobs(self) -> Iterable[str]:
        return [*blobs_of_parts(self.parts), *([self.whole_output] if self.whole_output else [])]


@stored
class ApprovalAsked(Event):
    """Its sequence number names the question."""

    call_id: Identifier
    permission: Identifier
    subject: RedactedText  # The path, command or address.
    diff: RedactedText = ""


@stored
class ApprovalAnswered(Event):
    question: int
    decision: Literal["once", "session", "deny"]
    reason: RedactedText = ""
