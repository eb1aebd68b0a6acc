"""An ACP agent that Sidecar knows how to set up, so that it can be given our tools in place of its own."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from acp.schema import HttpMcpServer

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.engines.acp.inherited_servers import McpServer
from sidecar.core.engines.acp.session import AcpSession
from sidecar.core.engines.acp.tool_server import serving
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside.news import ToolAnswer
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import make_private, session_dir
from sidecar.core.tools.toolbox import Toolbox

TOOLS_SECONDS = 30
ANNOUNCEMENT_SECONDS = 3


class KnownAgentSession(AcpSession):
    def __init__(
        self, journal: Journal, read_config: ReadConfig, route: Route, toolbox: Toolbox | None, workdir: Path
    ) -> None:
        super().__init__(journal, read_config, route, toolbox, workdir)
        self.has_system_prompt = toolbox is not None
        self._asked_for_tools = asyncio.Event()

    async def open(self, earlier: str | None) -> bool:
        loaded = await super().open(earlier)
        if self.toolbox:
            try:
                await asyncio.wait_for(self._asked_for_tools.wait(), TOOLS_SECONDS)
            except TimeoutError:
                raise EngineFailed(
                    f"The {self.process.name} engine did not take Sidecar's tools. Update it, and check that its"
                    " settings allow MCP servers."
                ) from None
        return loaded

    def can_switch_to(self, route: Route) -> bool:
        """It learns of a model's address and key only as it starts."""
        return route == self.route

    async def call_our_tool(self, name: str, arguments: Any) -> ToolAnswer:
        """A call comes over MCP, and can overtake the words before it. Its announcement over ACP follows them."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._announced_calls.acquire(), ANNOUNCEMENT_SECONDS)
        return await super().call_our_tool(name, arguments)

    async def _servers(self) -> list[McpServer]:
        return [await self._serve_tools()] if self.toolbox else await super()._servers()

    async def _serve_tools(self) -> HttpMcpServer:
        assert self.toolbox
        tools = self.toolbox.offered
        self.meter.add(json.dumps([(tool.description, tool.schema) for tool in tools]))
        return await self.process.cleanup.enter_async_context(serving(tools, self.call_our_tool, self._asked_for_tools))

    def _instructions_file(self) -> Path:
        """It lasts as long as the engine's process."""
        file = make_private(session_dir(self.journal.id)) / "instructions.md"
        write_atomically(file, self.instructions.encode(), 0o600)
        self.process.cleanup.callback(file.unlink, missing_ok=True)
        return file
