"""What a sandboxed command may write, only read, and not see."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# An overlay shows the real folder and a fresh one is empty. Both take writes, which end with the sandbox.
type Access = Literal["write", "read", "hidden", "overlay", "fresh"]


@dataclass
class SandboxPolicy:
    """Of the rules for a place and the folders above it, the innermost decides. Without one, it can only be read."""

    folder: Path  # Where commands start.
    rules: dict[Path, Access]
    network: bool = True
    movable: set[Path] = field(default_factory=set)  # Places whose folders may be renamed, rules and all.
    # Only a sandbox that can mount has these.
    noted: set[Path] = field(default_factory=set)  # Hidden places that are made harmless to git.
    sources: dict[Path, Path] = field(default_factory=dict)  # What is seen at a place, in place of what is there.
    links: dict[Path, Path] = field(default_factory=dict)

    def access(self, place: Path) -> Access:
        return next((self.rules[folder] for folder in (place, *place.parents) if folder in self.rules), "read")

    def can_write(self, place: Path) -> bool:
        return self.access(place) == "write"

    def outermost_first(self) -> list[tuple[Path, Access]]:
        """A folder with a rule of its own cannot be renamed, which would carry what it holds away from its rules."""
        above = {folder for place in self.rules.keys() - self.movable for folder in place.parents} - self.rules.keys()
        pinned: dict[Path, Access] = {folder: "write" for folder in above if self.can_write(folder)}
        return sorted((self.rules | pinned).items())

    def source(self, place: Path) -> Path:
        """Where the place really is."""
        mount = next((folder for folder in (place, *place.parents) if folder in self.sources), None)
        return self.sources[mount] / place.relative_to(mount) if mount else place
