"""What was read and changed in the project, by the session and by others."""

from collections.abc import Iterable
from typing import Literal

from sidecar.core.domain.events.base import Event
from sidecar.core.domain.events.registry import stored
from sidecar.core.domain.values import Change, FileCategory, FilePath, Identifier, RedactedText, Rename

UnkeptChange = Literal["created", "edited", "deleted", "replaced"]  # What was replaced is kept, at least.


@stored
class FileSeen(Event):
    path: FilePath
    fingerprint: Identifier


@stored
class FileChanged(Event):
    change: Change
    by: Literal["tool", "shell"]
    call_id: Identifier
    doubtful: bool = False  # It changed while a command ran, but someone else may have done it.
    category: FileCategory = "source"

    def file_changes(self) -> Iterable[Change]:
        return [self.change]


@stored
class FileMoved(Event):
    """A command moved a file or a folder. Later events name what it holds by the new path."""

    rename: Rename
    files: tuple[FilePath, ...] = ()  # The source files in a folder, by their paths within it.
    call_id: Identifier
    doubtful: bool = False
    category: FileCategory = "source"


@stored
class FileNotKept(Event):
    """A command changed a file or a folder of which there is no copy, usually because of its size."""

    path: FilePath
    how: UnkeptChange
    call_id: Identifier
    doubtful: bool = False
    category: FileCategory = "source"


@stored
class OutsideChangeSeen(Event):
    """A file that the session read or wrote was changed by someone else."""

    path: FilePath
    fingerprint: Identifier | None
    who: RedactedText | None = None
    write_refused: bool = False


@stored
class ReferencesChecked(Event):
    unconfirmed: tuple[RedactedText, ...]


class ChangesMoved(Event):
    """An undo or an apply. `changes` keeps what it replaced."""

    changes: tuple[Change, ...]
    clashes: tuple[RedactedText, ...] = ()
    renames: tuple[Rename, ...] = ()
    left: tuple[FilePath, ...] = ()

    def file_changes(self) -> Iterable[Change]:
        return self.changes


@stored
class ChangesUndone(ChangesMoved):
    """It has either changes or renames. Of a file in `left`, the doubtful changes stay."""

    clashed: tuple[FilePath, ...] = ()
    continues: bool = False  # It is part of the same undo as the one before.


@stored
class ChangesApplied(ChangesMoved):
    pass
