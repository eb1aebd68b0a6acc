"""Logging what has changed in a private copy. Git plays no part, since the copy's `.git` is the commands' own."""

import filecmp
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from sidecar.core.domain import events as e
from sidecar.core.domain.text import counted, one_line
from sidecar.core.domain.values import Actor, Change, FileCategory
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.observer import stranded_placeholders
from sidecar.core.store.store import Store
from sidecar.core.workspace.copy.changes import Unkept, saved_stamps, stamps_of, state_below, watched_files
from sidecar.core.workspace.copy.copy import Copy
from sidecar.core.workspace.copy.old_copies import open_copy
from sidecar.core.workspace.diffs import file_records
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.state import Move, State, files_lock, is_same
from sidecar.core.workspace.git import ignored_among

_BATCH_BYTES = 16 * 2**20


class CopyTracker:
    """Logs a running session's commands. In a throwaway copy there is nothing to log."""

    def __init__(self, journal: Journal, guard: PathGuard) -> None:
        self._journal, self._guard = journal, guard
        self._comparison: Comparison | None = None

    async def begin(self) -> None:
        """The copy's first state was kept when it was made."""

    @asynccontextmanager
    async def watching(self, call_id: str) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.record(call_id, is_brief=True)

    async def record(self, call_id: str, *, is_brief: bool) -> None:
        if (copy := self._guard.copy) and not copy.throwaway:
            await self._journal.in_turn(partial(self._record, copy, call_id))

    def _record(self, copy: Copy, call_id: str) -> None:
        self._comparison = self._comparison or Comparison(self._journal.store, copy)
        with files_lock():  # So a subagent's edit is in both the log and the file, or in neither.
            unkept = self._comparison.log(self._journal.id, "worker", call_id)
        if unkept:
            names = one_line(", ".join(unkept[:10]), 300)
            words = f"Apply and the diff miss {counted(len(unkept), 'file')}, too large or outside the project: {names}"
            self._journal.log_now(e.Noticed(text=words, in_fold=True))


class Comparison:
    """Of a copy with its session's log. Hold `files_lock` while it logs."""

    def __init__(self, store: Store, copy: Copy) -> None:
        self._store, self._copy = store, copy
        self._first = self._last = saved_stamps(copy)
        self._prefix = "".join(f"{step}/" for step in copy.folder.relative_to(copy.top).parts)

    def log(self, session_id: str, actor: Actor, call_id: str) -> list[str]:
        """Returns what has changed since the last time and cannot be logged, by name from the copy's top."""
        unkept: list[str] = []
        batch, size = list[Move](), 0
        for move in self._moves(unkept):
            batch.append(move)
            if (size := size + sum(map(len, move.blobs))) > _BATCH_BYTES:
                self._append(batch, session_id, actor, call_id)
                batch, size = [], 0
        if batch:
            self._append(batch, session_id, actor, call_id)
        # What a build leaves elsewhere in the repository is nobody's work.
        litter = ignored_among(self._copy.original, [name for name in unkept if not name.startswith(self._prefix)])
        return [name for name in unkept if name not in litter]

    def _append(self, moves: list[Move], session_id: str, actor: Actor, call_id: str) -> None:
        """The user's ignored files are marked, so that no diff shows what they held."""
        own = [move.path for move in moves if self._prefix + move.path in self._first]
        ignored, events = ignored_among(self._copy.project, own), list[e.Event]()
        for move in moves:
            category: FileCategory = "ignored" if move.path in ignored else "source"
            events.append(e.FileChanged(change=move.change, by="shell", call_id=call_id, category=category))
            events += stranded_placeholders(move)
        with self._store.writing(session_id, actor, str) as writer:
            writer.append(*events, blobs=[blob for move in moves for blob in move.blobs])

    def _moves(self, unkept: list[str]) -> Iterator[Move]:
        records = file_records(self._store, self._copy.home.name)[self._copy.logged_before :]
        logged = {
            self._prefix + r.event.change.path: r.event.change for r in records if isinstance(r.event, e.FileChanged)
        }
        last, self._last = self._last, (now := stamps_of(watched_files(self._copy)))
        suspects = {name for name, _ in last.items() ^ now.items()}
        suspects |= {name for name, change in logged.items() if change.after and name not in now}
        for name in sorted(suspects):
            try:
                os.fsencode(name).decode()  # The log holds only names in UTF-8.
                before, after = self._before(name, logged.get(name)), state_below(self._copy.top, name)
            except Unkept, UnicodeError:
                unkept.append(name)
                continue
            if not is_same(before, after):
                if name.startswith(self._prefix):
                    yield Move(name.removeprefix(self._prefix), before, after)
                else:
                    unkept.append(name)

    def _before(self, name: str, logged: Change | None) -> State | None:
        if logged:
            return State(self._store.blob(logged.after), logged.after_mode) if logged.after else None
        if (state := state_below(self._copy.start, name)) is None and name in self._first:
            raise Unkept(name)
        return state


def log_unseen_changes(store: Store, session_id: str, actor: Actor) -> list[Path]:
    """Log what an isolated session's copy has and its log lacks: the work of a background or crashed command.

    Returns the changed files that the log cannot hold, unless the project has them as they are. Hold `files_lock`.
    """
    copy = open_copy(fork_of(store.records(session_id, only=[e.Forked])))
    if copy is None or copy.throwaway:
        return []
    unkept = Comparison(store, copy).log(session_id, actor, "")
    _, differing, unmatched = filecmp.cmpfiles(copy.top, copy.original, unkept)
    return [copy.top / name for name in (*differing, *unmatched) if os.path.lexists(copy.top / name)]
