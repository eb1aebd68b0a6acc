"""The tools of the user's own MCP servers. A session with no servers never loads the MCP library."""

import time
from contextlib import AsyncExitStack

from sidecar.core.agents.permissions import BUILT_IN_NAMES
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.hosts.claude.inherited_servers import Withheld, find_servers
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.tools.base import Tool
lazy from sidecar.core.tools.mcp_client.notices import UnmatchedRules  # It takes 7 ms to load.
lazy from sidecar.core.tools.mcp_client.offer import offer_tools  # It takes 260 ms to load.

PATIENCE_SECONDS = 1.8  # With the work around it, servers hold up the first request for two seconds at most.


async def mcp_tools(
    journal: Journal, approvals: Approvals, folder: WorkingFolder, config: Config, cleanup: AsyncExitStack
) -> list[Tool]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    servers, notices = find_servers(config.settings, journal.id, journal.fork)
    for notice in notices:
        await journal.notice(notice, in_fold=isinstance(notice, Withheld))
        if isinstance(notice, Withheld) and journal.run is journal.fork:
            await journal.log(e.MessageSent(text=notice, kind="note"))
    if not servers:
        if journal.run.agent.name not in BUILT_IN_NAMES:
            await UnmatchedRules(journal, ()).report()
        return []
    return await offer_tools(journal, approvals, config, folder.ready, cleanup, servers, deadline)
