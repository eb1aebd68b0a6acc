"""Making the engine that a session's model runs on, with all that it needs."""

from contextlib import AsyncExitStack

from sidecar.core.config.engine_programs import BUILTIN, has_own_tools
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.events import ModelReplied
from sidecar.core.engines.base import Engine
from sidecar.core.engines.builtin.engine import BuiltinEngine
from sidecar.core.engines.builtin.web_search import look_up
from sidecar.core.models.engine_routes import engine_for
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.live_reply import LiveWriter
from sidecar.core.tools.base import Tool
from sidecar.core.tools.subagent import Subagents
from sidecar.core.tools.toolbox import Toolbox, open_toolbox
from sidecar.core.tools.web_search import web_search_tools
lazy from sidecar.core.engines.assembly import outside_engine  # It takes 400 ms to load.
lazy from sidecar.core.review.fold_tool import review_tools  # It takes 5 ms to load.


async def open_engine(
    journal: Journal, folder: WorkingFolder, read_config: ReadConfig, subagents: Subagents, cleanup: AsyncExitStack
) -> Engine:
    return _EngineOfTheModel(journal, folder, read_config, subagents, cleanup)


class _EngineOfTheModel:
    """A switch of model can be a switch of engine, as from Codex to a model on a key. The toolbox stays."""

    def __init__(
        self,
        journal: Journal,
        folder: WorkingFolder,
        read_config: ReadConfig,
        subagents: Subagents,
        cleanup: AsyncExitStack,
    ) -> None:
        self._journal, self._folder, self._subagents, self._cleanup = journal, folder, subagents, cleanup
        self._approvals, self._read_config = Approvals(journal, folder), read_config
        self._live = LiveWriter(journal.id)
        cleanup.callback(self._live.close)
        self._toolbox: Toolbox | None = None
        self._engine: Engine | None = None
        self._engine_cleanup = AsyncExitStack()
        self._name = self._model = ""

    async def step(self, *, summing_up: bool) -> ModelReplied | None:
        while (model := self._journal.session.model) != self._model:
            name = engine_for(self._read_config().settings, model, self._journal.fork.engine)
            if name != self._name:
                self._name = self._model = ""
                await self._engine_cleanup.aclose()
                self._engine, self._name = await self._open(name), name
            self._model = model
        assert self._engine
        reply = await self._engine.step(summing_up=summing_up)
        await self._folder.ready()  # What the reply refers to is looked for there.
        return reply

    async def _open(self, name: str) -> Engine:
        journal = self._journal
        toolbox = None if has_own_tools(self._read_config().settings, name) else await self._open_toolbox()
        cleanup = self._engine_cleanup = await self._cleanup.enter_async_context(AsyncExitStack())
        if toolbox and name == BUILTIN:
            engine = BuiltinEngine(journal, self._read_config, self._live, cleanup, toolbox)
            for tool in web_search_tools(
                self._approvals,
                lambda: engine.connection.route if engine.connection else None,
                lambda query: look_up(engine.connection, query),
            ):
                toolbox.add(tool)
            return engine

        return await outside_engine(
            name, journal, self._approvals, self._folder, self._read_config, self._live, toolbox, cleanup
        )

    async def _open_toolbox(self) -> Toolbox:
        if self._toolbox is None:
            more = _review_tools(self._journal, self._read_config, self._cleanup)
            self._toolbox = await open_toolbox(
                self._journal, self._approvals, self._folder, self._read_config, self._subagents, self._cleanup, more
            )
        return self._toolbox


def _review_tools(journal: Journal, read_config: ReadConfig, cleanup: AsyncExitStack) -> list[Tool]:
    if not journal.fork.is_review:
        return []
    return review_tools(journal, read_config, cleanup)
