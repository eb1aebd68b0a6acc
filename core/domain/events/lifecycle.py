"""A session's life, from its fork to its end."""

from collections.abc import Iterable
from typing import Literal

from sidecar.core.domain.events.base import Event, blobs_of_parts
from sidecar.core.domain.events.registry import stored
from sidecar.core.domain.review import Subject
from sidecar.core.domain.values import (
    Agent,
    Client,
    Context,
    EndStatus,
    FilePath,
    Identifier,
    Isolation,
    McpChoice,
    Mode,
    Orientation,
    Part,
    RedactedMessage,
    RedactedText,
    Report,
    Role,
    RulesFile,
    Stance,
    SummaryLength,
    Thinking,
)


class RunStarted(Event):
    """The terms of one run of a session, which a fork and a resume both set."""

    model: Identifier
    agent: Agent
    mode: Mode
    instructions: Identifier  # A blob: the system prompt.
    rules: tuple[RulesFile, ...] = ()  # Those in it.
    from_alias: bool = False  # If the model has been retired, the alias's next may stand in.
    timeout_minutes: float | None = None
    max_cost: float = 5.0
    pid: int | None = None

    def blobs(self) -> Iterable[str]:
        return [self.instructions]


@stored
class Forked(RunStarted):
    briefing: RedactedText
    project: FilePath
    client: Client = "code-local"
    thinking: Thinking = "medium"
    summary_length: SummaryLength = "normal"
    engine: Identifier = "builtin"
    context: Context = Context()
    orientation: Orientation | None = None
    attachments: tuple[Part, ...] = ()
    personal_rules: bool = False  # Whether it may be sent rules from outside the repository, such as the user's own.
    sandbox: bool = True
    isolation: Isolation | None = None
    mcp: McpChoice = McpChoice()
    role: Role = "sidecar"
    parent_id: Identifier | None = None  # The session whose child this is.
    continues_from: Identifier | None = None
    imported_from: Identifier | None = None
    members: tuple[Identifier, ...] = ()  # A council's models.
    cross_check: bool = False
    findings_to_check: int | None = None  # How many a checker is given.
    review: Subject | None = None  # A review's children have it too.

    @property
    def is_review(self) -> bool:
        """Whether it ends with graded findings."""
        return self.review is not None and self.role not in ("subagent", "checker", "summariser")

    @property
    def is_throwaway(self) -> bool:
        return bool(self.isolation and self.isolation.throwaway)

    @property
    def servers_folder(self) -> str:
        """Where its MCP servers start. They are outside the sandbox, so never where verify's commands write."""
        return self.project if self.is_throwaway else self.workdir

    @property
    def workdir(self) -> str:
        return self.isolation.folder if self.isolation else self.project

    def blobs(self) -> Iterable[str]:
        reviewed = [part.text for part in self.review.parts] if self.review else []
        return [self.instructions, *blobs_of_parts([*self.context.parts, *self.attachments, *reviewed])]


@stored
class Resumed(RunStarted):
    pass


@stored
class Paused(Event):
    """An interactive session waits for its user."""

    why: Literal["turn", "cap", "error"]
    puts_off_fold: bool = False  # The fold that was asked for could not be made, and is no longer wanted now.


@stored
class Noticed(Event):
    """Something that the user should know. `in_fold` repeats it at the fold's end."""

    text: RedactedMessage
    in_fold: bool = False


@stored
class Folded(Event):
    report: Report
    added: tuple[RedactedText, ...] = ()  # The model's answers to messages that came after it had reported.
    stance: Stance | None = None


@stored
class Ended(Event):
    status: EndStatus
    reason: RedactedMessage | None = None
