"""An entry for each path in a folder, brought up to date by reading only what has changed."""

import io
import os
import re
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sidecar.core.domain.values import FileCategory
from sidecar.core.system import system
from sidecar.core.workspace.files.baseline import Indexed
from sidecar.core.workspace.files.categories import Categories, is_dependencies_or_cache
from sidecar.core.workspace.files.kept_files import KeptFiles, ScannedPath
from sidecar.core.workspace.files.repositories import Repositories
from sidecar.core.workspace.files.stamps import Stamp, changed_paths

TOP = "."
_PASSED_OVER = re.compile(r"\.git|\.DS_Store|\.sidecar-\w+\.tmp")
_IGNORE_FILES = (".gitignore", ".ignore")


class Scan:
    def __init__(self, root: Path, kept: KeptFiles, repositories: Repositories, skipped: Collection[str]) -> None:
        self._root, self._kept, self._repositories, self._skipped = root, kept, repositories, skipped
        self._categories = Categories(root)
        self.entries: dict[str, ScannedPath] = {}
        self.unkept: set[str] = set()
        self._stamps: dict[str, Stamp | None] = {}  # None has the path read again.
        self._earlier: dict[str, ScannedPath | None] = {}  # What this update has replaced.
        self._by_inode: dict[int, ScannedPath] = {}  # The entries that this update may find elsewhere.
        self._is_first, self._began_ns = True, 0
        self.is_abandoned = False
        for path, entry in kept.entries().items():
            self._put(path, entry)

    def update(self) -> dict[str, ScannedPath | None]:
        """Returns the earlier entry of each path that may have changed."""
        self._earlier, self._is_first, self._began_ns = {}, not self.entries, time.time_ns()
        changed = [TOP] if self._is_first else changed_paths(self._root, self._stamps)
        self._by_inode = {entry.stamp.inode: entry for path in changed if (entry := self.entries.get(path))}
        if self._is_first:
            self._repositories.read("")
        if self._is_first or any(path.endswith(_IGNORE_FILES) for path in changed):
            self._categories.read_rules(self._repositories.ignore_files)
        pending = [(path, False) for path in sorted(changed, key=lambda path: (path != TOP, path), reverse=True)]
        while pending and not self.is_abandoned:
            pending += self._visit(*pending.pop())
        self._repositories.forget_indexes()
        return self._earlier

    def _visit(self, path: str, is_measured: bool) -> list[tuple[str, bool]]:
        """Returns the new paths within it, each with whether room for it has been found. Its files come last."""
        old, above = self.entries.get(path), self.entries.get(path.rpartition("/")[0] or TOP)
        entry, inner = None, list[tuple[str, bool]]()
        try:
            if path == TOP or (above and above.is_entered):
                stamp, around = Stamp.of(os.lstat(f"{self._root}/{path}")), above.category if above else "source"
                if stat.S_ISDIR(stamp.mode):
                    entry, inner = self._folder(path, stamp, old, around, is_measured)
                elif stat.S_ISREG(stamp.mode) or stat.S_ISLNK(stamp.mode):
                    entry = self._file(path, stamp, old, around)
        except PermissionError:  # Nothing shows that it is gone.
            entry = old
        except FileNotFoundError, NotADirectoryError:
            pass
        self._put(path, entry)
        if old and old.is_entered and entry and stat.S_ISLNK(entry.stamp.mode):
            # Through the link, what the folder held may look as if it were still there.
            return [(other, False) for other in sorted(self.entries, reverse=True) if other.startswith(f"{path}/")]
        return inner

    def _folder(
        self, path: str, stamp: Stamp, old: ScannedPath | None, around: FileCategory, is_measured: bool
    ) -> tuple[ScannedPath, list[tuple[str, bool]]]:
        known = old if old and old.is_folder else self._moved_here(stamp)
        if known:
            category, enters = known.category, known.is_entered
        elif path == TOP:
            category, enters = "source", True
        else:
            category = self._categories.of_folder(path, around)
            if self._is_first and os.path.lexists(f"{self._root}/{path}/.git"):
                self._repositories.read(f"{path}/")
            if path in self._repositories.folders:
                enters, is_measured = True, False
            elif category == "generated" and is_dependencies_or_cache(f"{self._root}/{path}"):
                enters = False
            else:
                is_measured = is_measured and category == around
                enters = is_measured = is_measured or self._categories.has_room_for_folder(path, category)
        if not enters:
            return ScannedPath(stamp, category), []
        try:
            found = sorted(os.scandir(f"{self._root}/{path}"), key=lambda item: not item.is_dir(follow_symlinks=False))
        except PermissionError:
            return known or ScannedPath(stamp, category), []
        prefix = "" if path == TOP else f"{path}/"
        inner = [prefix + item.name for item in found if not _PASSED_OVER.fullmatch(item.name)]
        new = [name for name in inner if name not in self.entries and name not in self._skipped]
        if known and any(name.endswith(_IGNORE_FILES) for name in new):
            self._categories.read_rules(self._repositories.ignore_files)
        entry = ScannedPath(stamp, category, stamp.is_older_than(self._began_ns), is_entered=True)
        return entry, [(name, is_measured) for name in new]

    def _moved_here(self, stamp: Stamp) -> ScannedPath | None:
        entry = self._by_inode.get(stamp.inode)
        is_same = entry and entry.stamp.identity == stamp.identity and entry.is_folder == stat.S_ISDIR(stamp.mode)
        return entry if is_same else None

    def _file(self, path: str, stamp: Stamp, old: ScannedPath | None, around: FileCategory) -> ScannedPath:
        moved = self._moved_here(stamp)
        if moved and ((moved.is_settled and moved.stamp == stamp) or moved.is_lfs or not moved.is_kept):
            return moved._replace(stamp=stamp)
        is_settled = stamp.is_older_than(self._began_ns)
        known = moved or (old if old and not old.is_folder else None)
        repository, indexed = self._repositories.indexed.get(path, ("", None))
        if known and known.blob and not known.is_lfs:
            repository, indexed = known.repository, Indexed(known.blob, known.stamp.size, None)
        if indexed:
            category: FileCategory = "source"
        else:
            category = known.category if known else self._categories.of_file(path, stamp.size, around)
        try:
            if indexed and self._is_as_indexed(path, stamp, indexed):
                return ScannedPath(
                    stamp, category, is_settled, False, None, indexed.blob, repository, bool(indexed.lfs_id)
                )
            had_room = known and known.fingerprint and stamp.size <= known.stamp.size
            if had_room or self._categories.has_room_for_file(stamp.size, category):
                with self._opened(path, stamp) as file:
                    return ScannedPath(stamp, category, is_settled, fingerprint=self._kept.keep(_content(file, stamp)))
        except PermissionError:
            pass
        return ScannedPath(stamp, category)

    def _is_as_indexed(self, path: str, stamp: Stamp, indexed: Indexed) -> bool:
        if indexed.size != stamp.size or indexed.vouches_for(stamp):
            return indexed.size == stamp.size
        with self._opened(path, stamp) as file:
            return indexed.matches(file)

    @contextmanager
    def _opened(self, path: str, stamp: Stamp) -> Iterator[BinaryIO]:
        # Even while this runs, a sandboxed command can swap a folder for a link to what it may not read.
        with system.opened_folder(self._root, path) as (folder, name):
            if stat.S_ISLNK(stamp.mode):
                yield io.BytesIO(os.fsencode(os.readlink(name, dir_fd=folder)))
            else:
                with os.fdopen(os.open(name, system.read_flags, dir_fd=folder), "rb") as file:
                    yield file

    def _put(self, path: str, entry: ScannedPath | None) -> None:
        old = self.entries.get(path)
        self._earlier.setdefault(path, old)
        self._categories.count(old, -1)
        self._categories.count(entry, 1)
        self.unkept.discard(path)
        if entry is None:
            self.entries.pop(path, None)
            self._stamps.pop(path, None)
            return
        self.entries[path], self._stamps[path] = entry, entry.stamp if entry.is_settled else None
        if not entry.is_kept:
            self.unkept.add(path)


def _content(file: BinaryIO, stamp: Stamp) -> bytes:
    """No more than there was room for. Windows gives a link's size as 0."""
    return file.read(-1 if stat.S_ISLNK(stamp.mode) else stamp.size)
