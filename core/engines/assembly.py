"""Putting an outside engine together: its protocol, and whose tools it uses."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from sidecar.core.agents.instructions import may_write
from sidecar.core.config.engine_programs import CODEX, GEMINI, OPENCODE, is_known
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside.engine import OutsideEngine
from sidecar.core.engines.outside.our_tools_turn import OurToolsTurn
from sidecar.core.engines.outside.own_tools_turn import OwnToolsTurn
from sidecar.core.engines.outside.session import OutsideSession
from sidecar.core.engines.outside.turn import Turn
from sidecar.core.models.routes import Route
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.trackers import tracker_for
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.live_reply import LiveWriter
from sidecar.core.tools.toolbox import Toolbox
lazy from sidecar.core.engines.acp.gemini import GeminiSession
lazy from sidecar.core.engines.acp.opencode import OpenCodeSession
lazy from sidecar.core.engines.acp.session import AcpSession
lazy from sidecar.core.engines.codex.session import CodexSession


async def outside_engine(
    name: str,
    journal: Journal,
    approvals: Approvals,
    folder: WorkingFolder,
    read_config: ReadConfig,
    live: LiveWriter,
    toolbox: Toolbox | None,
    cleanup: AsyncExitStack,
) -> OutsideEngine:
    """With no toolbox, it uses its own tools."""
    new_turn: Callable[[OutsideSession], Turn]
    if toolbox:
        new_turn = partial(OurToolsTurn, live=live, toolbox=toolbox)
    else:
        await _prepare_for_own_tools(name, journal)
        await folder.ready()  # It starts there.
        new_turn = partial(OwnToolsTurn, live=live, approvals=approvals, tracker=tracker_for(journal, folder, cleanup))
    session_class = _session_class(read_config().settings, name)
    engine = OutsideEngine(
        journal, read_config, lambda route: session_class(journal, read_config, route, toolbox, folder.path), new_turn
    )
    cleanup.push_async_callback(engine.close)
    return engine


async def _prepare_for_own_tools(name: str, journal: Journal) -> None:
    if journal.fork.is_throwaway and journal.fork.sandbox and may_write(journal.run.agent):
        raise EngineFailed(f"This session's commands must run in the sandbox, and those of {name} would not.")
    await journal.notice(f"{name} used its own tools, which run outside Sidecar's sandbox and redaction.", in_fold=True)


def _session_class(
    settings: Settings, name: str
) -> Callable[[Journal, ReadConfig, Route, Toolbox | None, Path], OutsideSession]:
    """Each is loaded only when it is used: the ACP agents' MCP server alone takes half a second."""
    if name.lower() == CODEX and is_known(settings, name):
        return CodexSession
    if name.lower() == GEMINI and is_known(settings, name):
        return GeminiSession
    if name.lower() == OPENCODE:
        return OpenCodeSession
    return AcpSession
