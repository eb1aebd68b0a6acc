"""One undo: going through a session's standing changes from the last to the first."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from sidecar.core.commands.merging import carry_out, changes_of, clash_lines, planned
from sidecar.core.commands.moving import is_done, move_one
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Actor, Rename
from sidecar.core.projections.undo_steps import Edited, FileHistory, Moved, UndoSteps
from sidecar.core.store.store import Store
from sidecar.core.workspace.files.merge import Clash, replayed
from sidecar.core.workspace.files.state import Move, State, fingerprint, is_same, state_of

_AS_ASKED = "as it is, as asked"
_IN_DOUBT = "with what changed while a command ran"


class UndoRun:
    def __init__(
        self, store: Store, session: Session, actor: Actor, steps: UndoSteps, doubtful: bool, keep: set[str]
    ) -> None:
        self._store, self._session, self._actor, self._steps = store, session, actor, steps
        self._project, self._takes_doubtful, self._keep = Path(session.project), doubtful, keep
        self._unmoved: set[str] = set()  # Both ends of each move that stays.
        self._holding: set[str] = set()  # Those, and the folders that hold them.
        self._left_edits: dict[str, list[Edited]] = {}  # Doubtful ones, by where their file is now.
        self._continues = False
        self.taken: list[str] = []  # A sentence for each.
        self.clashes: list[str] = []
        self.left: dict[str, str] = {}  # Each path, and why.

    def in_doubt(self) -> list[str]:
        """The paths for which the answer about doubtful changes would make a difference."""
        standing = self._steps.standing()
        has_moves = any(isinstance(step, Moved) for step in standing)
        paths = [path for path, event in self._unkept() if event.doubtful]
        for step in standing:
            if isinstance(step, Moved):
                if (
                    step.doubtful
                    and not self._is_kept_move(step)
                    and not is_done(self._project, step.rename.reversed())
                ):
                    paths.append(step.rename.target)
            elif any(edit.doubtful for edit in step.edits) and not _is_within(step.path, self._keep):
                paths += [step.path] if has_moves or not self._is_as_before(step) else []
        return sorted(set(paths))

    def take_all(self) -> None:
        self._name_the_unkept()
        for is_move, run in groupby(reversed(self._steps.standing()), key=lambda step: isinstance(step, Moved)):
            steps = list(run)
            if is_move:
                self._move_back([step for step in steps if isinstance(step, Moved)])
            else:
                self._restore({step.path: step for step in reversed(steps) if isinstance(step, FileHistory)})

    def _unkept(self) -> Iterator[tuple[str, e.FileNotKept]]:
        """Those that the user has not put right, nor asked to keep."""
        for path, event in self._steps.not_kept.items():
            exists = os.path.lexists(self._project / path)
            if (event.how == "edited" or exists != (event.how == "deleted")) and not _is_within(path, self._keep):
                yield path, event

    def _name_the_unkept(self) -> None:
        for path, event in list(self._unkept()):
            if event.doubtful and not self._takes_doubtful:
                self.left[path] = _IN_DOUBT
            elif event.how in ("created", "replaced"):
                self.clashes.append(f"{path}: no copy of it can be kept, so remove it yourself and undo again")
            else:
                self.clashes.append(f"{path}: it was {event.how}, and no copy of it could be kept")
            if event.how == "replaced":
                self._keep.add(path)
                self.left.setdefault(path, "as it is")

    def _is_kept_move(self, step: Moved) -> bool:
        return _is_within(step.rename.source, self._keep) or _is_within(step.rename.target, self._keep)

    def _is_as_before(self, history: FileHistory) -> bool:
        with suppress(OSError):
            return is_same(state_of(self._project / history.path), self._moves(history)[0].before)
        return False

    def _move_back(self, steps: Sequence[Moved]) -> None:
        """A move destroys nothing, so it is logged after it is made."""
        done: list[Rename] = []
        clashes: dict[str, str] = {}
        for step in steps:
            back = step.rename.reversed()
            if self._is_kept_move(step) or (step.doubtful and not self._takes_doubtful):
                self.left[back.source] = _AS_ASKED if self._is_kept_move(step) else _IN_DOUBT
            elif any(end in self._holding or _is_within(end, self._unmoved) for end in (back.source, back.target)):
                clashes[back.source] = "a later move of it stays"
            elif problem := move_one(self._project, back):
                clashes[back.source] = problem
            else:
                done.append(back)
                for path in back.touched(self._left_edits):
                    self._left_edits[back.applied_to(path)] = self._left_edits.pop(path)
                self._keep |= {back.applied_to(path) for path in self._keep}
                self.taken.append(f"Moved {one_line(back.source, 300)} back to {one_line(back.target, 300)}")
                continue
            self._unmoved |= {back.source, back.target}
            self._holding |= {place for end in (back.source, back.target) for place in with_folders(end)}
        event = self._event((), clash_lines(clashes), list(clashes), renames=done)
        if done or clashes:
            with self._store.writing(self._session.id, self._actor, str) as writer:
                writer.append(event)

    def _restore(self, histories: dict[str, FileHistory]) -> None:
        wanted = []
        for path, history in histories.items():
            history.edits += self._left_edits.pop(path, [])
            doubts = [edit.doubtful and not self._takes_doubtful for edit in history.edits]
            if _is_within(path, self._keep):
                self.left.setdefault(path, _AS_ASKED)
                continue
            if any(doubts):
                self.left[path] = _IN_DOUBT
            if all(doubts):
                self._left_edits[path] = history.edits
            else:
                wanted.append(path)
        results: dict[str, Move] = {}

        def undone(path: str, current: State | None) -> State | None:
            results[path] = Move(path, current, self._undone(histories[path], current))
            return results[path].after

        moves, clashes = planned(self._session, wanted, undone)
        idle = [move for move in results.values() if is_same(move.before, move.after)]  # It is as it was already.
        settled = {move.path for move in (*moves, *idle)}
        if not (settled or clashes):
            return
        event = self._event([*moves, *idle], clash_lines(clashes), [path for path in wanted if path not in settled])
        try:
            carry_out(self._store, self._session, self._actor, moves, event, also_logged=idle)
        except Refused as refusal:
            if not self.taken:
                raise
            self.clashes.append(str(refusal))
        else:
            self.taken += [f"Took back {one_line(m.path, 300)}" + " by deleting it" * (m.after is None) for m in moves]

    def _event(
        self, moves: Sequence[Move], clashes: Sequence[str], clashed: Sequence[str], renames: Sequence[Rename] = ()
    ) -> e.ChangesUndone:
        self.clashes += clashes
        continues, self._continues = self._continues, self._continues or bool(moves or renames)
        return e.ChangesUndone(
            changes=changes_of(moves),
            renames=tuple(renames),
            clashes=tuple(clashes),
            clashed=tuple(clashed),
            left=tuple(move.path for move in moves if move.path in self.left),
            continues=continues,
        )

    def _moves(self, history: FileHistory) -> list[Move]:
        return [Move.load(edit.change, self._store.blob) for edit in history.edits]

    def _undone(self, history: FileHistory, current: State | None) -> State | None:
        if _is_within(history.path, self._unmoved):
            raise Clash("a later move of it stays")
        moves = self._moves(history)
        if is_same(current, moves[0].before):
            return current
        is_as_left = fingerprint(current) == self._steps.left_as.get(history.path, "")
        if not (is_as_left or is_same(current, moves[-1].after) or is_same(current, moves[-1].before)):
            raise Clash("it has changed since the session last changed it")
        try:
            for edit, move in zip(reversed(history.edits), reversed(moves), strict=True):
                if self._takes_doubtful or not edit.doubtful:
                    current = replayed(move.reversed(), current)
        except Clash as clash:
            raise Clash("the session's change overlaps another, which stays") from clash
        return current


def _is_within(path: str, places: set[str]) -> bool:
    return bool(places) and not places.isdisjoint(with_folders(path))


def with_folders(path: str) -> list[str]:
    """The path, and that of each folder that holds it."""
    return [path, *(folder.as_posix() for folder in Path(path).parents[:-1])]
