"""One streamed request to a model, on any provider. Retrying is the caller's job."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Protocol, cast

import httpx2
from pydantic_ai.exceptions import DeprecatedModelWarning, UnsupportedSettingWarning
from pydantic_ai.messages import (
    InstructionPart,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.native_tools import AbstractNativeTool, WebSearchTool
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from sidecar.core.domain.events import ModelReplied
from sidecar.core.domain.json_schema import portable
from sidecar.core.domain.values import Thinking
from sidecar.core.domain.wording import edited
from sidecar.core.engines.builtin.cut_prompts import window_that_cut
from sidecar.core.engines.builtin.faults import rejects_signature, to_fault
from sidecar.core.engines.builtin.messages import MessageConverter
from sidecar.core.engines.builtin.output_limits import limits
from sidecar.core.engines.builtin.replies import to_reply, to_usage, with_sources
from sidecar.core.engines.builtin.request import OnDelta, ProviderFault, Request
from sidecar.core.engines.builtin.settled_turns import SettledTurns
from sidecar.core.engines.builtin.thinking import nearest
from sidecar.core.models.http import model_client
from sidecar.core.models.routes import Route


class WireModule(Protocol):
    def connect(self, route: Route, http: httpx2.AsyncClient) -> Model: ...

    def thinking_levels(self, route: Route, profile: ModelProfile) -> Sequence[Thinking]: ...

    def settings(self, route: Route, request: Request, level: Thinking | None) -> ModelSettings: ...


class ModelClient:
    def __init__(
        self, route: Route, redact: Callable[[str], str], redact_reply: Callable[[str], str] | None = None
    ) -> None:
        self.route = route
        self._redact, self._redact_reply = redact, redact_reply or redact
        # Only the wire in use is loaded: each SDK takes tenths of a second.
        self._wire = cast(WireModule, import_module(f"{__package__}.wires.{route.wire}"))
        self._http: httpx2.AsyncClient | None = None
        self._model: Model | None = None
        self._converter: MessageConverter | None = None
        self._settled = SettledTurns()
        self._call_ids: set[str] = set()
        self._rejected: set[str] = set()

    def thinking_for(self, request: Request) -> Thinking | None:
        """The level that is sent. None where the model has none to choose from."""
        levels = self._wire.thinking_levels(self.route, self._connected().profile)
        return None if "thinking" in request.without else nearest(request.thinking, {*levels} - request.refused_levels)

    async def ask(self, request: Request, on_delta: OnDelta) -> ModelReplied:
        """Return the whole reply, or raise `ProviderFault`. A client makes one request at a time."""
        model = self._connected()
        if not (self._converter and self._converter.leads_to(request)):
            self._converter = MessageConverter(self.route, model.system, request, self._rejected, self._call_ids)
            self._settled = SettledTurns()
        messages = self._converter.messages_for(request)
        level = self.thinking_for(request)
        settings = self._wire.settings(self.route, request, level)
        settings |= limits(request, level, self.route, model.profile, messages)
        settings |= cast(ModelSettings, request.sampling)  # pydantic-ai drops what it knows the model to reject.
        stream: StreamedResponse | None = None
        in_caller = False
        try:
            # Not through `prepare_messages`, which adds its own notes to the prompt when a file holds <system> tags.
            async with model.request_stream(
                self._settled.unsettled(messages), settings, _parameters(request)
            ) as stream:
                async for event in stream:
                    in_caller = True
                    _report(event, on_delta)
                    in_caller = False
            self._require_whole_prompt(request, stream.get().usage.input_tokens)
            reply = to_reply(stream.get(), self.route, request.tools, self._call_ids, self._redact_reply)
            return with_sources(reply, stream.get()) if request.searches_web else reply
        except Exception as error:
            if in_caller:
                raise
            raise self._fault(error, stream, request) from None

    def _require_whole_prompt(self, request: Request, counted: int) -> None:
        if window := window_that_cut(request, self.route, counted):
            message = f"{self.route.name} read only {counted:,} tokens of the prompt: its window is about {window:,}."
            raise ProviderFault("cut", f"{message} {self.route.quirks.window_advice}.", tokens=window)

    def _fault(self, error: Exception, stream: StreamedResponse | None, request: Request) -> ProviderFault:
        fault = (
            error if isinstance(error, ProviderFault) else to_fault(error, self.route, has_media=bool(request.media))
        )
        replies = (message for message in request.messages if isinstance(message, ModelReplied))
        signed = {reply.native for reply in replies if reply.native and reply.model == self.route.name}
        if rejects_signature(error) and not signed <= self._rejected:
            # The key, the model behind the name or the history has changed. The next try leaves old reasoning out.
            self._rejected |= signed
            self._converter = None
            fault.kind, fault.retry_after = "passing", 0
        usage = to_usage(stream.get()) if stream else None
        key = self.route.key or ""  # Local servers are given keys such as "x", which hide nothing.
        message = edited(fault.message, lambda text: text.replace(key, "[key]")) if len(key) >= 10 else fault.message
        spent = usage if usage and (usage.billed or usage.input_tokens) else None
        return replace(fault, message=edited(message, self._redact), usage=spent)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    def _connected(self) -> Model:
        if self._model is None:
            _ignore_library_advice()
            try:
                self._http = self._http or model_client(self.route, lambda body: self._settled.complete(body))
                self._model = self._wire.connect(self.route, self._http)
                _ = self._model.profile  # Works out, and so checks, the model's name.
            except Exception as error:
                self._model = None
                message = f"{self.route.name} cannot be used. Check its name, its address and any proxy: {error}"
                raise ProviderFault("lasting", self._redact(message)) from error
        return self._model


def _ignore_library_advice() -> None:
    """They warn programmers on stderr, for instance of a setting that they drop for this model."""
    warnings.filterwarnings("ignore", category=UserWarning, module=r"(pydantic|pydantic_ai|openai|anthropic|google)\b")
    for category in (UnsupportedSettingWarning, DeprecatedModelWarning):  # These name their caller as the module.
        warnings.filterwarnings("ignore", category=category)


def _parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=portable(tool.schema), strict=False
        )
        for tool in request.tools
    ]
    instructions = [InstructionPart(request.instructions)] if request.instructions.strip() else []
    searches: list[AbstractNativeTool] = [WebSearchTool()] if request.searches_web else []
    return ModelRequestParameters(function_tools=tools, native_tools=searches, instruction_parts=instructions)


def _report(event: ModelResponseStreamEvent, on_delta: OnDelta) -> None:
    match event:
        case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)) if (
            text
        ):
            on_delta("text", text)
        case PartStartEvent(part=ThinkingPart(content=thought)) if thought:
            on_delta("reasoning", thought)
        case PartDeltaEvent(delta=ThinkingPartDelta(content_delta=more)) if more:
            on_delta("reasoning", more)
        case PartDeltaEvent(delta=ToolCallPartDelta()):  # It is not shown, but the provider is not silent.
            on_delta("text", "")
