"""A thread in Codex's app server. Our tools are its "dynamic tools", so their calls come over the same pipe."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from acp import RequestError

from sidecar.core.config.engine_programs import CODEX, known_command
from sidecar.core.config.json_files import Document, table_in
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.messages import Content, Media
from sidecar.core.domain.options import MAX_COST
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.codex import home, settings
from sidecar.core.engines.codex.failures import failure_from
from sidecar.core.engines.codex.meter import CodexMeter
from sidecar.core.engines.codex.own_calls import TITLES, call_fields
from sidecar.core.engines.outside.news import Chunk, TurnEnded
from sidecar.core.engines.outside.process import Declined, users_environment
from sidecar.core.engines.outside.prompts import for_engine, in_base64
from sidecar.core.engines.outside.session import OutsideSession, nearest_levels
from sidecar.core.hosts.codex.login import CLIENT, LOGIN_QUESTION, UPDATE, CodexLogin, login_from
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.toolbox import Toolbox

_CAPABILITIES = {"experimentalApi": True, "optOutNotificationMethods": ["rawResponseItem/completed"]}
# Or it might move a renewed login to the keyring, under the name of the stand-in home.
_LOGIN_IN_FILE = ("-c", "cli_auth_credentials_store=file")
_CHUNKS: dict[str, Literal["text", "reasoning"]] = {
    "item/agentMessage/delta": "text",
    "item/reasoning/summaryTextDelta": "reasoning",
}
_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")
_SWITCHED_OFF = ("commandExecution", "mcpToolCall", "collabAgentToolCall", "webSearch", "imageView")


class CodexSession(OutsideSession):
    meter: CodexMeter
    has_system_prompt = True

    def __init__(
        self, journal: Journal, read_config: ReadConfig, route: Route, toolbox: Toolbox | None, workdir: Path
    ) -> None:
        super().__init__(CODEX, journal, read_config, route, toolbox, workdir)
        self.meter = CodexMeter(read_config, lambda: self.route)
        self._own_model = ""
        self._levels: dict[str, list[str]] = {}  # Of thinking, by model.
        self._effort: str | None = None
        self._turn_id: asyncio.Future[str] = asyncio.Future()
        self._ended: asyncio.Future[TurnEnded] = asyncio.Future()
        self._last_item = ""  # The one whose text came last, since the latest call.

    async def open(self, earlier: str | None) -> bool:
        request, folder = self.process.request, str(self.folder)
        await self._require_login(await self._start())
        theirs = table_in(await request("config/read", {"cwd": folder}), "config")
        models = (await request("model/list", {"includeHidden": True})).get("data", [])
        self._levels = {
            m["model"]: [each["reasoningEffort"] for each in m["supportedReasoningEfforts"]] for m in models
        }
        if self.toolbox:
            skills = await request("skills/list", {"cwds": [folder]})
            chosen = settings.with_our_tools(self.instructions, self.toolbox, theirs, skills)
        else:
            chosen = settings.with_own_tools(self.journal, self.instructions, theirs)
        # Our log is the only record, so that deleting the session deletes it all.
        chosen |= {"cwd": folder, "ephemeral": True, "experimentalRawEvents": True}
        started = await request("thread/start", chosen)
        self.id, self._own_model = started["thread"]["id"], started["model"]
        return False

    async def _start(self) -> CodexLogin:
        command, environment = known_command(CODEX), users_environment()
        if self.toolbox and home.global_instructions():
            if home.link_all_but_instructions(stand_in := self.stand_in_home()):
                login = await self._launch([*command, *_LOGIN_IN_FILE], environment | {"CODEX_HOME": str(stand_in)})
                if login.ready:
                    with suppress(Declined):
                        await self.process.request("config/read", {"cwd": str(self.folder)})
                        return login
                # A login in the keyring, or a file that the settings name by `../`, is found only from the real home.
                await self.process.close()
            await home.check_what_is_sent(self.journal)
        return await self._launch(command, environment)

    async def _launch(self, command: list[str], environment: dict[str, str]) -> CodexLogin:
        await self.process.start(command, self.folder, environment)
        try:
            hello = await self.process.request("initialize", {"clientInfo": CLIENT, "capabilities": _CAPABILITIES})
            await self.process.notify("initialized", {})
            return login_from(hello, await self.process.request(*LOGIN_QUESTION))
        except EngineFailed as error:
            raise EngineFailed(f"{error} If its settings are sound, it may be too old. {UPDATE}") from error

    async def _require_login(self, login: CodexLogin) -> None:
        if not login.ready:
            raise EngineFailed(login.detail)
        self.meter.on_plan = login.on_plan
        if login.on_plan and self.journal.session.max_cost != MAX_COST and not self.journal.session.automatic:
            await self.journal.notice(
                "The cost cap does not limit the use of a plan. The time limit does.", in_fold=True
            )

    async def use(self, route: Route, thinking: str) -> str:
        self.route = replace(route, model_id=self._own_model) if route.is_engines_choice else route
        offered = self._levels.get(self.route.model_id, [])
        self._effort = next((level for level in nearest_levels(thinking) if level in offered), None)
        return self.route.name

    async def steer(self, content: Content) -> bool:
        with suppress(Declined):
            turn = {"threadId": self.id, "expectedTurnId": self._turn_id.result()}
            await self.process.request("turn/steer", turn | {"input": _input(content)})
            return True
        return False

    def prompt(self, content: Content) -> None:
        self._turn_id, self._ended, self._last_item = asyncio.Future(), asyncio.Future(), ""
        super().prompt(content)

    async def cancel_turn(self) -> None:
        if self.in_turn:
            with suppress(EngineFailed):
                turn_id = await self.process.while_alive(asyncio.shield(self._turn_id))
                await self.process.request("turn/interrupt", {"threadId": self.id, "turnId": turn_id})

    async def _run_turn(self, content: Content) -> TurnEnded:
        turn = {"threadId": self.id, "model": self.route.model_id, "effort": self._effort, "summary": "auto"}
        await self.process.request("turn/start", turn | {"input": _input(content)})
        return await self.process.while_alive(self._ended)

    async def _receive(self, method: str, params: Any, is_notification: bool) -> Document | None:
        if is_notification:
            self._hear(method, table_in(params))
            return None
        if method == "item/tool/call":
            self._last_item = ""
            answer = await self.call_our_tool(params["tool"], params["arguments"])
            return {"contentItems": _output(answer.content), "success": not answer.failed}
        if method not in _APPROVALS:
            raise RequestError.method_not_found(method)
        call = self.own_call(params["itemId"], "tool")
        allowed = not self.toolbox and await self.ask_leave(call, call)
        # After `cancel` the turn ends, so that the model can be told why.
        return {"decision": "accept" if allowed else "cancel"}

    def _hear(self, method: str, params: Document) -> None:
        if method in _CHUNKS:
            gap = "\n\n" if _CHUNKS[method] == "text" and self._last_item not in ("", params["itemId"]) else ""
            self._last_item = params["itemId"] if _CHUNKS[method] == "text" else self._last_item
            self.news.put_nowait(Chunk(_CHUNKS[method], gap + params["delta"]))
        elif method == "turn/started":
            self._turn_id.set_result(params["turn"]["id"])
        elif method == "turn/completed":
            self._end(_ending(params["turn"]))
        elif method == "model/rerouted":
            self.answered_by = params["toModel"]
        elif method == "rawResponse/completed":
            self.meter.count_request(table_in(params, "usage"))
        elif method == "thread/tokenUsage/updated":
            self.meter.count_total(table_in(params, "tokenUsage", "total"))
        elif method in ("item/started", "item/completed"):
            self._follow_item(params["item"])

    def _follow_item(self, item: Document) -> None:
        if self.toolbox and item["type"] in _SWITCHED_OFF:
            words = f"Codex used a tool of its own ({item['type']}), though Sidecar switched those off."
            self._end(TurnEnded(failure=EngineFailed(f"{words} Update Sidecar, or choose another model.")))
        elif item["type"] == "agentMessage" and item.get("delivery") == "async" and item["id"] != self._last_item:
            # What the model says through Codex's message tool comes whole, and not in pieces.
            self._hear("item/agentMessage/delta", {"itemId": item["id"], "delta": item["text"]})
        elif not self.toolbox and item["type"] in TITLES:
            call = self.own_call(item["id"], TITLES[item["type"]])
            call.update(call_fields(item))
            self.news.put_nowait(call)

    def _end(self, ended: TurnEnded) -> None:
        if not self._ended.done():
            self._ended.set_result(ended)


def _ending(turn: Document) -> TurnEnded:
    if turn["status"] == "failed":
        return TurnEnded(failure=failure_from(table_in(turn, "error")))
    return TurnEnded("stop" if turn["status"] == "completed" else "interrupted")


def _input(content: Content) -> list[Document]:
    return [
        {"type": "text", "text": f"{piece}\n\n"} if isinstance(piece, str) else {"type": "image", "url": _url(piece)}
        for piece in for_engine(content, images=True)
    ]


def _output(content: Content) -> list[Document]:
    return [
        {"type": "inputText", "text": piece}
        if isinstance(piece, str)
        else {"type": "inputImage", "imageUrl": _url(piece)}
        for piece in for_engine(content, images=True)
    ]


def _url(image: Media) -> str:
    return f"data:{image.media_type};base64,{in_base64(image)}"
