"""OpenCode as an engine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sidecar.core.config.json_files import Document
from sidecar.core.domain.wording import Command, Message
from sidecar.core.engines.acp.known_agent import KnownAgentSession
from sidecar.core.engines.acp.opencode_config import agent_name, opencode_environment
from sidecar.core.engines.acp.session import with_our_key
from sidecar.core.engines.base import EngineFailed
from sidecar.core.models.routes import Route


class OpenCodeSession(KnownAgentSession):
    asks_before_writing = True
    reports_whole_turns = False

    @asynccontextmanager
    async def _environment(self) -> AsyncIterator[dict[str, str]]:
        prompt = self._instructions_file() if self.toolbox else None
        with opencode_environment(
            self.read_config(), self.journal, self.route, with_our_key(self.route), self.folder, prompt
        ) as prepared:
            yield prepared

    async def _choose_mode(self, modes: Document) -> None:
        if not await self._set("mode", agent_name(self.journal)):
            raise EngineFailed(
                "OpenCode did not take Sidecar's rules. Run `opencode upgrade`, and unset OPENCODE_PURE if it is set."
            )

    def _cannot_use(self, route: Route) -> str:
        cause = f"OpenCode cannot use {route.name}. "
        return Message(cause, self._how_to_log_in(), " `opencode models` lists what it can use.")

    def _how_to_log_in(self) -> str:
        return Message("Run `opencode auth login`, or ", Command("setup"), " to save a key.")
