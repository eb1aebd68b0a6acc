"""What undo would take back, and what redo would put back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sidecar.core.domain import events as e
from sidecar.core.domain.values import Change, FileCategory, Rename


@dataclass(frozen=True, eq=False)
class Edited:
    change: Change
    doubtful: bool = False
    category: FileCategory = "source"
    by_command: bool = False


@dataclass(frozen=True, eq=False)
class Moved:
    rename: Rename
    doubtful: bool = False


@dataclass
class FileHistory:
    """A file's changes between two moves of it."""

    path: str
    edits: list[Edited] = field(default_factory=list)


type Step = Edited | Moved
type _Undo = list[tuple[e.ChangesUndone, list[Step]]]  # Each of its events, with what that took.


class UndoSteps:
    """Of a session and its subagents, given their records in order."""

    def __init__(self, records: Iterable[e.Record], *, isolated: bool) -> None:
        self._steps: list[Step] = []
        self._undos: list[_Undo] = []  # Redo reaches them one by one, from the last. None is empty.
        self.not_kept: dict[str, e.FileNotKept] = {}
        self.left_as: dict[str, str | None] = {}  # The fingerprint of a file of which undo took only a part.
        for record in records:
            match record.event:
                case e.FileChanged() as event if not isolated:
                    self._steps.append(Edited(event.change, event.doubtful, event.category, event.by == "shell"))
                case e.FileMoved() as event if not isolated:
                    self._steps.append(Moved(event.rename, event.doubtful))
                case e.FileNotKept() as event if not isolated and event.category != "generated":
                    self._note_unkept(event)
                case e.ChangesUndone() as event if event.changes or event.renames:
                    self._take(event)
                case e.ChangesApplied() as event if event.changes or event.renames:
                    self._put_back(event)

    @property
    def can_undo(self) -> bool:
        return bool(self._steps)

    @property
    def to_redo(self) -> list[e.ChangesUndone]:
        """The events of the last undo, in the order in which redo reverses them."""
        return [event for event, _ in reversed(self._undos[-1])] if self._undos else []

    @property
    def doubtful_edits_taken(self) -> list[Edited]:
        steps = (step for undo in self._undos for _, taken in undo for step in taken)
        return [step for step in steps if isinstance(step, Edited) and step.doubtful]

    def standing(self) -> list[FileHistory | Moved]:
        """Oldest first."""
        found: list[FileHistory | Moved] = []
        unmoved: dict[str, FileHistory] = {}
        for step in self._steps:
            if isinstance(step, Moved):
                found.append(step)
                for path in step.rename.touched(unmoved):
                    del unmoved[path]
                continue
            if step.change.path not in unmoved:
                found.append(unmoved.setdefault(step.change.path, FileHistory(step.change.path)))
            unmoved[step.change.path].edits.append(step)
        return found

    def _note_unkept(self, event: e.FileNotKept) -> None:
        earlier = self.not_kept.get(event.path)
        if not (earlier and earlier.how in ("created", "replaced")):  # What it made itself, it may change again.
            self.not_kept[event.path] = event

    def _take(self, event: e.ChangesUndone) -> None:
        latest = {step.path: step for step in self.standing() if isinstance(step, FileHistory)} if event.changes else {}
        taken: list[Step] = []
        left = set(event.left)
        for change in event.changes:
            edits = latest[change.path].edits if change.path in latest else []
            taken += [edit for edit in edits if not (edit.doubtful and change.path in left)]
            self.left_as[change.path] = change.after
        gone = set(taken)
        self._steps = [step for step in self._steps if step not in gone]
        for back in event.renames:
            taken += self._move_back(back)
        if not (self._undos and event.continues):
            self._undos.append([])
        self._undos[-1].append((event, taken))

    def _move_back(self, back: Rename) -> Sequence[Step]:
        """What stays of the later changes to those files goes with them."""
        forth = back.reversed()
        for index in reversed(range(len(self._steps))):
            step = self._steps[index]
            if isinstance(step, Moved) and step.rename == forth:
                return [self._steps.pop(index)]
            if isinstance(step, Edited) and (path := back.applied_to(step.change.path)) != step.change.path:
                self._steps[index] = replace(step, change=step.change.model_copy(update={"path": path}))
                self.left_as[path] = self.left_as.pop(step.change.path, step.change.after)
        return []

    def _put_back(self, event: e.ChangesApplied) -> None:
        """What was doubtful is so again."""
        taken = self._undos[-1].pop()[1] if self._undos else []
        if self._undos and not self._undos[-1]:
            self._undos.pop()
        moves = {step.rename: step for step in taken if isinstance(step, Moved)}
        self._steps += [moves.get(rename, Moved(rename)) for rename in event.renames]
        edits: dict[str, list[Edited]] = {}
        for step in taken:
            if isinstance(step, Edited):
                edits.setdefault(step.change.path, []).append(step)
        for change in event.changes:
            earlier = edits.get(change.path, [])
            whole = replace(earlier[0], change=change) if earlier else Edited(change)
            self._steps += earlier if any(edit.doubtful for edit in earlier) else [whole]
