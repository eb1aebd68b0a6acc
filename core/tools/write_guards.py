"""The guards that every tool's change to a file goes through."""

import asyncio
import stat
from collections.abc import Callable, Sequence

from sidecar.core.domain import events as e
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.projections.changes import FileFingerprints
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.claims import Claims
from sidecar.core.runtime.tracking.observer import stranded_placeholders
from sidecar.core.system.paths import exists
from sidecar.core.workspace.files.guard import Place
from sidecar.core.workspace.files.patch import patch_of
from sidecar.core.workspace.files.state import LARGEST_FILE, Move, State, files_lock, fingerprint, put_state, state_of

_STRANDED = " It holds a [REDACTED:…] placeholder as plain text: a secret never moves to another file."


Files = dict[str, State | None]  # By the path as the model gave it. None means that there is no such file.


class FileChanger:
    def __init__(self, journal: Journal, approvals: Approvals) -> None:
        self._journal, self._approvals = journal, approvals
        self._fingerprints = journal.watch(FileFingerprints())

    async def change(
        self,
        call_id: str,
        paths: Sequence[str],
        rewrite: Callable[[Files], None],
        show: Callable[[Move], str] | None = None,
    ) -> str:
        """Nothing is written until every change has been worked out and allowed. Returns what to tell the model."""
        journal = self._journal
        places = {path: await self._approvals.reach(call_id, path, writing=True) for path in dict.fromkeys(paths)}
        if len({place.path for place in places.values()}) < len(places):
            raise ToolFailed("Two of these paths are the same file. Name each file in one way.")
        for place in places.values():
            if place.protected and journal.run.mode == "headless":
                raise ToolRefused(f"{place.name} makes agents run commands, so it cannot be written headless.")

        def prepare() -> dict[str, Move]:
            before = {path: self._as_last_seen(place) for path, place in places.items()}
            rewrite(after := dict(before))
            return {
                path: Move(places[path].name, before[path], after[path])
                for path in places
                if before[path] != after[path]
            }

        def commit() -> None:
            with files_lock():
                for path, move in moves.items():
                    place = self._approvals.guard.locate(path, writing=True)
                    if place != places[path] or self._as_last_seen(place) != move.before:
                        raise ToolRefused(f"{move.path} has just changed. Read it again.")
                for path, move in sorted(moves.items(), key=lambda item: item[1].after is None):  # Deletions go last.
                    self._put(call_id, places[path], move)

        if not (moves := await journal.in_turn(prepare)):
            return f"{', '.join(place.name for place in places.values())} already has that content."
        for path, move in moves.items():
            await self._permit(call_id, places[path], move)
        await journal.in_turn(commit)
        lines = []
        for move in moves.values():
            if stranded := stranded_placeholders(move):
                await journal.log(*stranded)
            verb = "Deleted" if move.after is None else "Wrote" if move.before else "Created"
            lines += [
                f"{verb} {move.path}.{_STRANDED if stranded else ''}",
                await asyncio.to_thread(show, move) if show else "",
            ]
        return "\n".join(filter(None, lines))

    async def _permit(self, call_id: str, place: Place, move: Move) -> None:
        is_headless = self._journal.run.mode == "headless"
        is_read_only = bool(move.before and not (move.before.mode or 0) & stat.S_IWUSR)
        if is_read_only and is_headless:
            raise ToolRefused(f"{place.name} is marked read-only, and nobody can be asked headless. Leave it as it is.")
        diff = "" if is_headless else (await asyncio.to_thread(patch_of, move, self._journal.redact)).text
        await self._approvals.permit(call_id, "edit", place.name, diff, always_ask=place.protected or is_read_only)

    def _put(self, call_id: str, place: Place, move: Move) -> None:
        """Logged first: a kill between the two then leaves a change that undo finds already undone."""
        if place.temporary:  # It is no part of the project, so neither undo nor the fold needs it.
            self._approvals.guard.make_temporary()
            put_state(place.path, move.after)
            return
        if self._journal.fork.is_throwaway:  # There is nothing to undo or apply.
            put_state(place.path, move.after)
            self._journal.log_now(e.FileSeen(path=place.name, fingerprint=fingerprint(move.after) or ""))
            return
        self._journal.log_now(e.FileChanged(change=move.change, by="tool", call_id=call_id), blobs=move.blobs)
        try:
            if state_of(place.path) != move.before:  # An editor does not wait for the lock, or for the log.
                raise ToolRefused(f"{place.name} has just changed. Read it again.")
            put_state(place.path, move.after)
        except OSError, ToolRefused:
            self._journal.log_now(e.FileChanged(change=move.reversed().change, by="tool", call_id=call_id))
            raise

    def _as_last_seen(self, place: Place) -> State | None:
        """The file, unless it differs from what the model last saw."""
        name, fingerprints = place.name, self._fingerprints
        state = regular_file(place, LARGEST_FILE)
        found = fingerprint(state)
        if place.temporary or found == fingerprints.read.get(name):
            return state
        if fingerprints.read.get(name) is None:
            raise ToolRefused(f"{name} exists, and you have not read it. Read it first.")
        told = fingerprints.foreign.get(name)
        claim = Claims(self._journal).on(name, found, fingerprints.known_at[name])
        is_ours = (found == fingerprints.expected[name] and not told) or bool(claim and claim.is_ours)
        is_ours |= self._journal.fork.is_throwaway
        if found is None and (is_ours or (told and told.write_refused)):  # It knows that the file is gone.
            return None
        if not is_ours:
            who = claim.who if claim else None
            self._journal.log_now(e.OutsideChangeSeen(path=name, fingerprint=found, who=who, write_refused=True))
        if found is None:
            raise ToolRefused(f"{name} was deleted after you read it. Write it again only if it should come back.")
        raise ToolRefused(f"{name} has changed since you read it. Read it again.")


def regular_file(place: Place, most: int) -> State | None:
    if not exists(place.path):
        return None
    if not place.path.is_file():
        raise ToolFailed(f"{place.name} is not a regular file.")
    if place.path.stat().st_size > most:
        raise ToolFailed(f"{place.name} is over the limit of {most // 2**20} MB.")
    return state_of(place.path)


def existing(name: str, state: State | None) -> State:
    if state is None:
        raise ToolFailed(f"{name} does not exist. Find it with glob.")
    return state
