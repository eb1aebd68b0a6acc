"""A set of connections, shared by the sessions of one worker that have the same servers in the same folder."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from sidecar.core.hosts.claude.inherited_servers import Server
from sidecar.core.system.reaper import Reaper
from sidecar.core.tools.mcp_client.connection import Ready, ServerConnection

CLOSE_SECONDS = 0.4

_pools: dict[str, Pool] = {}


class Pool:
    def __init__(
        self, servers: Sequence[Server], folder: Path, withheld: set[str], deadline: float, ready: Ready
    ) -> None:
        self.deadline = deadline  # A slow server holds up only the sessions that start with it.
        self.users = 0
        self._reaper = Reaper() if any(server.entry["type"] == "stdio" for server in servers) else None
        environment = {name: value for name, value in os.environ.items() if name not in withheld}
        environment |= {"CLAUDE_PROJECT_DIR": str(folder), **(self._reaper.mark if self._reaper else {})}
        self.connections = [ServerConnection(server, folder, environment, ready) for server in servers]

    async def close(self) -> None:
        for connection in self.connections:
            connection.close()
        closing = asyncio.create_task(asyncio.wait([each.task for each in self.connections], timeout=CLOSE_SECONDS))
        if self._reaper:
            await asyncio.to_thread(self._reaper.reap)
        await closing
        for connection in self.connections:
            connection.task.cancel()


@asynccontextmanager
async def shared_pool(
    servers: Sequence[Server], folder: Path, withheld: set[str], deadline: float, ready: Ready
) -> AsyncIterator[Pool]:
    key = repr((servers, folder))
    pool = _pools[key] = _pools.get(key) or Pool(servers, folder, withheld, deadline, ready)
    pool.users += 1
    try:
        yield pool
    finally:
        pool.users -= 1
        if not pool.users:
            await _pools.pop(key).close()
