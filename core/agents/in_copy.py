"""Which sessions work in a copy."""

from pathlib import Path

from sidecar.core.agents.permissions import VERIFY, built_in_agent, offers
from sidecar.core.config.engine_programs import has_own_tools
from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.events import Forked
from sidecar.core.domain.values import Agent
from sidecar.core.domain.wording import Command, Message, Option
from sidecar.core.workspace.copy.contents import refuse_if_too_large
from sidecar.core.workspace.copy.copy import Copy, planned_copy
from sidecar.core.workspace.sandbox.confinement import obstacle


def with_copy(
    settings: Settings, fork: Forked, session_id: str, *, isolate: bool = False, source: Copy | None = None
) -> Forked:
    """With the copy that its agent or `isolate` calls for: one of `source`, or else of the project."""
    is_verify = fork.agent.name == VERIFY
    if fork.role == "council" or not (is_verify or isolate or (fork.agent.isolated and fork.role == "sidecar")):
        return fork
    if is_verify and why_verify_only_reads(settings, fork):  # So that it is not offered tools that would only refuse.
        reading = built_in_agent("plan").model_copy(update={"ceiling": fork.agent.ceiling})
        fork = fork.model_copy(update={"agent": fork.agent.model_copy(update={"ceiling": reading})})
    if not is_verify and fork.role == "sidecar":
        refuse_if_too_large(Path(fork.project), sandbox=fork.sandbox)
    isolation = planned_copy(Path(fork.project), session_id, throwaway=is_verify, source=source)
    return fork.model_copy(update={"isolation": isolation})


def copy_notices(settings: Settings, fork: Forked) -> list[str]:
    if not fork.is_throwaway:
        return ["Working on a private copy of the project."] if fork.isolation else []
    why = why_verify_only_reads(settings, fork)
    return [Message("The verify agent will only read. ", why) if why else "Working on a copy that will be thrown away."]


def require_same_place(fork: Forked, agent: Agent, session_id: str) -> None:
    """A session cannot move into a throwaway copy, nor out of one."""
    writes = offers(agent, "edit") or offers(agent, "bash")
    moves = (agent.name == VERIFY) != fork.is_throwaway or (agent.isolated and not fork.isolation)
    if writes and fork.role != "council" and agent != fork.agent and moves:
        lacks = "has no copy to throw away" if agent.name == VERIFY else "has no copy of its own"
        where = "worked in a copy that is thrown away" if fork.is_throwaway else lacks
        raise Refused(
            f"Session {session_id} {where}, so it cannot go on as {agent.name}. Use ",
            Command("continue", session_id),
            " with ",
            Option("agent", agent.name),
            ".",
        )


def why_verify_only_reads(settings: Settings, fork: Forked) -> str | None:
    why = f"the tools of {fork.engine} run outside it" if has_own_tools(settings, fork.engine) else obstacle()
    if not (fork.sandbox and why):
        return None
    return Message(f"There is no sandbox: {why}. With ", Option("no_sandbox"), " it runs commands all the same.")
