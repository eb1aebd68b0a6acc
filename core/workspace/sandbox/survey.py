"""Finding what a sandbox must guard in a project: repositories, protected files, and what Claude's rules restrict."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.system.walk import CLUTTER
from sidecar.core.workspace.files.protected import PROTECTED_FILES, PROTECTED_FOLDERS

MOST_FOLDERS = 30_000  # Below each starting point, the nearest first.
_SETTLED_NS = 50 * 10**6  # A folder's time may not show a second change within this long of the first.
_PROTECTED_NAMES = {*PROTECTED_FOLDERS, *PROTECTED_FILES}

type Kind = Literal["repository", "protected", "unreadable", "unwritable"]


class _Listing(NamedTuple):
    stamp: int | None
    folders: list[str]
    found: list[tuple[Kind, Path]]


class Survey:
    """A folder is listed again only when it has changed, so a second look costs one `stat` a folder."""

    def __init__(self, root: Path | None, permissions: Permissions) -> None:
        """With no `root`, it looks only where the rules point outside the project."""
        self._root, self._permissions = root, permissions
        self._listings: dict[str, _Listing] = {}

    def look(self) -> dict[Kind, list[Path]]:
        found: dict[Kind, list[Path]] = {"repository": [], "protected": [], "unreadable": [], "unwritable": []}
        for kind, place in dict.fromkeys([*self._below(self._root), *self._elsewhere()]):
            found[kind].append(place)
        return found

    def _elsewhere(self) -> Iterator[tuple[Kind, Path]]:
        """Each rule's plain beginning says where to look. One that could match anywhere binds only in the project."""
        for anchor, pattern in [*self._permissions.unreadable.anchored, *self._permissions.unwritable.anchored]:
            plain = re.split(r"(?:^|/)[^/]*[*?\[]", pattern)[0].strip("/")
            start = anchor / plain
            if start == Path(start.anchor) or (self._root and start.is_relative_to(self._root)):
                continue
            if kind := self._restriction(str(start), start.is_dir()):
                yield kind, start
            elif plain or anchor != self._permissions.project:
                yield from (each for each in self._below(start) if each[0] in ("unreadable", "unwritable"))

    def _below(self, start: Path | None) -> Iterator[tuple[Kind, Path]]:
        pending = deque([str(start)] if start else [])
        for _ in range(MOST_FOLDERS):
            if not pending:
                return
            with suppress(OSError):
                stamp = os.stat(folder := pending.popleft()).st_ctime_ns  # noqa: PTH116
                if (listing := self._listings.get(folder)) is None or listing.stamp != stamp:
                    self._listings[folder] = listing = self._listed(folder, stamp)
                pending += listing.folders
                yield from listing.found

    def _listed(self, folder: str, stamp: int) -> _Listing:
        listing = _Listing(stamp if time.time_ns() - stamp > _SETTLED_NS else None, [], [])
        has_rules = bool(self._permissions.unreadable or self._permissions.unwritable)
        for entry in os.scandir(folder):
            is_folder = entry.is_dir(follow_symlinks=False)
            if kind := self._restriction(entry.path, is_folder) if has_rules else None:
                listing.found.append((kind, Path(entry.path)))
            if entry.name == ".git":
                listing.found.append(("repository", Path(folder)))
            elif entry.name in _PROTECTED_NAMES:
                listing.found.append(("protected", Path(entry.path)))
            if is_folder and kind != "unreadable" and entry.name not in (".git", *CLUTTER):
                listing.folders.append(entry.path)
        return listing

    def _restriction(self, path: str, is_folder: bool) -> Kind | None:
        if self._permissions.unreadable.cover(path, is_folder=is_folder):
            return "unreadable"
        return "unwritable" if self._permissions.unwritable.cover(path, is_folder=is_folder) else None
