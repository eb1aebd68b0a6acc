"""The built-in engine's step: one request, built from the log, and then the tools that the reply calls."""

import asyncio
import json
from contextlib import AsyncExitStack
from typing import cast

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.limits import clip_tokens, estimate_tokens
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Thinking, Usage
from sidecar.core.domain.wording import Message
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.builtin import summaries
from sidecar.core.engines.builtin.connection import Connection
from sidecar.core.engines.builtin.history import History
from sidecar.core.engines.builtin.recovery import adapt, wait_before_retry
from sidecar.core.engines.builtin.request import ProviderFault, Request, ToolSpec
from sidecar.core.engines.builtin.trimming import FULL, plan_trim, summary_tokens, target_for
from sidecar.core.models.routes import next_route
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import first
from sidecar.core.store.live_reply import LiveWriter
from sidecar.core.tools.toolbox import Toolbox

QUIET_SECONDS = 3  # A reply that is coming is left to finish, and a switch then applies from the next request.
SUMMARY_TRIES = 3
SUMMARY_PROMPT_SHARE = 0.7  # Of the window.


class BuiltinEngine:
    def __init__(
        self, journal: Journal, read_config: ReadConfig, live: LiveWriter, cleanup: AsyncExitStack, toolbox: Toolbox
    ) -> None:
        self._journal, self._live, self._cleanup, self._toolbox = journal, live, cleanup, toolbox
        self._read_config = read_config
        self._history = History(journal.conversation, journal.blob)
        self._instructions = journal.blob(journal.run.instructions).decode()
        self._connections: dict[str, Connection] = {}
        self.connection: Connection | None = None  # That of the latest request.
        self._replaceable = journal.run.model if journal.run.from_alias else None
        for record in journal.records:
            if isinstance(record.event, e.ModelReplied):
                self._keep_own_words(record.event)

    async def step(self, *, summing_up: bool) -> e.ModelReplied | None:
        await self._journal.write(lambda writer: writer.append(e.ModelAsked(model=writer.session.model)), flush=False)
        connection = await self._connect(self._journal.session.model)
        if connection is None:
            return None
        try:
            if self._size() > connection.window * FULL:
                await self._trim(connection)
            reply = await self._ask(connection)
        except ProviderFault as fault:
            await self._recover(connection, fault)
            return None
        connection.replied()
        self._keep_own_words(reply)
        await self._journal.log(reply, flush=not reply.calls)  # The start of its first call is flushed.
        await self._toolbox.run_calls(reply.calls, summing_up=summing_up)
        return reply

    def _keep_own_words(self, reply: e.ModelReplied) -> None:
        """Serializing hands each of the reply's texts to the redactor, which then leaves its made-up passwords be."""
        reply.model_dump(context=self._journal.redact.own_words)

    async def _connect(self, model: str) -> Connection | None:
        if model not in self._connections:
            try:
                self._connections[model] = Connection(model, self._journal, self._read_config)
            except Refused as error:  # Whoever switched had a key that this worker's environment lacks.
                if self.connection is None:
                    raise EngineFailed(str(error)) from error
                await self._switch(
                    self.connection.route.name, Message(f"The switch to {model} failed: ", error.message)
                )
                return None
            self._cleanup.push_async_callback(self._connections[model].close)
        self.connection = self._connections[model]
        await self.connection.refresh()
        return self.connection

    def _request(self, connection: Connection) -> Request:
        request = Request(
            instructions=self._instructions,
            messages=self._history.messages(),
            tools=self._tools(),
            thinking=self._thinking(),
            cache_key=self._journal.id,
            sampling=self._journal.run.agent.sampling,
        )
        return connection.adapted(request)

    async def _ask(self, connection: Connection) -> e.ModelReplied:
        live, request = self._live, self._request(connection)
        live.begin(self._journal.session.seq)
        try:
            reply = await first(connection.client.ask(request, live.add), self._given_up(connection))
            if not reply.usage.input_tokens and reply.usage.cost is None:  # Some servers never count.
                reply = reply.model_copy(
                    update={"usage": self._estimate(f"{reply.reasoning}{reply.text}{reply.calls}")}
                )
            await _tell_of_moved_thinking(connection, request)
            return reply.model_copy(update={"usage": await connection.priced(reply.usage, reply.answered_by)})
        except asyncio.CancelledError:
            if text := live.text:  # The provider never says what a cancelled reply cost.
                usage = await connection.priced(self._estimate(text), estimated=True)
                cut = e.ModelReplied(model=connection.route.name, text=text, finish="interrupted", usage=usage)
                await self._journal.log(cut)
            raise
        except ProviderFault:
            live.begin(0)
            raise

    async def _given_up(self, connection: Connection) -> e.ModelReplied:
        """Fails a silent request, once the user has asked for another try or another model."""
        await self._user_moves_on(connection)
        while (left := QUIET_SECONDS - self._live.quiet_seconds) > 0:
            await asyncio.sleep(left)
        usage = self._estimate(self._live.text) if self._live.text else None
        raise ProviderFault("passing", f"Stopped waiting for {connection.route.name}.", retry_after=0, usage=usage)

    async def _user_moves_on(self, connection: Connection) -> None:
        session, pending = self._journal.session, self._journal.pending
        since = session.seq
        await self._journal.until(lambda: session.model != connection.route.name or pending.last_plain_retry > since)

    async def _recover(self, connection: Connection, fault: ProviderFault) -> None:
        """Prepare the next try, or raise EngineFailed when there should be none."""
        usage = await connection.priced(fault.usage) if fault.usage else None
        if fault.kind == "passing":
            connection.failures += 1
            wait = wait_before_retry(fault, connection.failures)
        else:
            wait = 0 if await self._remedy(connection, fault) else None
        await self._journal.catch_up()
        if self._journal.session.model != connection.route.name:
            wait = 0
        if wait is None or wait > self._journal.seconds_left > 0:
            tries, connection.failures = connection.failures + (fault.kind != "passing"), 0
            if usage:
                await self._journal.log(e.RequestFailed(message=fault.message, usage=usage))
            raise EngineFailed(Message(fault.message, f" (Tried {tries} times.)" if tries > 1 else ""))
        await self._journal.log(e.RequestFailed(message=fault.message, retry_in=wait, usage=usage))
        await first(asyncio.sleep(wait), self._user_moves_on(connection))

    async def _remedy(self, connection: Connection, fault: ProviderFault) -> bool:
        """Whether something could be changed that may make the next request work."""
        route = connection.route
        if fault.kind in ("overflow", "cut"):
            window = min(self._size(), fault.tokens or self._size())
            if plan_trim(self._history, target_for(window, self._fixed_tokens())) is None:
                return False
            connection.window_found = window
            if fault.kind == "cut":
                await connection.tell_once(
                    Message(fault.message, " That reply was set aside, and the request made to fit.")
                )
            return True
        if (
            fault.kind == "unknown_model"
            and route.name == self._replaceable
            and (successor := next_route(self._read_config(), route))
        ):
            self._replaceable = successor.name
            await self._switch(successor.name, f"{route.name} is not available; using {successor.name}.")
            return True
        return await adapt(self._journal, connection, self._request(connection), fault)

    async def _switch(self, model: str, why: str) -> None:
        await self._journal.log(
            e.Noticed(text=why, in_fold=True), e.ModelSwitched(model=model, thinking=self._thinking())
        )

    async def _trim(self, connection: Connection) -> None:
        target = target_for(connection.window, self._fixed_tokens())
        if (trim := plan_trim(self._history, target)) is None:
            return
        summary = self._journal.conversation.summary
        if trim.replies_through > (summary.through if summary else 0):
            await self._journal.log(await self._summarise(connection, trim.replies_through, target), trim)
        else:
            await self._journal.log(trim)

    async def _summarise(self, connection: Connection, through: int, target: int) -> e.HistorySummarised:
        conversation, tokens = self._journal.conversation, summary_tokens(target)
        prompt = summaries.summary_prompt(conversation, through, int(connection.window * SUMMARY_PROMPT_SHARE))
        try:
            reply = await connection.consult("summary", summaries.INSTRUCTIONS.format(words=tokens // 2), prompt)
            written = "" if reply.calls or reply.finish == "filtered" else reply.text.strip()
        except ProviderFault as fault:
            if fault.kind == "passing" and connection.failures + 1 < SUMMARY_TRIES:
                raise
            written = ""
        text = clip_tokens(self._journal.redact(written or summaries.list_of_steps(conversation, through)), tokens)
        return e.HistorySummarised(through=through, text=text, by_model=bool(written))

    def _tools(self) -> list[ToolSpec]:
        return [ToolSpec(tool.name, tool.description, tool.schema) for tool in self._toolbox.offered]

    def _fixed_tokens(self) -> int:
        return estimate_tokens(self._instructions + json.dumps([vars(tool) for tool in self._tools()]))

    def _size(self) -> int:
        return self._fixed_tokens() + self._history.tokens()

    def _estimate(self, written: str) -> Usage:
        return Usage(input_tokens=self._size(), output_tokens=estimate_tokens(written))

    def _thinking(self) -> Thinking:
        return cast(Thinking, self._journal.session.thinking)


async def _tell_of_moved_thinking(connection: Connection, request: Request) -> None:
    """Not for the default level, which the user did not choose."""
    asked, level = request.thinking, connection.client.thinking_for(request)
    if asked not in ("medium", level or "none"):
        instead = f"{level} was used" if level else "its own default applies"
        await connection.tell_once(f"{connection.route.name} has no thinking level {asked}, so {instead}.")
