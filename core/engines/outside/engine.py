"""An outside engine's step: keep the engine's session in line with our log, and follow its turn."""

import asyncio
from collections.abc import Callable

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.messages import Content, as_text, message_content
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.engines.base import EngineFailed
from sidecar.core.engines.outside import prompts
from sidecar.core.engines.outside.process import Declined
from sidecar.core.engines.outside.session import OutsideSession
from sidecar.core.engines.outside.turn import Turn
from sidecar.core.models.routes import Route, describe_model
from sidecar.core.runtime.journal import Journal

STOP_SECONDS = 5
ABORT_SECONDS = 0.25


class OutsideEngine:
    def __init__(
        self,
        journal: Journal,
        read_config: ReadConfig,
        new_session: Callable[[Route], OutsideSession],
        new_turn: Callable[[OutsideSession], Turn],
    ) -> None:
        self._journal, self._new_session, self._new_turn = journal, new_session, new_turn
        self._read_config = read_config
        self._session: OutsideSession | None = None
        self._turn: Turn | None = None
        self._chosen: tuple[str, str] | None = None  # The model and thinking level that the engine has.
        self._preface: Content = []  # What its session has yet to be told.
        self._told = self._answered()  # How many of the conversation's records it has had.

    async def step(self, *, summing_up: bool) -> e.ModelReplied | None:
        await self._journal.write(lambda writer: writer.append(e.ModelAsked(model=writer.session.model)))
        try:
            if self._chosen != self._wanted() or not await self._steer():
                await self._interrupt(STOP_SECONDS)
            if self._turn is None or self._turn.over:
                await self._begin_turn()
            assert self._turn
            assert self._session
            reply = await self._turn.step(summing_up=summing_up)
        except asyncio.CancelledError:
            await self._interrupt(ABORT_SECONDS if self._journal.pending.abort else STOP_SECONDS)
            raise
        except (EngineFailed, Refused) as error:
            if not (isinstance(error, Declined) and self._chosen):
                await self.close()
            raise EngineFailed(str(error)) from error
        if reply and self._journal.fork.role == "checker" and (verdicts := prompts.verdicts_in(reply.text)):
            await self._journal.log(e.VerdictsGiven(verdicts=verdicts))
        return reply

    async def close(self) -> None:
        try:
            await self._interrupt(ABORT_SECONDS)
        finally:
            await self._disconnect()

    async def _disconnect(self) -> None:
        session, self._session, self._chosen = self._session, None, None
        if session:
            await session.process.close()

    async def _interrupt(self, seconds: float) -> None:
        if self._turn and not self._turn.over and not await self._turn.interrupt(seconds):
            await self._disconnect()

    async def _steer(self) -> bool:
        """Returns whether a turn that is under way now has every message."""
        if not (said := self._messages()):
            return True
        if not (self._session and self._turn and not self._turn.over and await self._session.steer(said)):
            return False
        self._told = len(self._journal.conversation.records)
        return True

    async def _begin_turn(self) -> None:
        session = await self._ready_session()
        unheard = self._turn.unheard_results() if self._turn else []
        content = [*self._preface, *unheard, *self._messages()] or ["[Sidecar: Go on.]"]
        session.meter.add(as_text(content))
        turn = self._new_turn(session)
        await turn.begin(content)
        self._turn, self._preface, self._told = turn, [], len(self._journal.conversation.records)

    async def _ready_session(self) -> OutsideSession:
        if self._session and self._session.process.alive and self._chosen == self._wanted():
            return self._session
        model, thinking = self._wanted()
        route, session = describe_model(self._read_config(), model), self._session
        if not (session and self._chosen and session.process.alive and session.can_switch_to(route)):
            await self._disconnect()
            session = self._session = self._new_session(route)
            await self._attach(session)
        answering = await session.use(route, thinking)
        if answering != model and self._wanted() == (model, thinking):
            await self._journal.log(e.ModelSwitched.model_validate({"model": answering, "thinking": thinking}))
        self._chosen = (answering, thinking)
        return session

    async def _attach(self, session: OutsideSession) -> None:
        journal, own_tools = self._journal, session.toolbox is None
        events = [record.event for record in journal.records]
        earlier = next((each.engine_session for each in reversed(events) if isinstance(each, e.EngineAttached)), None)
        # With our tools, the log has results that the engine's own record lacks.
        if not own_tools or not self._told or self._preface:
            earlier = None
        loaded = await session.open(earlier)
        self._turn, self._told = None, self._told if loaded else self._answered()
        instructions = session.instructions
        opening = prompts.opening(journal, journal.conversation.records[: self._told], session.route.window)
        if loaded:
            session.meter.add(as_text([instructions, *opening]))
            if len({each.instructions for each in events if isinstance(each, e.RunStarted)}) > 1:
                self._preface = [f"Your instructions are now these.\n\n{instructions}"]
            return
        self._preface = opening if session.has_system_prompt else [instructions, *opening]
        session.meter.add(instructions * session.has_system_prompt)
        await journal.log(e.EngineAttached(engine_session=session.id))
        if earlier:
            await journal.notice("The engine could not load its session, so it was given the history in the log.")

    def _answered(self) -> int:
        """How far the conversation goes, less the messages at its end."""
        records = self._journal.conversation.records
        return max((n + 1 for n, r in enumerate(records) if n and not isinstance(r.event, e.MessageSent)), default=0)

    def _wanted(self) -> tuple[str, str]:
        return self._journal.session.model, self._journal.session.thinking

    def _messages(self) -> Content:
        unseen = (record.event for record in self._journal.conversation.records[self._told :])
        blob = self._journal.blob
        return [piece for each in unseen if isinstance(each, e.MessageSent) for piece in message_content(each, blob)]
