"""A live session in the test's own process, on a real store, for trying tools without a model."""

import asyncio
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from types import SimpleNamespace

from sidecar.core.agents.in_copy import with_copy
from sidecar.core.agents.permissions import built_in_agent
from sidecar.core.config.reading import read_config
from sidecar.core.domain import events as e
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.values import ToolCall
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.private_copy import provide_copy, release_copy
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.locks import holding
from sidecar.core.store.store import open_store

INSTRUCTIONS = b"Be brief."


def forked(project, agent="build", **fields):
    defaults = {
        "model": "openrouter/test/model",
        "agent": built_in_agent(agent) if isinstance(agent, str) else agent,
        "mode": "interactive" if agent == "chat" else "headless",
        "instructions": blob_id(INSTRUCTIONS),
        "briefing": "Check the cart",
        "project": str(project),
    }
    return e.Forked(**defaults | fields)


def tool_call(name, **arguments):
    return ToolCall(id=f"call_{secrets.token_hex(4)}", name=name, arguments=arguments)


@asynccontextmanager
async def running(project, agent="build", *, isolate=False, **fields):
    """The session ends `complete` on the way out."""
    store, session_id, redact = open_store(), secrets.token_hex(4), redactor_for(read_config(), project)
    with holding(session_id), ThreadPoolExecutor(1) as thread:
        with store.writing(session_id, "cli", redact) as writer:
            fork = with_copy(read_config().settings, forked(project, agent, **fields), session_id, isolate=isolate)
            writer.append(fork, blobs=[INSTRUCTIONS])
        journal = Journal(store, store.records(session_id), redact, thread)
        folder = WorkingFolder(session_id, fork)
        run = SimpleNamespace(
            journal=journal, folder=folder, approvals=Approvals(journal, folder), cleanup=AsyncExitStack()
        )
        follower = asyncio.create_task(run.journal.follow())
        try:
            async with run.cleanup:
                if fork.isolation:
                    await provide_copy(journal, folder, read_config().settings, run.cleanup)
                    await folder.ready()
                yield run
        finally:
            follower.cancel()
            release_copy(store, fork, session_id)
            await run.journal.write(lambda writer: writer.end("complete"))
