"""Comparing the working folder before and after each command."""

import asyncio
import json
import os
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from sidecar.core.domain import events as e
from sidecar.core.domain.ids import blob_id
from sidecar.core.projections.changes import FileFingerprints
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.recorder import Recorder, Watch
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.locks import holding
from sidecar.core.system.files import remove_tree
from sidecar.core.system.paths import snapshot_dir
from sidecar.core.workspace.files.head import Head
from sidecar.core.workspace.files.snapshots import Snapshots

MOMENT_SECONDS = 1.0
RUNNING_COMMAND = "command.json"  # Its time says when the worker was last alive.
HEARTBEAT_SECONDS = 0.5
_PATIENCE_SECONDS = 3


class Tracker:
    def __init__(self, journal: Journal, folder: WorkingFolder, cleanup: AsyncExitStack) -> None:
        self._journal, self._folder, self._head = journal, folder, Head(folder.path)
        self._fingerprints = journal.watch(FileFingerprints())
        self._scratch = snapshot_dir(journal.id, secrets.token_hex(4))
        self._thread = ThreadPoolExecutor(1)  # Looks keep their order, even when whoever asked has been cancelled.
        self._watch: Watch | None = None
        self._is_busy = False  # A command, or something that one left running, may have written since the last look.
        self._turn: ExitStack | None = None
        self._started = 0.0
        self._give_way: asyncio.TimerHandle | None = None
        self._heartbeat: asyncio.Task[None] | None = None
        self._given_up = False
        self.snapshots: Snapshots | None = None
        self.can_write: Callable[[Path], bool] | None = None  # What the sandbox allows, as whoever runs commands says.
        cleanup.push_async_callback(self._close)

    def prepare(self) -> None:
        """Take the first look now, in the background."""
        self._thread.submit(self._attempt, self._look_before)

    def too_large(self) -> list[Path]:
        """What no command should change, since it could not be put back. What commands made themselves is theirs."""
        if not (paths := self.snapshots.too_large() if self.snapshots else []):
            return []
        events = (record.event for record in self._journal.records)
        made = {event.path for event in events if isinstance(event, e.FileNotKept) and event.how == "created"}
        return [self._folder.path / path for path in paths if path not in made]

    @asynccontextmanager
    async def watching(self, call_id: str) -> AsyncIterator[None]:
        """The changes are logged however the block ends, and after a kill by whoever finds the session."""
        self._heartbeat = self._heartbeat or asyncio.create_task(self._beat())
        try:
            await self._in_order(partial(self._before_command, call_id))
            self.start_clock()
            yield
        finally:
            if self._give_way:
                self._give_way.cancel()
            await self.record(call_id, is_brief=time.monotonic() - self._started <= MOMENT_SECONDS)

    def start_clock(self) -> None:
        """The command begins now. What went before, such as starting a sandbox, does not make it a long one."""
        if self._give_way:
            self._give_way.cancel()
        self._started = time.monotonic()
        self._give_way = asyncio.get_running_loop().call_later(MOMENT_SECONDS, self._thread.submit, self._end_turn)

    async def begin(self) -> None:
        """For an engine that may turn out to have run a command without a word."""
        await self._in_order(self._look_before)

    async def record(self, call_id: str, *, is_brief: bool) -> None:
        """Log what has changed since `begin`, or since the last record."""
        await self._in_order(partial(self._after_command, call_id, is_brief))
        await self._journal.catch_up()

    async def _in_order(self, work: Callable[[], None]) -> None:
        await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._attempt, work)))

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            if not self._given_up:
                work()
        except (OSError, sqlite3.Error) as error:
            self._given_up = True
            self._end_turn()
            text = f"Changes by commands are not tracked, so undo and the diff will miss them: {error}"
            self._journal.log_now(e.Noticed(text=text, in_fold=True))

    def _before_command(self, call_id: str) -> None:
        self._take_turn()
        self._look_before(call_id)
        self._mark(is_busy=True)

    def _after_command(self, call_id: str, is_brief: bool) -> None:
        try:
            self._take_turn()
            self._look_after(call_id, is_brief)
            self._mark(is_busy=self._folder.has_background)
        finally:
            self._end_turn()

    def _look_before(self, call_id: str = "") -> None:
        if self._is_busy and self._watch:
            self._look_after(self._watch.call_id, is_brief=False)
            self._watch = self._watch._replace(call_id=call_id)
        else:
            self.snapshots = self.snapshots or Snapshots(self._folder.path, self._scratch)
            self._watch = self._now(call_id)
            self.snapshots.look()
            self.snapshots.save()

    def _look_after(self, call_id: str, is_brief: bool) -> None:
        assert self.snapshots
        assert self._watch
        journal, snapshots = self._journal, self.snapshots
        watch, self._watch = self._watch._replace(call_id=call_id), self._now(call_id)
        differences = snapshots.look()
        recorder = Recorder(
            journal, self._fingerprints, snapshots, self._head, watch, is_brief=is_brief, can_write=self.can_write
        )
        recorder.record(differences)
        snapshots.save()

    def _now(self, call_id: str) -> Watch:
        return Watch(call_id, self._journal.store.last_position(), time.time(), self._head.commit())

    def _mark(self, *, is_busy: bool) -> None:
        """While the file is there, a kill leaves changes that nobody has logged."""
        self._is_busy, file = is_busy, self._scratch / RUNNING_COMMAND
        if is_busy:
            (draft := file.with_suffix(".new")).write_text(json.dumps(self._watch))
            draft.replace(file)
        else:
            file.unlink(missing_ok=True)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(OSError):
                os.utime(self._scratch / RUNNING_COMMAND)

    def _take_turn(self) -> None:
        """Sidecars take turns at a command's first moment, or a brief one would own another's work too."""
        if self._turn is None:
            self._turn = ExitStack()
            name = f"commands-{blob_id(os.fsencode(self._folder.path))}"
            self._turn.enter_context(holding(name, _PATIENCE_SECONDS))

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.close()
        self._turn = None

    async def _close(self) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
        if self._is_busy and self._watch:
            await self.record(self._watch.call_id, is_brief=False)
        elif self.snapshots:
            self.snapshots.abandon()
        await asyncio.to_thread(self._thread.shutdown)
        self._end_turn()
        if self.snapshots:
            self.snapshots.close()
        remove_tree(self._scratch)
