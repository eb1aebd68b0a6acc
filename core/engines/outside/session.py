"""What each protocol must provide, so that one engine can follow them all."""

import asyncio
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Protocol, get_args

from sidecar.core.config.json_files import Document
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.messages import Content
from sidecar.core.domain.json_arguments import is_shallow
from sidecar.core.domain.values import Thinking, ToolCall, Usage
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside import prompts
from sidecar.core.engines.outside.calls import EngineCall, new_call_id
from sidecar.core.engines.outside.news import News, Question, ToolAnswer, ToolRequest, TurnEnded
from sidecar.core.engines.outside.process import EngineProcess
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal
from sidecar.core.system.files import remove_tree
from sidecar.core.system.paths import make_private, session_dir
from sidecar.core.tools.toolbox import Toolbox

SERVER = "sidecar"  # The name under which an engine knows our tools.


class Meter(Protocol):
    def add(self, text: str) -> None:
        """The engine's context grew by this."""

    def so_far(self, said: str) -> Usage:
        """For a reply in the middle of a turn."""

    def settle(self, reported: Document, said: str) -> Usage:
        """For a turn's last reply."""


class OutsideSession(ABC):
    meter: Meter
    has_system_prompt = False  # Otherwise the instructions lead the first message.
    asks_before_writing = False  # With its own tools.

    def __init__(
        self, name: str, journal: Journal, read_config: ReadConfig, route: Route, toolbox: Toolbox | None, workdir: Path
    ) -> None:
        """With no toolbox, the engine uses its own tools, in `workdir`."""
        self.journal, self.route, self.toolbox, self._workdir = journal, route, toolbox, workdir
        self.read_config = read_config
        self.process = EngineProcess(name, self._receive)
        self.news: asyncio.Queue[News] = asyncio.Queue()
        self.id = ""
        self.answered_by = ""  # In this turn, if the engine says that it used another model after all.
        self.in_turn = False
        self._calls: dict[str, EngineCall] = {}

    @abstractmethod
    async def open(self, earlier: str | None) -> bool:
        """Start the program and a session in it. Returns whether the earlier session was loaded."""

    @abstractmethod
    async def use(self, route: Route, thinking: str) -> str:
        """Returns the name of the model that will answer, which tells what a `default` stands for."""

    @abstractmethod
    async def cancel_turn(self) -> None: ...

    @abstractmethod
    async def _run_turn(self, content: Content) -> TurnEnded: ...

    @abstractmethod
    async def _receive(self, method: str, params: Any, is_notification: bool) -> Any: ...

    def can_switch_to(self, route: Route) -> bool:
        """Without being started again."""
        return True

    async def steer(self, content: Content) -> bool:
        """Add a message to the turn under way, if the protocol can."""
        return False

    @property
    def folder(self) -> Path:
        """Where the program runs. With our tools it is empty, so that the engine sends no project file by itself."""
        return make_private(session_dir(self.journal.id) / "engine") if self.toolbox else self._workdir

    @property
    def instructions(self) -> str:
        return prompts.instructions(self.journal, own_tools_in=None if self.toolbox else self._workdir)

    def stand_in_home(self) -> Path:
        """An empty folder that lasts as long as the program, to show it only a part of the user's own files."""
        home = session_dir(self.journal.id) / "engine-home"
        remove_tree(home)  # A killed worker leaves it behind.
        self.process.cleanup.callback(remove_tree, home)
        return make_private(home)

    def prompt(self, content: Content) -> None:
        """The turn's news, and then its end, come through `news`."""

        async def turn() -> None:
            try:
                ended = await self._run_turn(content)
            except EngineFailed as error:
                ended = TurnEnded(failure=error)
            self.in_turn = False
            self.news.put_nowait(ended)

        self.in_turn, self.answered_by, self._calls = True, "", {}
        self.process.run_alongside(turn())

    async def call_our_tool(self, name: str, arguments: Any) -> ToolAnswer:
        if not self.in_turn:
            return ToolAnswer(["No turn is under way."], failed=True)
        is_object = isinstance(arguments, dict) and is_shallow(arguments)
        call = ToolCall(
            id=new_call_id(),
            name=name,
            arguments=arguments if is_object else {},
            unparsed=None if is_object else str(arguments),
        )
        self.news.put_nowait(request := ToolRequest(call))
        return await request.answer

    def own_call(self, their_id: str, title: str) -> EngineCall:
        """Its id in the log is ours, since an engine may number its calls afresh in each turn."""
        return self._calls.setdefault(their_id, EngineCall(new_call_id(), title))

    async def ask_leave(self, call: EngineCall, asked: EngineCall) -> bool | None:
        if not self.in_turn:
            return None
        self.news.put_nowait(question := Question(call, asked))
        return await question.answer


def nearest_levels(thinking: str) -> list[str]:
    levels = get_args(Thinking)
    return sorted(levels, key=lambda level: abs(levels.index(level) - levels.index(thinking)))
