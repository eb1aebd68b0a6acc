"""A conversation, whoever held it: what the fitter and `recall` work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Picture:
    """An image as transcripts hold it. It is decoded and checked only if it is to be sent."""

    base64: str


@dataclass(frozen=True)
class Entry:
    text: str = ""
    speaker: str = ""
    pictures: tuple[Picture, ...] = ()
    time: float | None = None
    offset: int = 0  # Where its record starts, when it comes from a transcript.


@dataclass(frozen=True)
class Prompt(Entry):
    """Typed by a person. It starts a turn."""

    speaker: str = "User"


@dataclass(frozen=True)
class Answer(Entry):
    speaker: str = "Claude"


@dataclass(frozen=True, kw_only=True)
class ToolUse(Entry):
    """A call, with its result as the text."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    failed: bool = False
    rejected: bool = False  # By the user, whose words are then in the text.
    pending: bool = False
    speaker: str = "Claude"
    result_offset: int = 0


@dataclass(frozen=True)
class Summary(Entry):
    """Retells earlier turns, so a privacy limit that hides those hides this too."""

    speaker: str = "Summary of the earlier conversation"


@dataclass(frozen=True)
class AgentReport(Entry):
    """What a subagent or a background task came back with."""

    speaker: str = "Report from a subagent"


@dataclass(frozen=True)
class SidecarReport(AgentReport):
    """The report of an earlier sidecar, as Claude got it. It is sent in brief."""

    speaker: str = "Another model's view, not Claude's or the user's"
    session_id: str = ""


@dataclass(frozen=True)
class Note(Entry):
    """The client speaking: an interruption, an API error, an attached file."""

    speaker: str = "Claude Code"


@dataclass(frozen=True)
class Gap(Entry):
    """Stands where part of the conversation was not read. The text names that part."""
