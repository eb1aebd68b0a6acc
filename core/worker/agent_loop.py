"""Taking a model through its task: when to ask again, when to wait for the user, and when it is done."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from sidecar.core.context.orientation import limits_text
from sidecar.core.domain import events as e
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.text import duration
from sidecar.core.domain.wording import Option
from sidecar.core.engines.base import Engine, EngineFailed
from sidecar.core.projections.report import report_of
from sidecar.core.projections.run_end import closes_a_run, closing_events
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import first
from sidecar.core.runtime.tracking.observer import Observer
from sidecar.core.worker.children import Children
from sidecar.core.worker.context import Ending, WorkerContext, cap_reached, limit_reached
from sidecar.core.worker.limit_warning import LimitWarning
from sidecar.core.worker.nearby_rules import NearbyRules
from sidecar.core.worker.reply_checker import ReplyChecker
from sidecar.core.workspace.orientation import today

LOOK_SECONDS = 2
SUMMING_UP_STEPS = 4
SUM_UP = "Stop working and sum up now: call `fold`, or reply with your report. Say what is unfinished."
FOLD_STOPPED = "The user called off the summing up, and the conversation goes on."


class AgentLoop:
    def __init__(
        self,
        worker: WorkerContext,
        journal: Journal,
        children: Children,
        observer: Observer,
        open_engine: Callable[[], Awaitable[Engine]],
    ) -> None:
        self._worker, self._journal, self._children, self._observer = worker, journal, children, observer
        self._pending, self._open_engine = journal.pending, open_engine
        self._attended = journal.run.mode == "interactive" and journal is worker.root
        self._checker = ReplyChecker(journal, nudges=not self._attended)
        self._engine: Engine | None = None
        self._rules = NearbyRules(journal, worker.read_config)
        self._warning = LimitWarning(journal.seconds_left, worker.root.session.max_cost)
        self._stops_heard = self._pending.last_stop

    async def run(self) -> Ending:
        minutes = self._journal.run.timeout_minutes
        if minutes is None:
            return await self._run_steps()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._journal.seconds_left):
                return await self._run_steps()
        await self._children.abort("Its parent reached the time limit.")
        with suppress(TimeoutError, EngineFailed):
            async with asyncio.timeout(min(60, max(8, minutes * 15))):
                await self._sum_up(f"The time limit is reached. {SUM_UP}", steps=1)
        return limit_reached(f"time limit of {minutes:g} minutes", Option("timeout"))

    async def _run_steps(self) -> Ending:
        if isinstance(self._journal.run, e.Resumed):
            await self._tell_what_changed_since_the_last_run()
            if self._attended:
                await self._pause("turn")
        while True:
            if self._pending.fold:
                ending = await self._fold(asked_about="cap" if self._journal.session.paused == "cap" else None)
            else:
                ending = await (self._attended_step() if self._attended else self._headless_step())
            if ending:
                return ending

    async def _fold(self, asked_about: str | None) -> Ending | None:
        """A window asks once what to do about the cap or an error. A second Fold then ends the session as it is."""
        await self._children.abort("Its parent was asked to fold.")
        try:
            ending = await first(self._sum_up(SUM_UP, SUMMING_UP_STEPS), self._journal.until(self._fold_is_stopped))
        except EngineFailed as error:
            ending = Ending("error", str(error))
        if ending is None:
            await self._close_open_calls()
            await self._journal.log(e.MessageSent(text=FOLD_STOPPED, kind="note"))
            await self._pause("turn", puts_off_fold=True)
            return None
        why: Literal["cap", "error"] = "error" if ending.status == "error" else "cap"
        is_stuck = ending.status == "error" or (ending.status == "partial" and self._worker.over_cap)
        if not (self._attended and is_stuck) or asked_about == why or self._pending.window_closed:
            return ending
        if why == "error":
            await self._journal.log(e.RequestFailed(message=ending.reason or ""))
        await self._pause(why, puts_off_fold=True)
        if self._pending.fold:
            return await self._fold(asked_about=why)
        if self._user_has_spoken():
            return None
        await self._journal.log(e.FoldRequested())
        return await self._fold(asked_about=None)

    def _fold_is_stopped(self) -> bool:
        return self._attended and self._pending.last_stop > self._pending.last_fold

    async def _headless_step(self) -> Ending | None:
        if self._worker.over_cap:
            return cap_reached(self._worker.root.session.max_cost)
        if warning := self._warning.before_step(self._journal.seconds_left, self._worker.spent):
            await self._journal.log(e.MessageSent(text=warning, kind="note"))
        ending = await self._step()
        if ending is None or ending.status != "complete":
            return ending
        await self._fold_the_answer()
        await first(self._children.ended(), self._journal.until(self._is_wanted))
        return None if self._journal.conversation.undelivered or self._children.running else ending

    def _is_wanted(self) -> bool:
        return bool(self._journal.conversation.undelivered) or self._pending.fold

    async def _attended_step(self) -> None:
        if self._worker.over_cap:
            return await self._pause("cap")
        await self._observer.look()
        try:
            ending = await self._step()
        except EngineFailed as error:
            ending = Ending("error", str(error))
        if ending and ending.status == "error":
            await self._journal.log(e.RequestFailed(message=ending.reason or ""))
            await self._pause("error")
        elif ending or self._pending.last_stop > self._stops_heard:
            if ending and ending.reason:
                await self._journal.notice(ending.reason)
            await self._pause("turn")
        return None

    async def _step(self) -> Ending | None:
        """One step, unless a fold or a Stop cuts it short. An ending means that the model's turn is over."""

        def interrupted() -> bool:
            return self._pending.fold or (self._attended and self._pending.last_stop > self._stops_heard)

        reply = await first(self._ask(summing_up=False), self._journal.until(interrupted))
        if reply is None:
            await self._close_open_calls()
            return None
        return await self._checker.judge(reply)

    async def _ask(self, *, summing_up: bool) -> e.ModelReplied | None:
        if self._engine is None:
            self._engine = await self._open_engine()
        await self._rules.send_new()
        return await self._engine.step(summing_up=summing_up)

    async def _sum_up(self, words: str, steps: int) -> Ending:
        await self._close_open_calls()
        await self._journal.log(e.MessageSent(text=words, kind="note"))
        checker = ReplyChecker(self._journal, nudges=False)
        while steps:
            if self._worker.over_cap:
                return cap_reached(self._worker.root.session.max_cost)
            if reply := await self._ask(summing_up=True):
                steps -= 1
                if ending := await checker.judge(reply):
                    if ending.status == "complete":
                        await self._fold_the_answer()
                    return ending
        return Ending("partial", "It was asked to fold, but the model did not sum up.")

    async def _fold_the_answer(self) -> None:
        """A last reply in prose is the fold."""
        if isinstance(self._journal.conversation.records[-1].event, e.ModelReplied):
            standing = report_of(self._journal.records)
            await self._journal.log(e.Folded(report=standing.report, added=standing.added, stance=standing.stance))

    async def _close_open_calls(self) -> None:
        await self._journal.catch_up()
        if ends := closing_events(self._journal.conversation, self._pending):
            await self._journal.log(*ends)

    def _user_has_spoken(self) -> bool:
        waiting = (record.event for record in self._journal.conversation.undelivered)
        return any(isinstance(event, e.MessageSent) and event.kind == "user" for event in waiting)

    async def _pause(self, why: Literal["turn", "cap", "error"], *, puts_off_fold: bool = False) -> None:
        retries_heard = self._pending.last_retry

        def may_go_on() -> bool:
            if self._pending.fold or why == "cap":
                return self._pending.fold or not self._worker.over_cap
            return self._user_has_spoken() or (why == "error" and self._pending.last_retry > retries_heard)

        if why == "error" or puts_off_fold or not may_go_on():
            await self._journal.log(e.Paused(why=why, puts_off_fold=puts_off_fold))
            await first(self._journal.until(may_go_on), self._keep_looking())
        self._stops_heard = self._pending.last_stop
        self._checker = ReplyChecker(self._journal, nudges=False)

    async def _keep_looking(self) -> None:
        while True:
            await self._observer.look()
            await asyncio.sleep(LOOK_SECONDS)

    async def _tell_what_changed_since_the_last_run(self) -> None:
        await self._observer.look()
        records = self._journal.records
        ended = next(record for record in reversed(records) if isinstance(record.event, e.Ended))
        assert isinstance(ended.event, e.Ended)
        alive = (r for r in reversed(records[: ended.seq - 1]) if not closes_a_run(r.event))
        last_alive = next(alive) if ended.event.status == "crashed" else ended
        gap = duration(time.time() - epoch(last_alive.at))
        words = [
            f"This session ended ({ended.event.status}) and is now resumed, {gap} later.",
            f"Today is {today()}. {limits_text(self._journal.run)}",
            "Anything that you left running has stopped.",
        ]
        if changed := self._observer.changed_meanwhile():
            words.append(f"These files changed meanwhile, so read them again: {', '.join(changed)}.")
        if unreadable := [f"{path} ({why})" for path, why in self._observer.unreadable.items()]:
            words.append(f"These files can no longer be read: {', '.join(unreadable)}.")
        waiting = [record.event for record in self._journal.conversation.undelivered]
        if not self._attended and all(isinstance(sent, e.MessageSent) and sent.kind == "refresh" for sent in waiting):
            words.append("Go on with the task, or report if it is done.")
        since = (record.event for record in records[ended.seq :])
        # A killed child's end is logged again once its last changes have been found.
        children = dict.fromkeys(event.child_id for event in since if isinstance(event, e.ChildEnded))
        reports = [self._children.report_of(child, "A subagent of yours has ended.") for child in children]
        await self._journal.log(*reports, e.MessageSent(text=" ".join(words), kind="note"))
