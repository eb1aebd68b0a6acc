"""Subagents, and the members of a council."""

import re

from sidecar.core.domain.events.base import Event
from sidecar.core.domain.events.registry import Payload, stored, upcaster
from sidecar.core.domain.values import (
    Agent,
    CommandRun,
    Conflict,
    EndStatus,
    FilePath,
    Identifier,
    RedactedMessage,
    RedactedText,
    Role,
    Stance,
    Usage,
    Verdict,
)


@stored
class ChildRequested(Event):
    """A front-end asks the running worker to start a child."""

    child_id: Identifier
    agent: Agent
    model: Identifier
    briefing: RedactedText


@stored
class ChildRefused(Event):
    child_id: Identifier
    reason: RedactedMessage


@stored
class ChildStarted(Event):
    child_id: Identifier
    role: Role
    agent: Identifier
    model: Identifier
    checks_for: Identifier | None = None  # The council member whose cross-check this is.


@stored
class ChildEnded(Event):
    """What the parent needs of a child, so that its own log is enough for its fold."""

    version = 2

    child_id: Identifier
    model: Identifier
    status: EndStatus
    reason: RedactedMessage | None = None
    usage: Usage = Usage()  # The child's and its descendants', over all their runs.
    files: tuple[FilePath, ...] = ()
    doubtful_files: tuple[FilePath, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    stance: Stance | None = None
    findings: tuple[RedactedText, ...] = ()
    recommendations: tuple[RedactedText, ...] = ()
    code_changes: tuple[RedactedText, ...] = ()
    open_questions: tuple[RedactedText, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    added: tuple[RedactedText, ...] = ()  # Those of its findings that came after its report.
    # The rest is from its log, not from its model.
    tool_calls: int = 0
    failed_tool_calls: int = 0
    last_command: CommandRun | None = None
    unconfirmed: tuple[RedactedText, ...] = ()
    caveats: tuple[RedactedText, ...] = ()  # Version 1 held sentences in place of the four fields above.


@upcaster(ChildEnded, from_version=1)
def _conflicts_as_data(payload: Payload) -> Payload:
    """Version 1 described each conflict in one of five sentences."""
    for conflict in payload["conflicts"]:
        sentence = conflict["what"]
        verb, when = sentence.split()[0], "read" if "refused" in sentence else "write"
        conflict["what"] = "changed_again_by_command" if "command ran" in sentence else f"{verb}_after_{when}"
        if child := re.search(r"its child (\w+)", sentence):
            conflict["child_id"] = child[1]
    return payload


@stored
class VerdictsGiven(Event):
    verdicts: tuple[Verdict, ...]
