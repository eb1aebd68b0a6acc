"""Offering servers' tools: a few directly, the rest by look-up, so that the prompt neither swells nor changes."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Json, WithJsonSchema

from sidecar.core.agents.permissions import offers
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.text import counted, one_line
from sidecar.core.domain.values import ToolCall
from sidecar.core.hosts.claude.inherited_servers import Server
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import cancel
from sidecar.core.tools.base import Arguments, Output, Tool, tool
from sidecar.core.tools.mcp_client.connection import ServerConnection
from sidecar.core.tools.mcp_client.notices import UnmatchedRules, skipped_line, withheld_line
from sidecar.core.tools.mcp_client.pool import shared_pool
from sidecar.core.tools.mcp_client.remote import RemoteTool
from sidecar.core.tools.mcp_client.secrets import redactor_of, withheld_variables

MOST_DIRECT_TOOLS = 20
MOST_DIRECT_CHARS = 16_000
FOUND_IN_FULL = 5
FOUND_BY_NAME = 300
LOOK_UP_SECONDS = 15  # How long a look-up waits for servers that are still connecting.


class Find(Arguments):
    query: str = ""


class CallByName(Arguments):
    name: str
    # Text, since some providers leave empty an object whose properties they were not told.
    arguments: Annotated[
        Json[dict[str, Any]],
        BeforeValidator(lambda value: value or "{}" if isinstance(value, str) else json.dumps(value)),
        WithJsonSchema({"type": "string", "description": "A JSON object."}),
    ] = {}  # noqa: RUF012  Pydantic copies it.


async def offer_tools(
    journal: Journal,
    approvals: Approvals,
    config: Config,
    files_ready: Callable[[], Awaitable[None]],
    cleanup: AsyncExitStack,
    servers: Sequence[Server],
    deadline: float,
) -> list[Tool]:
    folder, withheld = Path(journal.fork.servers_folder), withheld_variables(config)
    pool = await cleanup.enter_async_context(shared_pool(servers, folder, withheld, deadline, files_ready))
    unmatched_rules = UnmatchedRules(journal, (server.name for server in servers))
    await unmatched_rules.report()
    offer = Offer(journal, approvals, pool.connections, unmatched_rules)
    cleanup.push_async_callback(offer.sum_up)
    cleanup.push_async_callback(cancel, offer.arrivals.values())
    await asyncio.wait(offer.arrivals.values(), timeout=max(0.01, pool.deadline - time.monotonic()))
    return offer.tools()


class Offer:
    def __init__(
        self,
        journal: Journal,
        approvals: Approvals,
        connections: Sequence[ServerConnection],
        unmatched_rules: UnmatchedRules,
    ) -> None:
        self._journal, self._approvals, self._unmatched_rules = journal, approvals, unmatched_rules
        self._hide = redactor_of(connection.server for connection in connections)
        self._tools: dict[str, list[RemoteTool]] = {}  # By server, once it has connected or failed.
        self._problems: dict[str, str] = {}  # By server.
        self.arrivals = {each.server.name: asyncio.create_task(self._welcome(each)) for each in connections}

    def tools(self) -> list[Tool]:
        """A server's tools are offered all or none, the smallest server first."""
        direct: list[RemoteTool] = []
        deferred = self._connecting()
        usable = {server: [each for each in tools if not each.refusal] for server, tools in self._tools.items()}
        for server in sorted(usable, key=lambda server: (len(usable[server]), server)):
            more = direct + usable[server]
            if len(more) <= MOST_DIRECT_TOOLS and sum(len(each.as_text()) for each in more) <= MOST_DIRECT_CHARS:
                direct = more
            else:
                deferred.append(server)
        # The toolbox does not offer what the agent may never use, but knows it, to refuse it by name.
        agent = self._journal.run.agent
        barred = (each for tools in self._tools.values() for each in tools if not offers(agent, each.permission))
        tools = [each.as_tool() for each in (*direct, *barred)]
        if deferred:
            finding = (
                f"Look up tools of the user's MCP servers ({one_line(', '.join(sorted(deferred)), 600)}) by keywords."
            )
            tools += [
                tool("mcp_find", finding, Find, self._find, permission=None, parallel=True),
                tool("mcp_call", "Call a tool that mcp_find has shown.", CallByName, self._call, permission=None),
            ]
        return tools

    async def sum_up(self) -> None:
        """For the fold: two lines at most, however many servers there are. The log has each one's own notice."""
        if skipped := sorted(self._problems):
            words = self._skipped(skipped[0]) if len(skipped) == 1 else skipped_line(skipped, self._journal.id)
            await self._journal.notice(words, in_fold=True)
        if withheld := [server for server, tools in self._tools.items() if any(each.untrusted for each in tools)]:
            await self._journal.notice(withheld_line(withheld), in_fold=True)

    def _skipped(self, server: str) -> str:
        return f"MCP server {server} was skipped: {self._problems[server]}."

    async def _welcome(self, connection: ServerConnection) -> None:
        await connection.settled.wait()
        server = connection.server.name
        tools = [
            RemoteTool(self._journal, self._approvals, connection, listed, self._hide) for listed in connection.tools
        ]
        self._tools[server] = tools
        if connection.problem:
            self._problems[server] = one_line(self._hide(connection.problem), 300)
            await self._journal.notice(self._skipped(server))
            return
        await self._unmatched_rules.report({server: [listed.name for listed in connection.tools]})
        if withheld := sum(each.untrusted for each in tools):
            await self._journal.notice(
                f"MCP server {server}: {counted(withheld, 'tool')} that may write will not be used headless. "
                'To allow that, list the server under "trustedMcpServers" in config.json.'
            )

    def _connecting(self) -> list[str]:
        return [server for server in self.arrivals if server not in self._tools]

    async def _known(self, wanted: str) -> list[RemoteTool]:
        """All tools, after a wait for the servers that `wanted` names, or else for every server."""
        named = [arrival for server, arrival in self.arrivals.items() if server.lower() in wanted.lower()]
        await asyncio.wait(named or self.arrivals.values(), timeout=LOOK_UP_SECONDS)
        return [each for server in sorted(self._tools) for each in self._tools[server]]

    async def _find(self, _: ToolCall, find: Find) -> str:
        words = set(re.findall(r"[^\W_]+", find.query.lower()[:500]))

        def score(each: RemoteTool) -> int:
            description = each.description.lower()
            exact = find.query.strip() == each.name
            return 1000 * exact + sum(3 * (word in each.words) + (word in description) for word in words)

        usable = sorted((each for each in await self._known(find.query) if not each.refusal), key=score, reverse=True)
        best = [each for each in usable[:FOUND_IN_FULL] if score(each)]
        rest = [each.name for each in usable[len(best) :]]
        lines = [each.as_text() for each in best] or ["No tool matches."]
        if rest:
            shown = ", ".join(rest[: 20 if best else FOUND_BY_NAME])
            lines.append(f"{counted(len(rest), 'other tool')}, the nearest first (look one up by name): {shown}")
        lines += (f"{server} is still connecting." for server in self._connecting())
        return "\n\n".join([*lines, *map(self._skipped, self._problems)])

    async def _call(self, call: ToolCall, wanted: CallByName) -> Output:
        found = next((each for each in await self._known(wanted.name) if each.name == wanted.name), None)
        if found is None:
            raise ToolFailed(f"There is no tool {wanted.name}. Use mcp_find, and give the name as it shows it.")
        return await found.call(call.id, wanted.arguments)
