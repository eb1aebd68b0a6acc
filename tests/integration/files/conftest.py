import asyncio
from contextlib import AsyncExitStack

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain import events as e
from sidecar.core.runtime.tracking.observer import Observer
from sidecar.core.store.store import open_store
from sidecar.core.tools.toolbox import Toolbox, own_tools
from tests.support.run import running, tool_call


class Hand:
    """A session whose tools the test calls itself."""

    def __init__(self, loop, project, agent, fields):
        self._loop, self._stack = loop, AsyncExitStack()
        self.run = loop.run(self._stack.enter_async_context(running(project, agent, **fields)))
        journal, approvals, folder = self.run.journal, self.run.approvals, self.run.folder
        self.id, self._observer = journal.id, Observer(journal, folder)
        self._toolbox = Toolbox(
            journal, folder, own_tools(journal, approvals, folder, read_config, None, self.run.cleanup)
        )

    def __call__(self, name, expect="ok", **arguments):
        return self._loop.run(self.call(name, expect, **arguments))

    async def call(self, name, expect="ok", **arguments):
        call = tool_call(name, **arguments)
        await self._toolbox.run_calls([call], summing_up=False)
        self.result = next(r.event for r in reversed(self.run.journal.records) if isinstance(r.event, e.ToolFinished))
        assert expect in (None, self.result.outcome), self.result.output
        return self.result.output

    def end(self):
        """Returns the fold."""
        if self.run.journal.session.running:
            self._loop.run(self._observer.look())
            self._loop.run(self._stack.aclose())
        return open_store().fold(self.id)


@pytest.fixture
def loop():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture
def session(loop, project):
    hands = []

    def start(agent="build", **fields):
        hands.append(Hand(loop, project, agent, fields))
        return hands[-1]

    yield start
    for hand in hands:
        hand.end()
