"""A file's true bytes and mode: reading them, and putting them back."""

import os
import stat
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.values import Change
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import lock_file

LARGEST_FILE = 20 * 2**20  # That can be edited or tracked.


class State(NamedTuple):
    data: bytes  # A symlink's is its target.
    mode: int | None  # None leaves it to the umask.

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode or 0)


def files_lock() -> AbstractContextManager[object]:
    """Makes a check and the write that follows it one step among sidecars."""
    return FileLock(lock_file("files"), poll_interval=0.005)


def state_of(path: Path) -> State | None:
    """None when there is neither a file nor a link."""
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return State(os.fsencode(path.readlink()), stat.S_IFLNK)
        return State(path.read_bytes(), mode) if stat.S_ISREG(mode) else None
    except FileNotFoundError, NotADirectoryError:
        return None


def fingerprint(state: State | None) -> str | None:
    return blob_id(state.data) if state else None


def is_same(one: State | None, other: State | None) -> bool:
    """As git sees it: of a mode, only the run bit and being a link count."""
    if one is None or other is None:
        return one is other
    return one.data == other.data and git_mode(one) == git_mode(other)


def git_mode(state: State) -> str:
    return "120000" if state.is_link else "100755" if (state.mode or 0) & stat.S_IXUSR else "100644"


def put_state(path: Path, state: State | None) -> None:
    if state is None or state.is_link or path.is_symlink():
        path.unlink(missing_ok=True)
    if state is None:
        return
    make_way(path)
    if state.is_link:
        path.symlink_to(os.fsdecode(state.data))
    else:
        write_atomically(path, state.data, None if state.mode is None else stat.S_IMODE(state.mode))


def make_way(path: Path) -> None:
    """Create the folders above it, and remove a folder at it that holds no file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        folders = [path, *path.rglob("*")]
        if all(folder.is_dir() and not folder.is_symlink() for folder in folders):
            for folder in sorted(folders, reverse=True):
                folder.rmdir()


class Move(NamedTuple):
    """A change with its bytes at hand."""

    path: str
    before: State | None
    after: State | None

    @classmethod
    def load(cls, change: Change, blob: Callable[[str], bytes]) -> Move:
        before = State(blob(change.before), change.before_mode) if change.before else None
        return cls(change.path, before, State(blob(change.after), change.after_mode) if change.after else None)

    @property
    def change(self) -> Change:
        return Change(
            path=self.path,
            before=fingerprint(self.before),
            after=fingerprint(self.after),
            before_mode=self.before.mode if self.before else None,
            after_mode=self.after.mode if self.after else None,
        )

    @property
    def blobs(self) -> list[bytes]:
        return [state.data for state in (self.before, self.after) if state]

    def reversed(self) -> Move:
        return Move(self.path, self.after, self.before)
