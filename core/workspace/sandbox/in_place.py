"""The sandbox of a session that works in the project itself."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.system import system
from sidecar.core.system.paths import repository_root
from sidecar.core.workspace.files.protected import PROTECTED, PROTECTED_FILES, PROTECTED_FOLDERS
from sidecar.core.workspace.git import tracked_files
from sidecar.core.workspace.sandbox.confinement import can_mount
from sidecar.core.workspace.sandbox.policy import SandboxPolicy
from sidecar.core.workspace.sandbox.rules import chosen_folders, git_places, project_policy, real, restrict
from sidecar.core.workspace.sandbox.survey import Kind, Survey

MOST_READ_ONLY = 500  # Each is a mount, and slows the sandbox's start.


class ProjectSandbox:
    def __init__(self, project: Path, permissions: Permissions) -> None:
        self._project, self._survey = project, Survey(project, permissions)
        self._mount_points = ExitStack()
        self._held: set[Path] = set()
        self._known: set[Path] = set()
        self._in_git: set[Path] = set()
        self._repositories: set[Path] = set()
        self._own_repositories: set[Path] = set()  # Made by the session's commands, which may go on using them.
        self.withheld: list[Path] = []  # What Claude's rules keep commands from reading.

    def policy(self, settings: Settings, too_large: Iterable[Path] = ()) -> SandboxPolicy:
        """For the files as they are now. What is `too_large` to keep can only be read, unless the user chose it."""
        self._hold_mount_points()
        policy, found = project_policy(settings, self._project), self._survey.look()
        self._known = self._sensitive(found)
        if found["unreadable"] != self.withheld:
            self.withheld = found["unreadable"]
            self._in_git = {self._project / name for name in tracked_files(self._project)} & set(self.withheld)
        empty = [folder for folder in self._held if _is_empty(folder)]
        policy.noted = {*self._in_git, *empty}
        # What a protected folder's links lead to is protected too.
        linked = [place.parent / name for place in found["protected"] for name in PROTECTED if "*" not in name]
        linked += [file for place in found["protected"] for file in place.glob("settings*.json")]
        self._repositories = set(found["repository"])
        repositories = [place for top in self._repositories - self._own_repositories for place in git_places(top)]
        guarded = [*found["protected"], *linked, *repositories, *found["unwritable"]]
        restrict(policy, read_only=guarded, hidden=[*self.withheld, *empty])
        if can_mount():
            policy.links = self._links_to_git(empty)
        else:  # Seatbelt can deny what does not exist yet.
            places = (self._project / name for name in (*PROTECTED_FOLDERS, *PROTECTED_FILES, ".git"))
            policy.rules |= {place: "read" for place in places if not os.path.lexists(place)}
        opened = real(chosen_folders(settings))
        unkept = (place for place in too_large if not any(place.is_relative_to(folder) for folder in opened))
        policy.movable = set(islice(filter(policy.can_write, unkept), MOST_READ_ONLY))
        policy.rules |= dict.fromkeys(policy.movable, "read")
        return policy

    def appeared(self, *, by_command: bool) -> list[Path]:
        """The protected files, and the `.git`, that are new since the last policy. Bubblewrap cannot prevent these."""
        known, self._known = self._known, self._sensitive(found := self._survey.look())
        self._own_repositories |= (
            set(found["repository"]) - self._repositories - {self._project} if by_command else set()
        )
        return sorted(place for place in self._known - known)

    def close(self) -> None:
        self._mount_points.close()

    def _sensitive(self, found: dict[Kind, list[Path]]) -> set[Path]:
        own_git = [self._project / ".git"] if self._project in found["repository"] else []
        return {*found["protected"], *own_git}

    def _links_to_git(self, empty: list[Path]) -> dict[Path, Path]:
        """`git clean -x` fails on a folder that it cannot remove, but passes over one that leads to a repository."""
        top = repository_root(self._project)
        own = next((place for place in git_places(top) if place.is_dir()), None) if top else None
        return {folder / ".git": own for folder in empty if own}

    def _hold_mount_points(self) -> None:
        for folder in (self._project / name for name in PROTECTED_FOLDERS):
            if folder not in self._held or not os.path.lexists(folder):
                self._mount_points.enter_context(system.mount_point(folder))
                self._held.add(folder)


def remove_mount_points(project: Path) -> None:
    """Those that a killed worker left, unless another session still needs them."""
    for folder in filter(_is_empty, (project / name for name in PROTECTED_FOLDERS)):
        with system.mount_point(folder):
            pass


def _is_empty(folder: Path) -> bool:
    with suppress(OSError):
        return not folder.is_symlink() and not any(folder.iterdir())
    return False
