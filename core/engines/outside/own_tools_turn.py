"""A turn of an engine that runs its own tools: its calls are logged, and held to the agent's rights when it asks."""

import asyncio
import json
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from sidecar.core.agents.instructions import may_write
from sidecar.core.agents.permissions import WRITING, decide
from sidecar.core.context.messages import Content
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused, ToolRefused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.values import Usage
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside import permissions
from sidecar.core.engines.outside.calls import EngineCall
from sidecar.core.engines.outside.news import Question, TurnEnded
from sidecar.core.engines.outside.session import OutsideSession
from sidecar.core.engines.outside.turn import Turn
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.trackers import AnyTracker
from sidecar.core.store.live_reply import LiveWriter
from sidecar.core.tools.base import Output
from sidecar.core.tools.results import log_result, subject_of
from sidecar.core.workspace.files.state import LARGEST_FILE


class OwnToolsTurn(Turn):
    def __init__(self, session: OutsideSession, live: LiveWriter, approvals: Approvals, tracker: AnyTracker) -> None:
        super().__init__(session, live)
        self._approvals, self._tracker = approvals, tracker
        self._open: list[EngineCall] = []
        self._reply: e.ModelReplied | None = None  # This step's latest.
        self._refusals: list[str] = []
        self._began_at = len(self._journal.records)
        self._has_written = False  # With approval, so that a change is no longer a sign of anything.
        self._watch: AsyncExitStack | None = None

    async def begin(self, content: Content) -> None:
        if not self._session.asks_before_writing:
            await self._watch_files("engine")
        elif may_write(self._journal.run.agent):  # OpenCode does not ask about a bare `> file`.
            await self._tracker.begin()
        await super().begin(content)

    async def step(self, *, summing_up: bool) -> e.ModelReplied | None:
        self._reply = None
        while self._open or self._reply is None:
            match news := await self._next():
                case EngineCall():
                    await self._follow(news)
                case Question():
                    await self._decide(news, summing_up)
                case TurnEnded():
                    return await self._end(news)
        return self._reply

    async def _decide(self, question: Question, summing_up: bool) -> None:
        call = question.call
        self._put_off.append(question)  # Until it is answered, an interruption has to cancel it.
        if not call.finished:  # OpenCode drops a reply's other calls when one is refused.
            await permissions.await_description(question)
            await self._start(call)
            try:
                if summing_up:
                    raise ToolRefused("The work is over. Reply with your report.")
                await permissions.permit(self._approvals, question)
                call.permitted = True
                if call.permission in WRITING:
                    if self._open == [call]:  # Nothing is running, so a fresh look can miss nothing.
                        await self._stop_watching()
                    await self._watch_files(call.id)
            except (ToolRefused, Refused) as error:
                call.refusal = str(error)
                self._refusals.append(f"Your {call.as_tool_call().name} call was refused: {error}")
                await self._finish(call)
        if not question.answer.done():
            question.answer.set_result(call.permitted and not call.refusal)
        self._put_off.remove(question)

    async def _follow(self, call: EngineCall) -> None:
        if call.described.is_set():
            await self._start(call)
        if call.finished and call in self._open:
            await self._finish(call)
            if call.has_run and not call.permitted and permissions.needed_approval(self._approvals, call):
                await self._judge_unasked(call)
            elif call.has_run and call.permission in WRITING:
                self._has_written = True

    async def _judge_unasked(self, call: EngineCall) -> None:
        """Agents run what they think harmless, such as `ls`, without asking. So a command is judged by its effect."""
        name, agent = self._session.process.name, self._journal.run.agent
        is_forbidden = call.permission != "bash" or (may_write(agent) and decide(agent, "bash", call.subject) == "deny")
        if is_forbidden or (not self._has_written and await self._changed_files(call)):
            raise EngineFailed(
                f"The {name} engine ran {call.title} without asking, which the {agent.name} agent may not."
                " Set the engine to ask first, or use the built-in one."
            )
        await self._notice_once(f"The {name} engine ran commands without asking.")

    async def _changed_files(self, call: EngineCall) -> bool:
        await self._tracker.record(call.id, is_brief=False)
        events = (record.event for record in self._journal.records[self._began_at :])
        return any(
            isinstance(event, e.FileMoved) or (isinstance(event, e.FileChanged) and event.category != "generated")
            for event in events
        )

    async def _start(self, call: EngineCall) -> None:
        """Each call is logged as a reply of its own, since it may run before the next is known."""
        if call.logged:
            return
        call.logged = logged = call.as_tool_call()
        self._open.append(call)
        usage = Usage(cost=0)
        if self._reply is None:
            usage = self._session.meter.so_far(self._words() + json.dumps(logged.arguments))
        self._reply = self._take_reply(usage, calls=(logged,))
        started = e.ToolStarted(call_id=call.id, name=logged.name, subject=subject_of(logged, self._journal.redact))
        await self._journal.log(self._reply, started)
        self._live.begin(self._journal.session.seq)

    async def _finish(self, call: EngineCall) -> None:
        assert call.logged
        self._open.remove(call)
        outcome, output = call.result()
        ran_unasked = call.permission in ("bash", "mcp_write") and not (call.permitted or call.refusal)
        if ran_unasked and self._watch is None and may_write(self._journal.run.agent):
            await self._tracker.record(call.id, is_brief=False)
        if not self._open and self._session.asks_before_writing:
            await self._stop_watching()
        if outcome == "ok" and call.permission == "read":
            await self._note_reading(call)
        self._session.meter.add(output.text)
        await log_result(self._journal, call.logged, outcome, output)

    async def _end(self, ended: TurnEnded) -> e.ModelReplied | None:
        is_silent = not "".join(self._said["text"]).strip()
        if ended.failure:
            if not self._session.process.alive:
                await self._session.process.close()  # What it left running must stop before the files are compared.
            await self._close(ended)
        for call in self._open:
            assert call.logged
            await log_result(self._journal, call.logged, "interrupted", Output("The engine never gave its result."))
        if ended.failure:
            raise ended.failure
        reply = await self._close(ended)
        if self._refusals and is_silent:  # The protocol has no way to give a reason with a refusal.
            await self._journal.log(e.MessageSent(text=" ".join([*self._refusals, "Go on without it."]), kind="note"))
            return None
        return self._require_finished(reply)

    async def _close(self, ended: TurnEnded) -> e.ModelReplied:
        self.over = True
        await self._stop_watching()
        return await super()._close(ended)

    async def _watch_files(self, call_id: str) -> None:
        if self._watch is None:
            self._watch = AsyncExitStack()
            await self._watch.enter_async_context(self._tracker.watching(call_id))

    async def _stop_watching(self) -> None:
        watch, self._watch = self._watch, None
        if watch:
            await watch.aclose()

    async def _note_reading(self, call: EngineCall) -> None:
        """So that the fold can warn if the file changes later."""
        for path in call.paths[:1]:
            with suppress(OSError, Refused):
                place = self._approvals.guard.locate(path)
                if place.path.is_file() and place.path.stat().st_size <= LARGEST_FILE:
                    data = await asyncio.to_thread(Path.read_bytes, place.path)
                    await self._journal.log(e.FileSeen(path=place.name, fingerprint=blob_id(data)))
