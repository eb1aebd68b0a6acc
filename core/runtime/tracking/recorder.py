"""Deciding whose each difference in the working folder is, and logging those that are or may be the session's."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sidecar.core.domain import events as e
from sidecar.core.domain.values import FileCategory
from sidecar.core.projections.changes import FileFingerprints
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.claims import Claims
from sidecar.core.runtime.tracking.observer import stranded_placeholders
from sidecar.core.workspace.files.baseline import blob_ids
from sidecar.core.workspace.files.head import Head
from sidecar.core.workspace.files.renames import Renamed, steps_of
from sidecar.core.workspace.files.snapshots import NOT_UTF8, Difference, Snapshots
from sidecar.core.workspace.files.state import Move, files_lock, fingerprint

_BATCH_BYTES = 16 * 2**20


class Watch(NamedTuple):
    """A command, and how things stood when it began."""

    call_id: str
    position: int  # In the log.
    time: float
    commit: str | None


class Recorder:
    def __init__(
        self,
        journal: Journal,
        fingerprints: FileFingerprints,
        snapshots: Snapshots,
        head: Head,
        watch: Watch,
        *,
        is_brief: bool = False,
        can_write: Callable[[Path], bool] | None = None,
    ) -> None:
        """`can_write` is the sandbox's answer, and None where there was no sandbox."""
        self._journal, self._fingerprints, self._snapshots = journal, fingerprints, snapshots
        self._head, self._watch, self._can_write = head, watch, can_write
        self._is_brief, self._root = is_brief, Path(journal.fork.workdir)
        self._claims = Claims(journal)
        self._events: list[e.Event] = []
        self._blobs: list[bytes] = []
        self._size = 0

    def record(self, differences: Sequence[Difference]) -> None:
        if not differences:
            return
        steps = steps_of(differences)
        with files_lock():  # So another sidecar's write is in its log by now.
            self._logged = self._claims.logged(self._watch.position)
        self._changes(steps.replaced)
        for renamed in steps.renames:
            self._rename(renamed)
        self._changes(steps.rest)
        self._flush()

    @cached_property
    def _from_head(self) -> dict[str, str | None]:
        return self._head.changes_since(self._watch.commit)

    def _is_writable(self, path: str) -> bool:
        return not self._can_write or self._can_write(self._root / path)

    def _rename(self, renamed: Renamed) -> None:
        (rename, category, files), root = renamed, self._root
        is_claimed = (root / rename.source, root / rename.target) in self._logged.renames
        if self._is_writable(rename.source) and self._is_writable(rename.target) and not is_claimed:
            call_id, doubtful = self._watch.call_id, not self._is_brief
            self._events.append(
                e.FileMoved(rename=rename, files=files, call_id=call_id, doubtful=doubtful, category=category)
            )

    def _changes(self, differences: Sequence[Difference]) -> None:
        for difference, move in self._snapshots.loaded(d for d in differences if self._is_writable(d.path)):
            came_with_head = self._came_with_head(difference, move)
            if came_with_head and self._can_write:  # With no sandbox, the command itself may have moved HEAD.
                continue
            if (claude := self._claims.claudes_part(difference.path, self._watch.time)) == "last":
                continue
            doubtful = not self._is_brief or came_with_head or claude == "maybe"
            if move:
                for part in self._unclaimed(move):
                    self._change(part, difference.category, doubtful, is_first=part.before is move.before)
            else:
                self._not_kept(difference, doubtful)

    def _came_with_head(self, difference: Difference, move: Move | None) -> bool:
        if difference.path not in self._from_head:
            return False
        if (blob := self._from_head[difference.path]) is None or difference.after is None:
            return blob is None and difference.after is None
        is_converted = difference.before and difference.before.is_lfs
        return bool(is_converted or not move or (move.after and blob in blob_ids(move.after.data, like=blob)))

    def _unclaimed(self, move: Move) -> Iterator[Move]:
        """The parts of a change before, between and after those that are logged already."""
        claimed = [change for change, _ in self._logged.changes.get(self._root / move.path, [])]
        state, start = move.before, fingerprint(move.before)
        seen = max((count for count, change in enumerate(claimed, 1) if change.after == start), default=0)
        for theirs in (Move.load(change, self._journal.blob) for change in claimed[seen:]):
            if fingerprint(state) != fingerprint(theirs.before):
                yield Move(move.path, state, theirs.before)
            state = theirs.after
        if state is move.before or fingerprint(state) != fingerprint(move.after):
            yield Move(move.path, state, move.after)

    def _change(self, move: Move, category: FileCategory, doubtful: bool, *, is_first: bool = False) -> None:
        change, call_id = move.change, self._watch.call_id
        if is_first:
            self._events += self._changed_beforehand(move.path, change.before)
        self._events.append(
            e.FileChanged(change=change, by="shell", call_id=call_id, doubtful=doubtful, category=category)
        )
        self._events += stranded_placeholders(move)
        self._blobs += move.blobs
        self._size += sum(map(len, move.blobs))
        if self._size > _BATCH_BYTES:
            self._flush()

    def _not_kept(self, difference: Difference, doubtful: bool) -> None:
        (path, before, after), category = difference, difference.category
        if category == "generated" and after:
            return
        how: e.UnkeptChange = "created" if before is None else "deleted" if after is None else "edited"
        for _, removal in self._snapshots.loaded([Difference(path, before, None)] if after else []):
            if removal:  # What it replaced is kept, at least.
                self._change(removal, category, doubtful)
                how = "replaced"
        name, call_id = NOT_UTF8.sub("\ufffd", path), self._watch.call_id
        self._events.append(e.FileNotKept(path=name, how=how, call_id=call_id, doubtful=doubtful, category=category))

    def _changed_beforehand(self, path: str, found: str | None) -> list[e.Event]:
        if self._fingerprints.expected.get(path, found) == found:
            return []
        claim = self._claims.on(path, found, self._fingerprints.known_at[path])
        seen = e.OutsideChangeSeen(path=path, fingerprint=found, who=claim.who if claim else None)
        return [] if claim and claim.is_ours else [seen]

    def _flush(self) -> None:
        if self._events:
            self._journal.log_now(*self._events, blobs=self._blobs)
        self._events, self._blobs, self._size = [], [], 0
