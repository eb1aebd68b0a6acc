"""Whether Claude has a session's fold."""

from dataclasses import dataclass
from typing import Literal

type DeliveryState = Literal["delivered", "on-its-way", "on-resume", "unreachable", "not-sent"]

_SENTENCES: dict[DeliveryState, str] = {
    "delivered": "Claude has this fold.",
    "on-its-way": "Claude gets this fold by itself.",
    "on-resume": "Claude gets this fold when its conversation is resumed.",
    "unreachable": "Claude cannot be reached. Ask it to read this session, or paste the fold.",
    "not-sent": "This fold was not sent to Claude.",
}


@dataclass(frozen=True)
class Delivery:
    """For a session that runs in a window, it is what would happen if Fold were pressed now."""

    state: DeliveryState
    conversation: str | None = None

    def __str__(self) -> str:
        return _SENTENCES[self.state]
