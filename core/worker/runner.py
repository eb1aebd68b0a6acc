"""A run from its start to its one final status, whatever ends it."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Aside, Message
from sidecar.core.engines.base import EngineFailed
from sidecar.core.projections.report import report_of
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import first
from sidecar.core.runtime.tracking.observer import Observer
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.locks import is_held, window_lock
from sidecar.core.store.store import Store
from sidecar.core.store.writer import Writer
from sidecar.core.worker.agent_loop import AgentLoop
from sidecar.core.worker.children import Children
from sidecar.core.worker.context import Ending, WorkerContext
from sidecar.core.worker.council import run_council
from sidecar.core.worker.engine_choice import open_engine
lazy from sidecar.core.review.grading import reviewed_code  # It takes 4 ms to load.
lazy from sidecar.core.runtime.private_copy import provide_copy, release_copy  # It takes 3 ms to load.
lazy from sidecar.core.worker.review import run_review  # It takes 4 ms to load.
lazy from sidecar.core.workspace.copy.copy import Copy

WINDOW_GRACE_SECONDS = 60
FOLD_GRACE_SECONDS = 180

logger = logging.getLogger("sidecar.worker")


async def run_tree(store: Store, read_config: ReadConfig, session_id: str) -> None:
    session = store.session(session_id)
    if session.running and session.pid == os.getpid():
        redact = redactor_for(read_config(), Path(session.project))
        worker = WorkerContext(store, read_config, session_id, redact, _run_session)
        await worker.run(worker.root)


async def _run_session(worker: WorkerContext, journal: Journal) -> None:
    await first(_run_until_closed(worker, journal), journal.follow())


async def _run_until_closed(worker: WorkerContext, journal: Journal) -> None:
    while journal.session.running:
        folder = WorkingFolder(journal.id, journal.fork)
        observer = Observer(journal, folder)
        try:
            async with AsyncExitStack() as cleanup:  # Unwound before the run's end is logged.
                ending = await first(_stopped(worker, journal), _work(worker, journal, folder, observer, cleanup))
        except (EngineFailed, Refused) as error:
            ending = Ending("error", str(error))
        except Exception as error:
            logger.exception("Session %s failed", journal.id)
            failed = Message("Sidecar itself failed", Aside(f": {error!r}"), ".")
            ending = Ending("error", Message(failed, " The session's worker.log has the traceback."))
        await _last_look(journal, observer)
        await _release_copy(journal)
        logger.info("Session %s is ending: %s", journal.id, ending)
        await journal.write(lambda writer, ending=ending: _close(writer, journal, ending))  # type: ignore[misc]


def _close(writer: Writer, journal: Journal, ending: Ending) -> None:
    """A finished run goes on after all if something was asked of it at the last moment."""
    late = (record.event for record in writer.records(after=len(journal.records)))
    wanted = any(isinstance(event, e.MessageSent | e.ChildRequested) for event in late)
    waiting = wanted or journal.conversation.undelivered or journal.pending.children
    if not (waiting and ending.status == "complete"):
        writer.end(*ending)


async def _work(
    worker: WorkerContext, journal: Journal, folder: WorkingFolder, observer: Observer, cleanup: AsyncExitStack
) -> Ending:
    if journal.fork.isolation:
        await provide_copy(journal, folder, worker.read_config().settings, cleanup, _preparing(journal))
    children = Children(worker, journal, cleanup)

    async def run_agent() -> Ending:
        engine = partial(open_engine, journal, folder, worker.read_config, children, cleanup)
        return await AgentLoop(worker, journal, children, observer, engine).run()

    if journal.fork.is_review:
        return await run_review(worker, journal, children, cleanup, run_agent)
    return await (run_council(worker, journal, children) if journal.fork.role == "council" else run_agent())


def _preparing(journal: Journal) -> Callable[[Copy], None] | None:
    """A subagent's copy comes from its parent's, which is prepared already."""
    if not journal.fork.review or journal.fork.role == "subagent":
        return None
    return reviewed_code(journal).restore_in


async def _stopped(worker: WorkerContext, journal: Journal) -> Ending:
    pending = journal.pending
    signs = [journal.until(lambda: pending.abort or pending.window_closed)]
    if journal.run.mode == "interactive" and journal is worker.root:
        signs.append(_window_gone(journal.id))
    await first(*signs)
    if pending.fold:  # People press Fold and close the window at once.
        await first(journal.until(lambda: pending.abort or not pending.fold), asyncio.sleep(FOLD_GRACE_SECONDS))
    return (
        Ending("aborted", pending.abort) if pending.abort else Ending("partial", "The window was closed with no fold.")
    )


async def _window_gone(session_id: str) -> None:
    """A window that is killed cannot say that it closed, but its lock comes free."""
    give_up = time.monotonic() + WINDOW_GRACE_SECONDS
    while True:
        await asyncio.sleep(0.5)
        if is_held(window_lock(session_id)):
            give_up = 0
        elif time.monotonic() > give_up:
            return


async def _release_copy(journal: Journal) -> None:
    if journal.fork.isolation:
        try:
            await asyncio.to_thread(release_copy, journal.store, journal.fork, journal.id)
        except Exception:
            logger.exception("The copy was left where it is")


async def _last_look(journal: Journal, observer: Observer) -> None:
    report = report_of(journal.records).whole
    try:
        await observer.look()
        await observer.check_references(report.text)
    except Exception as error:
        logger.exception("The last look at the files failed")
        await journal.notice(f"Conflicts and drift could not be checked at the end: {error}", in_fold=True)
