"""A session's hold on one model: its route and client, what its refusals have taught us, and what it costs."""

from contextlib import suppress
from dataclasses import replace
from threading import Thread
from typing import Literal, cast

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.messages import Media
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Thinking, Usage
from sidecar.core.engines.builtin.client import ModelClient
from sidecar.core.engines.builtin.request import Feature, ProviderFault, Request, UserMessage
from sidecar.core.engines.builtin.thinking import LEVELS
from sidecar.core.models.catalogue import refresh_provider
from sidecar.core.models.prices import cost_of
from sidecar.core.models.routes import catalogue_stamp, resolve_model
from sidecar.core.runtime.journal import Journal


class Connection:
    def __init__(self, model: str, journal: Journal, read_config: ReadConfig) -> None:
        """Raises Refused if the model cannot be reached with this worker's keys."""
        self._journal, self._read_config = journal, read_config
        self.route = resolve_model(read_config(), model)
        self._stamp: object = None
        # This imports the wire. In a thread, it could deadlock with another session's import of the same SDK.
        self.client = self._new_client()
        self.window_found: int | None = None
        self.max_tokens: int | None = None
        self.without: frozenset[Feature] = frozenset()
        self.refused_levels: frozenset[Thinking] = frozenset()
        self.failures = 0  # In a row.
        self._has_replied = False
        self._told: set[str] = set()

    @property
    def window(self) -> int:
        return min(self.route.window, self.window_found or self.route.window)

    async def refresh(self) -> None:
        """Take up a key that was corrected, or facts that have arrived, since the last request."""
        config = self._read_config()
        if (stamp := (config, catalogue_stamp(self.route))) == self._stamp:
            return
        self._stamp = stamp
        with suppress(Refused):  # A key or a provider that was taken out is still used.
            if (route := resolve_model(config, self.route.name)) != self.route:
                if route.key != self.route.key:  # The limits that were found may be the old account's.
                    self.window_found = self.max_tokens = None
                self.route = route
                old, self.client = self.client, self._new_client()
                await old.close()

    def replied(self) -> None:
        """A local server has now loaded the model, and can say with what window. A later `refresh` takes that up."""
        if self.route.quirks.details_api and not self._has_replied:
            Thread(target=refresh_provider, args=(self._read_config(), self.route.provider), daemon=True).start()
        self.failures, self._has_replied = 0, True

    def _new_client(self) -> ModelClient:
        return ModelClient(self.route, self._journal.redact, self._journal.redact.own_words)

    async def close(self) -> None:
        await self.client.close()

    def adapted(self, request: Request) -> Request:
        return replace(
            request,
            tools=[] if "tools" in self.without else request.tools,
            sampling={} if "sampling" in self.without else request.sampling,
            max_tokens=self.max_tokens,
            window=self.window,
            without=self.without,
            refused_levels=self.refused_levels,
        )

    async def consult(
        self, purpose: Literal["summary", "search", "file check"], instructions: str, *prompt: str | Media
    ) -> e.ModelReplied:
        """One request outside the conversation. Its cost is logged. Raises ProviderFault."""
        thinking = min(cast(Thinking, self._journal.session.thinking), "low", key=LEVELS.index)
        request = Request(instructions, [UserMessage(prompt)], [], thinking, self._journal.id)
        client, usage = self._new_client(), None  # Several searches may run at once.
        try:
            reply = await client.ask(self.adapted(replace(request, searches_web=purpose == "search")), lambda *_: None)
            usage = await self.priced(reply.usage, reply.answered_by)
            if purpose == "search" and usage.cost is not None and not usage.billed:
                usage = usage.model_copy(update={"cost": usage.cost + (self.route.quirks.search_price or 0)})
            return reply
        except ProviderFault as fault:
            usage = fault.usage and await self.priced(fault.usage)
            raise replace(fault, usage=None) from None
        finally:
            await client.close()
            if usage:
                await self._journal.log(e.ModelConsulted(model=self.route.name, purpose=purpose, usage=usage))

    async def priced(self, usage: Usage, answered_by: str = "", *, estimated: bool = False) -> Usage:
        if usage.cost is not None:
            return usage
        tokens = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        cost = cost_of(self._read_config().settings, self.route, answered_by, *tokens)
        if cost is None and not estimated:
            await self.tell_once(f"The price of {self.route.name} is unknown, so the cost cap cannot be enforced.")
        return usage.model_copy(update={"cost": cost})

    async def tell_once(self, words: str) -> None:
        if words not in self._told:
            self._told.add(words)
            await self._journal.notice(words, in_fold=True)
