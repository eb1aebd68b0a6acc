"""Holding a tool's call to the agent's permissions, and asking the user where those say so."""

from functools import cached_property
from pathlib import Path

from sidecar.core.agents.command_line import commands_in, plain_forms
from sidecar.core.agents.permissions import WRITING, Permission, decide, offers
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused, ToolRefused
from sidecar.core.domain.values import Agent
from sidecar.core.hosts.claude.permissions import Restriction
from sidecar.core.projections.pending_requests import scope_of
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.workspace.files.dependencies import dependency_folders
from sidecar.core.workspace.files.guard import Place


class Approvals:
    def __init__(self, journal: Journal, folder: WorkingFolder) -> None:
        self._journal, self._folder, self.guard = journal, folder, folder.guard

    @property
    def agent(self) -> Agent:
        return self._journal.run.agent

    @cached_property
    def _dependencies(self) -> list[Path]:
        return dependency_folders(self.guard.project)

    async def reach(self, call_id: str, path: str, *, writing: bool = False) -> Place:
        """Where a path leads, once it is allowed to go there."""
        try:
            place = self.guard.locate(path, writing=writing)
        except Refused as error:
            raise ToolRefused(str(error)) from error
        if place.inside or place.temporary:
            return place
        if writing or not any(map(place.path.is_relative_to, self._dependencies)):
            await self.permit(call_id, "outside", place.name)
        return place

    async def permit(
        self, call_id: str, permission: Permission, subject: str, diff: str = "", *, always_ask: bool = False
    ) -> None:
        """Return when the agent may do this, asking the user if its rules say so. Raise ToolRefused otherwise."""
        agent, pending = self.agent, self._journal.pending
        action = decide(agent, permission, subject)
        if self._folder.only_reads and permission in WRITING:
            raise ToolRefused(self._folder.only_reads)
        if action != "deny" and (restriction := self._claudes_restriction(permission, subject)):
            if restriction.action == "deny" or self._journal.run.mode == "headless":
                how = "forbids this" if restriction.action == "deny" else "asks first, and nobody can be asked headless"
                raise ToolRefused(f"Claude's rule {restriction.rule}, in permissions.{restriction.action}, {how}.")
            action = "ask"
        granted = action == "ask" and scope_of(permission, self._journal.redact(subject)) in pending.allowed
        if (action == "allow" or granted) and not always_ask:
            return
        if permission == "outside" and (action == "deny" or self._journal.run.mode == "headless"):
            way_on = " Scratch files go in $TMPDIR." if offers(agent, "edit") else ""
            raise ToolRefused(f"{subject} is outside the project, {self.guard.project}.{way_on}")
        if action == "deny":
            raise ToolRefused(f"The {agent.name} agent is not allowed this ({permission}: {subject}).")
        if self._journal.run.mode == "headless":
            raise ToolRefused(f"This needs approval ({permission}: {subject}), and nobody can be asked headless.")
        question = e.ApprovalAsked(call_id=call_id, permission=permission, subject=subject, diff=diff)
        (asked,) = await self._journal.log(question)
        await self._journal.until(lambda: asked.seq in pending.answers or pending.fold)
        answer = pending.answers.get(asked.seq)
        if answer is None:
            answer = e.ApprovalAnswered(question=asked.seq, decision="deny", reason="The session is folding.")
            await self._journal.log(answer)
        if answer.decision == "deny":
            raise ToolRefused("The user denied this." + (f" Reason: {answer.reason}" if answer.reason else ""))

    def _claudes_restriction(self, permission: Permission, subject: str) -> Restriction | None:
        """A denied file never gets this far."""
        rules = self.guard.permissions
        if permission in ("bash", "git"):
            return rules.on_commands([form for each in commands_in(subject) for form in (each, *plain_forms(each))])
        if permission == "fetch":
            return rules.on_address(subject)
        if permission == "websearch":
            return rules.on_search()
        if permission in ("read", "edit") and rules.asks(self.guard.in_project(subject), writing=permission == "edit"):
            return Restriction("ask", f"for {subject}")
        return None
