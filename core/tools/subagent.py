"""The subagent tool."""

import asyncio
from typing import Protocol

from sidecar.core.agents.lookup import find_agent
from sidecar.core.agents.permissions import exceeds
from sidecar.core.domain.errors import Refused, ToolFailed, ToolRefused
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.values import Agent, ToolCall
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.base import Arguments, Output, Tool, tool
from sidecar.core.tools.results import log_result

DESCRIPTION = (
    "Hand a self-contained task to a subagent and get its report. agent: explore (read-only), general, or verify"
    " (runs anything, in a copy that is thrown away)."
    " Several calls in one reply run side by side."
)


class Subagent(Arguments):
    agent: str
    prompt: str


class Subagents(Protocol):
    async def run_subagent(self, child_id: str, agent: Agent, prompt: str) -> None:
        """Start it and wait for its end. If this is cancelled, it is aborted."""

    def fold_of(self, child_id: str) -> str | None: ...

    def is_complete(self, child_id: str) -> bool: ...


def subagent_tools(journal: Journal, approvals: Approvals, subagents: Subagents | None) -> list[Tool]:
    async def delegate(call: ToolCall, arguments: Subagent) -> Output:
        assert subagents  # Only a dry run has none, and it calls no tool.
        if not arguments.prompt.strip():
            raise ToolFailed("The prompt is empty. Say what the subagent should do.")
        agent, caller = find_agent(arguments.agent, approvals.guard.root), journal.run.agent
        if exceeds(agent, caller):
            raise ToolRefused(f"The {agent.name} agent has more rights than the {caller.name} agent. Use explore.")
        await approvals.permit(call.id, "subagent", agent.name)
        child_id = new_session_id()
        try:
            await subagents.run_subagent(child_id, agent.model_copy(update={"ceiling": caller}), arguments.prompt)
        except Refused as error:
            raise ToolRefused(str(error)) from error
        except asyncio.CancelledError:
            await log_result(journal, call, "interrupted", Output(subagents.fold_of(child_id) or "It never started."))
            raise
        return Output(subagents.fold_of(child_id) or "", failed=not subagents.is_complete(child_id))

    if journal.fork.role == "checker":
        return []
    return [tool("subagent", DESCRIPTION, Subagent, delegate, permission="subagent", parallel=True)]
