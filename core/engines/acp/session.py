"""A session in an agent that speaks ACP: opening or loading it with the right model, mode and servers.

What we send is built with the protocol's own types. What comes back is read leniently, since agents differ.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from acp import PROTOCOL_VERSION, RequestError, schema
from pydantic import BaseModel

from sidecar.core.agents.instructions import may_write
from sidecar.core.config.engine_programs import engine_command
from sidecar.core.config.json_files import Document, table_in
from sidecar.core.config.providers import ENGINES_CHOICE, PROVIDERS
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.messages import Content, Media
from sidecar.core.domain.wording import Message
from sidecar.core.engines.acp.inherited_servers import McpServer, servers_to_hand_on
from sidecar.core.engines.acp.meter import AcpMeter
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside.calls import EngineCall
from sidecar.core.engines.outside.news import Chunk, Finish, TurnEnded
from sidecar.core.engines.outside.process import ANSWER_SECONDS, Declined, users_environment
from sidecar.core.engines.outside.prompts import for_engine, in_base64
from sidecar.core.engines.outside.session import OutsideSession, nearest_levels
from sidecar.core.models.routes import Route, resolve_model
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.toolbox import Toolbox
from sidecar.core.version import VERSION

_LOGIN_REQUIRED = -32000
_READ_ONLY_MODES = ("read-only", "plan")
_CHUNKS: dict[str, Literal["text", "reasoning"]] = {"agent_message_chunk": "text", "agent_thought_chunk": "reasoning"}
_FINISHES: dict[object, Finish] = {
    "max_tokens": "length",
    "max_turn_requests": "length",
    "refusal": "filtered",
    "cancelled": "interrupted",
}


class AcpSession(OutsideSession):
    meter: AcpMeter
    reports_whole_turns = True  # In its count of tokens. Otherwise it reports a turn's last request.

    def __init__(
        self, journal: Journal, read_config: ReadConfig, route: Route, toolbox: Toolbox | None, workdir: Path
    ) -> None:
        super().__init__(journal.fork.engine, journal, read_config, route, toolbox, workdir)
        self.meter = AcpMeter(journal, read_config, lambda: self.route, reports_whole_turns=self.reports_whole_turns)
        self._announced_calls = asyncio.Semaphore(0)
        self._hello: Document = {}
        self._options: list[Document] = []
        self._models: Document = {}  # The older way to offer models, which Gemini CLI has.

    async def open(self, earlier: str | None) -> bool:
        async with self._environment() as environment:
            await self.process.start(self._command(), self.folder, environment)
            client = schema.Implementation(name="sidecar", version=VERSION)
            self._hello = await self._send(
                "initialize", schema.InitializeRequest(protocol_version=PROTOCOL_VERSION, client_info=client)
            )
            servers = [*await self._servers()]
            opened = await self._load(earlier, servers) if earlier else None
            loaded = opened is not None
            if opened is None:
                opened = await self._send(
                    "session/new", schema.NewSessionRequest(cwd=str(self.folder), mcp_servers=[*servers])
                )
        self.id = str(earlier if loaded else opened.get("sessionId"))
        self._options, self._models = opened.get("configOptions") or [], table_in(opened, "models")
        await self._choose_mode(table_in(opened, "modes"))
        return loaded

    async def use(self, route: Route, thinking: str) -> str:
        own = self._option("model").get("currentValue") or self._models.get("currentModelId")
        if route.is_engines_choice and await self._set("model", *_names_of(usual := self._default_route())):
            route = usual
        elif route.is_engines_choice:
            route = replace(route, model_id=re.sub(r"[^\w.:@/~-]+", "-", str(own))) if own else route
        elif not await self._choose_model(route):
            raise EngineFailed(self._cannot_use(route))
        self.route = route
        await self._set("thought_level", *nearest_levels(thinking))
        return route.name

    async def cancel_turn(self) -> None:
        await self.process.notify("session/cancel", _on_the_wire(schema.CancelNotification(session_id=self.id)))

    def _default_route(self) -> Route:
        return resolve_model(self.read_config(), None, need_key=False)

    def _command(self) -> list[str]:
        return engine_command(self.read_config().settings, self.process.name)

    @asynccontextmanager
    async def _environment(self) -> AsyncIterator[dict[str, str]]:
        """For as long as the engine takes to start."""
        yield with_our_key(self._default_route() if self.route.is_engines_choice else self.route)

    async def _servers(self) -> list[McpServer]:
        return await servers_to_hand_on(self.read_config(), self.journal, self.route, self._ability("mcpCapabilities"))

    async def _choose_mode(self, modes: Document) -> None:
        if not may_write(self.journal.run.agent) and not await self._set("mode", *_READ_ONLY_MODES):
            known = [mode.get("id") for mode in modes.get("availableModes") or ()]
            if mode := next((mode for mode in _READ_ONLY_MODES if mode in known), None):
                await self._send("session/set_mode", schema.SetSessionModeRequest(session_id=self.id, mode_id=mode))

    async def _choose_model(self, route: Route) -> bool:
        """An agent may take a model that it does not list, such as the full id of its `haiku`."""
        if await self._set("model", *_names_of(route)):
            return True
        name = _names_of(route)[-1]
        with suppress(Declined):
            if option := self._option("model"):
                await self._set_option(option, name)
                return str(self._option("model").get("currentValue")) in name
            if self._models:
                await self.process.request("session/set_model", {"sessionId": self.id, "modelId": name})
                return True
        return False

    def _cannot_use(self, route: Route) -> str:
        models = dict.fromkeys([ENGINES_CHOICE, *_values_of(self._option("model"))[:12]])
        listed = ", ".join(f"{self.process.name}/{model}" for model in models)
        return f"The {self.process.name} engine does not take {route.name}. It takes {listed}."

    def _how_to_log_in(self) -> str:
        ways = "; ".join(
            str(each.get("description") or each.get("name")) for each in self._hello.get("authMethods", ())
        )
        return f"Log in with the engine's own command{f' (it offers: {ways})' if ways else ''}, and start again."

    async def _send(self, method: str, message: BaseModel, seconds: float | None = ANSWER_SECONDS) -> Document:
        try:
            return await self.process.request(method, _on_the_wire(message), seconds)
        except Declined as error:
            if error.code == _LOGIN_REQUIRED:
                raise EngineFailed(Message(f"{error} ", self._how_to_log_in())) from error
            raise

    def _ability(self, name: str) -> Document:
        return table_in(self._hello, "agentCapabilities", name)

    async def _load(self, earlier: str, servers: list[McpServer]) -> Document | None:
        place = {"session_id": earlier, "cwd": str(self.folder), "mcp_servers": servers}
        with suppress(Declined):
            if self._ability("sessionCapabilities").get("resume") is not None:
                return await self._send("session/resume", schema.ResumeSessionRequest.model_validate(place))
            if table_in(self._hello, "agentCapabilities").get("loadSession"):
                return await self._send("session/load", schema.LoadSessionRequest.model_validate(place))
        return None

    def _option(self, category: str) -> Document:
        return next((each for each in self._options if category in (each.get("category"), each.get("id"))), {})

    async def _set(self, category: str, *wanted: str) -> bool:
        """Set an option to the first of these values that the engine offers."""
        option = self._option(category)
        value = next((value for value in wanted if value in _values_of(option)), None)
        if value and value != option.get("currentValue"):
            await self._set_option(option, value)
        return value is not None

    async def _set_option(self, option: Document, value: str) -> None:
        change = schema.SetSessionConfigOptionSelectRequest(session_id=self.id, config_id=option["id"], value=value)
        self._options = (await self._send("session/set_config_option", change)).get("configOptions") or self._options

    async def _run_turn(self, content: Content) -> TurnEnded:
        self._announced_calls = asyncio.Semaphore(0)
        pieces = for_engine(content, images=bool(self._ability("promptCapabilities").get("image")))
        prompt = schema.PromptRequest(session_id=self.id, prompt=[*map(_block, pieces)])
        result = await self._send("session/prompt", prompt, None)
        # Gemini CLI lets a newer model stand in for an older, and says so only here.
        for used in table_in(result, "_meta", "quota").get("model_usage", ()):
            if used.get("model") != self.route.model_id:
                self.answered_by = str(used.get("model"))
        return TurnEnded(_FINISHES.get(result.get("stopReason"), "stop"), table_in(result, "usage"))

    async def _receive(self, method: str, params: Any, is_notification: bool) -> Document | None:
        if method == "session/request_permission":
            return _on_the_wire(await self._answer(table_in(params)))
        if not is_notification:
            raise RequestError.method_not_found(method)
        update = table_in(params, "update")
        kind, cost = update.get("sessionUpdate", ""), table_in(update, "cost")
        if kind == "usage_update" and cost.get("currency") == "USD":
            self.meter.stated_cost = float(cost["amount"])
        elif self.in_turn and kind in _CHUNKS:  # Outside a turn, it is a loaded session's replay.
            self.news.put_nowait(Chunk(_CHUNKS[kind], str(table_in(update, "content").get("text", ""))))
        elif self.toolbox and kind == "tool_call":
            self._announced_calls.release()
        elif self.in_turn and kind in ("tool_call", "tool_call_update") and not self.toolbox:
            call = self._call(update)
            call.update(update)
            self.news.put_nowait(call)
        return None

    def _call(self, fields: Document) -> EngineCall:
        return self.own_call(str(fields.get("toolCallId")), str(fields.get("title") or "tool"))

    async def _answer(self, params: Document) -> schema.RequestPermissionResponse:
        fields = table_in(params, "toolCall")
        call = self._call(fields)
        call.fields = fields | call.fields
        asked = EngineCall(call.id, call.title, {"kind": call.kind})
        asked.update(fields)
        allowed = False if self.toolbox else await self.ask_leave(call, asked)  # It never asks about our tools.
        # Never `allow_always`: the engine would stop asking, and might save that in its settings.
        wanted = () if allowed is None else ("allow_once",) if allowed else ("reject_once",)
        option = next((option for option in params.get("options", ()) if option.get("kind") in wanted), None)
        outcome = schema.AllowedOutcome(option_id=option["optionId"]) if option else schema.DeniedOutcome()
        return schema.RequestPermissionResponse(outcome=outcome)


def with_our_key(route: Route) -> dict[str, str]:
    """The user's environment, with our key for the model. An address goes only with its own key."""
    environment = users_environment()
    for provider in PROVIDERS.values():
        if provider.needs_key and not any(name in environment for name in provider.key_names):
            environment.pop(provider.address_name or "", None)
    if route.key and route.key_name:
        environment[route.key_name] = route.key
        known = PROVIDERS.get(route.provider)
        if known and known.address_name and route.base_url != known.base_url:
            environment[known.address_name] = route.base_url
    return environment


def _on_the_wire(message: BaseModel) -> Document:
    return message.model_dump(mode="json", by_alias=True, exclude_none=True)


def _block(piece: str | Media) -> schema.TextContentBlock | schema.ImageContentBlock:
    if isinstance(piece, Media):
        return schema.ImageContentBlock(data=in_base64(piece), mime_type=piece.media_type)
    # An engine would take a leading slash for one of its own commands.
    return schema.TextContentBlock(text=f"User: {piece}\n\n" if piece.lstrip()[:1] == "/" else f"{piece}\n\n")


def _names_of(route: Route) -> tuple[str, str, str]:
    return route.name, route.model_id, route.model_id.rpartition("/")[2]


def _values_of(option: Document) -> list[str]:
    return [each.get("value") for group in option.get("options", ()) for each in group.get("options", [group])]
