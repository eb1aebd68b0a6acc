"""Telling the user of MCP servers that a session did without, and of an agent's rules that fit no tool."""

import re
from collections.abc import Collection, Iterable, Mapping

from sidecar.core.agents.agent_file import permissions_named
from sidecar.core.agents.permissions import BUILT_IN_NAMES, fits
from sidecar.core.domain.text import one_line
from sidecar.core.domain.wording import Aside, Command, Message
from sidecar.core.runtime.journal import Journal


def rule_name(server: str, tool: str) -> str:
    """An MCP tool, as OpenCode's rules name it."""
    return re.sub(r"[^\w-]", "_", f"{server}_{tool}")


class UnmatchedRules:
    """A misspelt rule would leave a right in place. Each is reported once no server is left that it might fit."""

    def __init__(self, journal: Journal, servers: Iterable[str]) -> None:
        self._journal = journal
        self._tools: dict[str, list[str] | None] = dict.fromkeys(servers)  # None until the server has listed them.
        self._patterns: list[str] = []
        if journal.run.agent.name not in BUILT_IN_NAMES:
            patterns = dict.fromkeys(rule.pattern for rule in journal.run.agent.rules if rule.permission == "mcp_write")
            self._patterns = [pattern for pattern in patterns if not permissions_named(pattern)]

    async def report(self, listed: Mapping[str, list[str]] | None = None) -> None:
        """`listed` adds the names of servers' tools."""
        self._tools.update(listed or {})
        idle = [pattern for pattern in self._patterns if not self._might_fit(pattern)]
        self._patterns = [pattern for pattern in self._patterns if pattern not in idle]
        for pattern in idle:
            await self._journal.notice(
                f"The {self._journal.run.agent.name} agent's rule `{pattern}` fits no tool"
                " that Sidecar knows of here. If it is misspelt, it has no effect.",
                in_fold=True,
            )

    def _might_fit(self, pattern: str) -> bool:
        start = re.split(r"[*?]", pattern)[0]
        for server, tools in self._tools.items():
            prefix = rule_name(server, "")
            if tools is None and (start.startswith(prefix) or (start != pattern and prefix.startswith(start))):
                return True
            if any(fits(pattern, rule_name(server, tool)) for tool in tools or ()):
                return True
        return False


MOST_NAMES = 5


def skipped_line(servers: Collection[str], session_id: str) -> str:
    hint = Aside(Message(" ", Command("replay", session_id), " says why."))
    return Message(f"MCP servers skipped: {_names(servers)}.", hint)


def withheld_line(servers: Collection[str]) -> str:
    return (
        f'MCP tools that may write were withheld ({_names(servers)}); "trustedMcpServers" in config.json allows them.'
    )


def _names(servers: Collection[str]) -> str:
    named = ", ".join(one_line(server, 40) for server in sorted(servers)[:MOST_NAMES])
    return named if len(servers) <= MOST_NAMES else f"{named} and {len(servers) - MOST_NAMES} more"
