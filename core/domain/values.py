"""The values that events are made of. Aliases are plain assignments, since schemas and `get_args` see through those."""

from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal

from pydantic import (
    AliasGenerator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
)
from pydantic.alias_generators import to_camel

from sidecar.core.domain.stored_messages import from_stored, to_stored
from sidecar.core.domain.wording import edited


def _scrub(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return redact(value.encode(errors="replace").decode())  # JSON cannot hold a lone surrogate.
    if isinstance(value, dict):
        return {_scrub(key, redact): _scrub(item, redact) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrub(item, redact) for item in value]
    return value


def _redacted(value: Any, info: SerializationInfo) -> Any:
    return _scrub(value, info.context) if info.context else value


def _redacted_message(text: str, info: SerializationInfo) -> Any:
    """Only the store keeps the parts. They are given up if a secret shows only when they are read together."""
    whole, by_parts = _redacted(text, info), edited(text, lambda piece: _redacted(piece, info))
    return to_stored(by_parts) if info.context and by_parts == whole else whole


# The store serializes every event with the redactor as context, so a field of these types cannot carry a secret
# into the log, nor into a request, which is built from the log.
RedactedText = Annotated[str, PlainSerializer(_redacted)]
# Sidecar's own words to the user. A `Message` keeps its parts through the log, and is a string in any other JSON.
RedactedMessage = Annotated[
    str, PlainValidator(from_stored, json_schema_input_type=str), PlainSerializer(_redacted_message)
]
Arguments = Annotated[dict[str, Any], PlainSerializer(_redacted)]

# Text that is stored as it is, because redacting it would break what it refers to. A field is never a plain `str`.
VERBATIM = "verbatim"
Identifier = Annotated[str, VERBATIM]  # An id, a hash, or the name of a model, a tool or a rule's target.
FilePath = Annotated[str, VERBATIM]
SignedText = Annotated[str, VERBATIM]  # It holds a provider's signatures. Its writer redacts the rest.

Actor = Literal["cli", "mcp", "gui", "hook", "python", "worker"]
Mode = Literal["headless", "interactive"]
Client = Literal["code-local", "code-web", "cowork"]
Thinking = Literal["none", "minimal", "low", "medium", "high", "xhigh"]
SummaryLength = Literal["brief", "normal", "verbose"]
EndStatus = Literal["complete", "error", "crashed", "partial", "aborted"]
Role = Literal["sidecar", "subagent", "council", "member", "checker", "summariser"]
Action = Literal["allow", "ask", "deny"]
Sampling = dict[Literal["temperature", "top_p"], float]
Outcome = Literal["ok", "failed", "refused", "interrupted"]


class Value(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, alias_generator=AliasGenerator(serialization_alias=to_camel)
    )


class Part(Value):
    """Text, an image or a PDF for the model. Text is redacted before it becomes a blob."""

    media_type: Identifier
    blob: Identifier
    name: RedactedText = ""


class Parent(Value):
    """The Claude conversation that was forked."""

    session_id: Identifier
    transcript: FilePath
    found_by: RedactedText
    end: int  # The byte offset of the fork.
    horizon: int | None = None  # The privacy limit: nothing before this byte offset may be sent or recalled.


class Context(Value):
    """What a session was given as background."""

    parts: tuple[Part, ...] = ()
    parent: Parent | None = None
    tokens: int = 0
    turns: int = 0
    left_out: RedactedText = ""
    redactions: int = 0
    changed_files: tuple[FilePath, ...] = ()  # The parts show them as Claude saw them, and they have changed since.


class GitState(Value):
    branch: RedactedText | None  # None for a detached head.
    base: RedactedText | None  # The default branch.
    ahead: int
    commits: tuple[RedactedText, ...]  # The last few, each as its short id and subject.
    uncommitted: tuple[RedactedText, ...]  # The first few lines of `git status --short`.
    uncommitted_count: int | None  # None when git took too long.


class Orientation(Value):
    """Where a session starts."""

    date: Identifier
    system: Identifier
    git: GitState | None = None
    python: Identifier | None = None  # That of the project's virtual environment, unless PATH leads to it.


class Rule(Value):
    """`permission` and `pattern` take * and ? wildcards."""

    permission: Identifier
    pattern: Identifier = "*"
    action: Action


class Agent(Value):
    """A role and its rights. The last rule that matches decides, and never grants more than `ceiling` does."""

    name: Identifier
    rules: tuple[Rule, ...]
    prompt: RedactedText = ""
    model: Identifier | None = None
    sampling: Sampling = {}
    ceiling: Agent | None = None
    isolated: bool = False  # It asks for a private copy of the project.


RulesScope = Literal["managed", "user", "project"]


class RulesFile(Value):
    """Standing instructions, such as a CLAUDE.md, as the model was given them."""

    path: FilePath  # From the repository's root, or from `~`.
    scope: RulesScope
    text: RedactedText
    shortened: bool = False
    on_demand: bool = False  # It was sent because a file that it covers was opened.


class McpChoice(Value):
    """Which MCP servers the model gets. `--mcp` entries can hold secrets, so they stay in the session's folder."""

    inherit: bool = True
    excluded: tuple[Identifier, ...] = ()


class Isolation(Value):
    """A private copy of the project."""

    folder: FilePath
    limits: tuple[RedactedText, ...] = ()  # What could not be made to work in a copy of release 1.0.0.
    throwaway: bool = False  # Its commands leave no trace, and nothing in it is logged or applied.
    source: FilePath | None = None  # The folder that holds the copy of which this is a copy.


class Usage(Value):
    input_tokens: int = 0  # Cached tokens included.
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None  # In US dollars. Unknown is not zero.
    known_cost: float = 0.0  # In a total whose `cost` is unknown: that of the requests which had a price.
    billed: bool = False  # The provider stated the cost itself.
    plan_tokens: int = 0  # Those of its tokens that a subscription covered. They add nothing to `cost`.


class ToolCall(Value):
    id: Identifier
    name: Identifier
    arguments: Arguments
    unparsed: RedactedText | None = None  # The arguments as sent, when they were not a JSON object.


class Change(Value):
    """A file's true bytes before and after, as blobs. None means that it did not exist."""

    path: FilePath  # Relative to the working folder, with forward slashes.
    before: Identifier | None
    after: Identifier | None
    before_mode: int | None = None  # st_mode, so it also tells a symlink, whose blob is its target.
    after_mode: int | None = None


# What is generated is ignored too, and can be made again: dependencies, caches and a build's output.
FileCategory = Literal["source", "ignored", "generated"]


class Rename(Value):
    """A file or a folder that went from one path to another."""

    source: FilePath
    target: FilePath
    is_folder: bool = False

    def reversed(self) -> Rename:
        return Rename(source=self.target, target=self.source, is_folder=self.is_folder)

    def applied_to(self, path: str) -> str:
        """Where what was at that path is afterwards."""
        return self.target + path[len(self.source) :] if f"{path}/".startswith(f"{self.source}/") else path

    def touched(self, paths: Collection[str]) -> list[str]:
        """Those of the paths that are at, or within, either end."""
        if not self.is_folder:
            return [path for path in (self.source, self.target) if path in paths]
        return [path for path in paths if f"{path}/".startswith((f"{self.source}/", f"{self.target}/"))]


ConflictKind = Literal[
    "changed_after_write", "deleted_after_write", "changed_after_read", "deleted_after_read", "changed_again_by_command"
]


class Conflict(Value):
    """A file that both a session and someone else worked on."""

    path: FilePath
    what: ConflictKind
    who: RedactedText | None
    child_id: Identifier | None = None  # The descendant that met it, if the session itself did not.


class CommandRun(Value):
    command: RedactedText
    exit_code: int


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


Items = Annotated[tuple[RedactedText, ...], BeforeValidator(_as_list)]


class Report(Value):
    """The model's own part of a fold."""

    title: RedactedText = Field(default="", description="A few words")
    task: RedactedText = Field(default="", description="What you were asked, in a sentence")
    findings: Items = Field(default=(), description="The answer first, then one checked claim each, with path:line")
    attempted_approaches: Items = Field(default=(), description="What you tried that did not work, and why")
    recommendations: Items = Field(default=(), description="What the reader should do next")
    code_changes: Items = Field(default=(), description="Each change that you made or propose")
    assumptions: Items = Field(default=(), description="What you took as true without checking")
    open_questions: Items = Field(default=(), description="What only the user can decide")

    @property
    def text(self) -> str:
        return "\n".join(value if isinstance(value, str) else "\n".join(value) for _, value in self if value)


class Stance(Value):
    """A council member's answer."""

    answer: RedactedText = Field(default="", description="Your answer and its main reason, in one line")
    choice: RedactedText = Field(
        default="", description="If the briefing offers options or asks yes or no: yours alone, as it is labelled there"
    )


class Verdict(Value):
    """What a council member makes of another's finding."""

    finding: int
    verdict: Literal["agree", "disagree", "unsure"]
    evidence: RedactedText = ""
    same_as: int | None = None  # Another finding that says the same.
