"""A session's copy: who gets one, making it while the model thinks, and removing it when nothing needs it."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock

from sidecar.core.agents.in_copy import why_verify_only_reads
from sidecar.core.agents.instructions import may_write
from sidecar.core.config.settings import Settings
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Message
from sidecar.core.projections.changes import unapplied_changes
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.runtime.copy_changes import log_unseen_changes
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import cancel
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.locks import holding
from sidecar.core.store.store import Store
from sidecar.core.system.paths import make_private, session_dir
from sidecar.core.workspace.copy.contents import CannotCopy
from sidecar.core.workspace.copy.copy import Copy, discard_copy, home_of
from sidecar.core.workspace.copy.making import in_thread, keep_start, make_copy
from sidecar.core.workspace.copy.old_copies import is_old_copy, open_copy, own_objects
from sidecar.core.workspace.copy.repositories import has_own_history
from sidecar.core.workspace.copy.throwaway import remove_abandoned_copies
from sidecar.core.workspace.diffs import file_records
from sidecar.core.workspace.files.state import Move, files_lock, put_state


async def provide_copy(
    journal: Journal,
    folder: WorkingFolder,
    settings: Settings,
    cleanup: AsyncExitStack,
    prepare: Callable[[Copy], None] | None = None,
) -> None:
    """Start making the copy, unless it is there. Tools wait for it with `folder.ready`.

    `prepare` changes a new copy before anything sees it. Such a copy is needed even by an agent that only reads.
    """
    is_throwaway, work_in = journal.fork.is_throwaway, folder.guard.work_in

    async def provide() -> None:
        try:
            if (
                is_throwaway
                and not (prepare and not may_write(journal.run.agent))
                and (why := why_verify_only_reads(settings, journal.fork))
            ):
                raise CannotCopy(why)
            work_in(copy := await in_thread(partial(_found_or_made, journal.store, journal.fork, prepare)))
        except CannotCopy as error:
            if not is_throwaway:
                raise
            folder.only_reads = Message("The verify agent could only read. ", error.message)
            work_in(None)
            await journal.notice(folder.only_reads, in_fold=True)
            return
        for limit in copy.limits if journal.fork.role != "subagent" else ():
            await journal.notice(limit, in_fold=True)

    async def stop() -> None:
        await cancel([task])
        if folder.guard.copy is None:  # What the report refers to is then looked for in the project.
            work_in(None)

    folder.copying = task = asyncio.create_task(provide())
    cleanup.push_async_callback(stop)
    # A resumed session compares the files with its log before it asks.
    if not is_throwaway and journal.run is not journal.fork:
        await folder.ready()


def release_copy(store: Store, fork: e.Forked, ending: str | None = None) -> None:
    """Remove the session's copy, unless it holds work or a session other than the `ending` one is using it."""
    if not fork.isolation or not (home := home_of(fork.isolation)).is_dir():
        return
    with _lock(home):
        users = [store.session(home.name), *store.descendants(home.name)]
        if any(user.running and user.id != ending for user in users):
            return
        if not fork.isolation.throwaway:
            with files_lock():
                unkept = log_unseen_changes(store, home.name, "worker")
            if unkept or unapplied_changes(file_records(store, home.name)) or is_old_copy(home):
                return
            if ending and has_own_history(home):
                return
        discard_copy(home)


def _found_or_made(store: Store, fork: e.Forked, prepare: Callable[[Copy], None] | None, stop: threading.Event) -> Copy:
    assert fork.isolation
    with _lock(home := home_of(fork.isolation)):
        if copy := open_copy(fork):
            own_objects(copy)
            return copy
        discard_copy(home)  # What a killed worker left.
        source = Copy.load(Path(fork.isolation.source)) if fork.isolation.source else None
        if fork.isolation.source and not source and fork.role != "subagent":
            raise CannotCopy("The copy that this session began from is gone.")
        throwaway = fork.isolation.throwaway
        copy = make_copy(source or Path(fork.project), home, throwaway=throwaway, sandbox=fork.sandbox, stop=stop)
        if prepare:
            prepare(copy)
        if records := file_records(store, home.name):
            _bring_back(store, copy, records, stop)
    _remove_abandoned(store)
    return copy


def _bring_back(store: Store, copy: Copy, records: list[e.Record], stop: threading.Event) -> None:
    """The session has had a copy before. What was applied from that one and then undone is still its work."""
    if changes := unapplied_changes(records):
        for change in changes:
            file = copy.folder / change.path
            if file.parent.resolve().is_relative_to(copy.top) and not file.is_dir():
                put_state(file, Move.load(change, store.blob).after)
        keep_start(copy, stop)
    copy.logged_before = len(records)
    copy.save()


def _remove_abandoned(store: Store) -> None:
    """A worker that was killed could not remove its throwaway copy."""
    remove_abandoned_copies()
    for top in session_dir("any").parent.glob("*/copy"):
        with holding(top.parent.name) as has_ended, suppress(Refused):
            starts = store.records(top.parent.name, only=[e.Forked]) if has_ended else []
            is_throwaway = starts and fork_of(starts).is_throwaway
            if is_throwaway and not any(child.running for child in store.descendants(top.parent.name)):
                discard_copy(top.parent)


def _lock(home: Path) -> AbstractContextManager[object]:
    return FileLock(make_private(home) / "copy.lock", poll_interval=0.01)
