"""Where a path that a model names really leads, and whether it may go there at all."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.system import system
from sidecar.core.system.paths import make_private, typed_path
from sidecar.core.workspace.files.protected import is_git_internal, is_protected, private_places
lazy from sidecar.core.workspace.copy.copy import Copy

_TMPDIR = re.compile(r"^\$(?:TMPDIR|\{TMPDIR\})(?=/|$)")


@dataclass(frozen=True)
class Place:
    path: Path  # With no symlink left in it.
    name: str  # Relative to the working folder, or absolute when outside it.
    inside: bool
    protected: bool
    temporary: bool = False  # It is in the session's temporary folder.


class PathGuard:
    def __init__(self, root: Path, project: Path, own_temporary: Path | None = None) -> None:
        """`root` is the working folder: the project, or its copy."""
        self.root, self.project, self.own_temporary = root, project, own_temporary
        self.copy: Copy | None = None
        self._top, self._original = root, project  # All that a copy holds, and what it is a copy of.
        self._uncopied: list[Path] = []  # These are read in the original.

    def work_in(self, copy: Copy | None) -> None:
        """From now on, in this copy, or else in the project itself."""
        self.copy, self.root = copy, copy.folder if copy else self.project
        self._top, self._original = (copy.top, copy.original) if copy else (self.project, self.project)
        self._uncopied = [copy.original / name for name in (*copy.shared, *copy.withheld)] if copy else []

    @property
    def temporary(self) -> Path | None:
        """The session's TMPDIR. That of a throwaway copy goes with the copy."""
        return self.copy.scratch if self.copy and self.copy.throwaway and self.own_temporary else self.own_temporary

    def make_temporary(self) -> Path:
        assert self.temporary
        if self.temporary.is_symlink():
            raise Refused(f"The temporary folder, {self.temporary}, has been replaced by a link. Remove it.")
        make_private(self.temporary).chmod(0o700)  # This fails if another user made it first.
        return self.temporary

    def in_project(self, name: str | Path) -> Path:
        """The real file that a name, or a path in the copy, stands for."""
        path = Path(os.path.normpath(self.root / name))
        return self._original / path.relative_to(self._top) if path.is_relative_to(self._top) else path

    @cached_property
    def permissions(self) -> Permissions:
        return Permissions(self.project)

    @cached_property
    def _private(self) -> list[str]:
        return [_folded(place) for place in private_places()]

    def locate(self, given: str, *, writing: bool = False) -> Place:
        """Raises Refused for what no agent may touch, whatever the user would answer."""
        if "\0" in given:
            raise Refused("A path cannot hold a NUL character.")
        spelt_out = _TMPDIR.sub(lambda found: str(self.temporary or found[0]), given)
        typed = self._in_root(self.root / typed_path(system.native_path(spelt_out)))
        self._refuse_roundabout(typed, given)
        typed_name = self._name(Path(os.path.normpath(typed)))
        path = Path(os.path.realpath(self._in_root(Path(os.path.realpath(typed)))))
        self._refuse_roundabout(path, given)
        name = self._name(path)
        if self.is_private(path):
            raise Refused(f"{given} holds keys, transcripts or Sidecar's own store, which no sidecar may touch.")
        for known_as in (name, typed_name):
            if self.permissions.denies(self.in_project(known_as), writing=writing):
                raise Refused(f"Claude's permissions.deny rules forbid {'editing' if writing else 'reading'} {given}.")
            if writing and is_git_internal(known_as):
                raise Refused("Nothing may be written into .git.")
        is_shared = any(map(path.is_relative_to, self._uncopied))
        if writing and is_shared:
            raise Refused(f"{given} is not part of the copy, so it can only be read.")
        is_inside = path.is_relative_to(self.root if writing else self._top) or is_shared
        return Place(path, name, is_inside, is_protected(name) or is_protected(typed_name), self._is_temporary(path))

    def is_private(self, path: Path) -> bool:
        """A working folder that is itself inside a private place, as a copy is, stays open."""
        if system.is_roundabout(path, self.root):
            return True
        if self._is_temporary(path):
            return False
        folded, root = _folded(path), _folded(self._top)
        holders = [place for place in self._private if folded.startswith(place)]
        return any(not (root.startswith(place) and folded.startswith(root)) for place in holders)

    def _is_temporary(self, path: Path) -> bool:
        return bool(self.temporary and path.is_relative_to(self.temporary))

    def _refuse_roundabout(self, path: Path, given: str) -> None:
        if system.is_roundabout(path, self.root):
            raise Refused(f"{given} goes through a share, a device or a volume's second name. Use its ordinary path.")

    def _in_root(self, path: Path) -> Path:
        if self.root == self.project or self._is_temporary(path):
            return path
        if any(map((real := self.in_project(path)).is_relative_to, self._uncopied)):
            return real
        if path.is_relative_to(self._original) and not path.is_relative_to(self._top):
            return self._top / path.relative_to(self._original)
        return path

    def _name(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def _folded(path: Path) -> str:
    """For comparing on file systems that ignore letter case."""
    return f"{path}{os.sep}".casefold()
