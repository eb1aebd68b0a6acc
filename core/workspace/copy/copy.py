"""A copy of the project, or of the whole repository when the project is a part of one."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sidecar.core.domain.values import Isolation
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import repository_root, session_dir
from sidecar.core.workspace.copy.trash import throw_away
from sidecar.core.workspace.sandbox.confinement import can_mount, obstacle

MANIFEST = "manifest.json"


@dataclass
class Copy:
    home: Path  # The folder that holds the copy and what is known about it.
    original: Path  # What was copied: the project, or its repository.
    project: Path
    throwaway: bool  # Its commands leave no trace, and its changes are never applied.
    sandbox: bool
    # These three are named from `original`.
    shared: list[str] = field(default_factory=list)  # Ignored and large, so the sandbox shows the original's.
    withheld: list[str] = field(default_factory=list)  # Left out, since Claude's rules keep them from being read.
    repositories: dict[str, str] = field(default_factory=dict)  # Each with the folder whose objects it borrows.
    limits: list[str] = field(default_factory=list)  # What could not be made to work, in sentences.
    logged_before: int = 0  # How many of its session's file records were logged before it was made.

    @classmethod
    def load(cls, home: Path) -> Copy | None:
        """None unless a finished copy is there."""
        try:
            fields = json.loads((home / MANIFEST).read_bytes())
        except FileNotFoundError:
            return None
        return cls(home, Path(fields.pop("original")), Path(fields.pop("project")), **fields)

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "home"}
        write_atomically(self.home / MANIFEST, json.dumps(fields, default=str).encode())

    @property
    def top(self) -> Path:
        return self.home / "copy"

    @property
    def folder(self) -> Path:
        """The project's counterpart."""
        return self.top / self.project.relative_to(self.original)

    @property
    def start(self) -> Path:
        """The files as they were copied, which changes are measured from. A throwaway copy has none."""
        return self.home / "start"

    @property
    def scratch(self) -> Path:
        """Where commands keep temporary files, when the system's folder takes none that last."""
        return self.home / "tmp"

    @property
    def is_confined(self) -> bool:
        return self.sandbox and not obstacle()

    @property
    def is_mounted(self) -> bool:
        """Whether commands see it at the original's own path."""
        return self.sandbox and can_mount()

    def discard(self) -> None:
        discard_copy(self.home)


def discard_copy(home: Path) -> None:
    (home / MANIFEST).unlink(missing_ok=True)
    throw_away([home / name for name in ("copy", "start", "objects", "tmp")], home)
    (home / "stamps.json").unlink(missing_ok=True)


def planned_copy(project: Path, session_id: str, *, throwaway: bool = False, source: Copy | None = None) -> Isolation:
    """Where a session's copy of the project, or of `source`, will be. Its worker makes it while the model thinks."""
    top = session_dir(session_id).resolve() / "copy"
    folder = top / project.relative_to(source.original if source else repository_root(project) or project)
    return Isolation(folder=str(folder), throwaway=throwaway, source=str(source.home) if source else None)


def home_of(isolation: Isolation) -> Path:
    """It is the folder of the session that owns the copy, which that session's subagents share."""
    sessions = session_dir("any").parent.resolve()
    return sessions / Path(isolation.folder).relative_to(sessions).parts[0]
