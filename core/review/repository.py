"""A repository's states as git trees. New objects go to a folder of Sidecar's, so the repository is never written."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.review import LeftOut
from sidecar.core.domain.wording import Option
from sidecar.core.review.encodings import SNIFFED_BYTES, is_binary
from sidecar.core.review.filters import confined_filters
from sidecar.core.system import system
from sidecar.core.system.paths import data_dir, make_private, repository_root, session_dir
from sidecar.core.workspace.files.state import LARGEST_FILE
from sidecar.core.workspace.git import GitFailed, as_environment, git, git_environment, without_filters

SNAPSHOT_DAYS = 7
SUBMODULE = "160000"  # Its mode in a tree.
# A split index would be written into the repository, and `safecrlf` refuses files with mixed line endings.
_SETTINGS = {"core.splitIndex": "false", "core.safecrlf": "false", "core.quotePath": "false"}


def names_in(output: bytes) -> list[str]:
    """The fields of what git prints with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _as_input(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def _has_changes(folder: Path) -> bool:
    if not (folder / ".git").exists():
        return False
    words = ("status", "--porcelain", "--ignore-submodules=dirty")
    return bool(git(folder, *words, env=without_filters(folder), check=False))


class Repository:
    def __init__(self, top: Path, session_id: str | None, *, sandbox: bool = True) -> None:
        """New objects go to that session's folder, or with none, to the repository's snapshots."""
        self.top, self._sandbox = top, sandbox
        self._snapshots = data_dir() / "trees" / blob_id(os.fsencode(top))
        self._objects = session_dir(session_id) / "trees" if session_id else self._snapshots

    @classmethod
    def holding(cls, folder: Path, session_id: str | None, *, sandbox: bool = True) -> Repository:
        if not (top := repository_root(folder)):
            raise Refused(
                f"{folder} is not in a git repository, so there is no change to review. Run `git init` there, or"
                " review a plan with ",
                Option("plan"),
                ".",
            )
        try:
            git(top, "rev-parse", "--git-dir")
        except FileNotFoundError as error:
            raise Refused("A review needs git. Install it, and put it on PATH.") from error
        except OSError as error:
            raise Refused(f"The repository at {top} cannot be read: {error}") from error
        return cls(top, session_id, sandbox=sandbox)

    def run(
        self, *arguments: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
    ) -> bytes:
        try:
            return git(self.top, *arguments, stdin=stdin, env={**self._environment, **(env or {})}, check=check)
        except GitFailed as error:
            if self._filters and "filter" in str(error):
                said = str(error).partition("error: external filter")[0].strip()
                words = "A filter of this repository failed in the sandbox. It runs with all your rights with "
                raise Refused(words, Option("no_sandbox"), f". {said}") from error
            raise

    def answer(self, *arguments: str) -> str:
        """What the command prints, or nothing when git has no answer."""
        return os.fsdecode(self.run(*arguments, check=False)).strip()

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        name = self.answer("rev-parse", "--verify", "--quiet", "--end-of-options", revision.replace("\0", " "))
        return self.answer("rev-parse", "--verify", "--quiet", f"{name}^{{{kind}}}") or None if name.isalnum() else None

    def tree_of(self, commit: str | None) -> str:
        """With no commit, the empty tree."""
        return self.answer("rev-parse", f"{commit}^{{tree}}") if commit else self.answer("mktree")

    def staged_tree(self) -> str:
        with self._own_index(self._index_in_use()) as index:
            if self.run("ls-files", "--unmerged", env=index):
                raise Refused(
                    "A merge has conflicts that are not resolved. Resolve and `git add` them, or use ",
                    Option("uncommitted"),
                    ".",
                )
            return self.run("write-tree", env=index).decode().strip()

    def working_tree(self) -> tuple[str, list[LeftOut]]:
        """Tracked and untracked files as they are on disk, and those that could not be taken."""
        with self._own_index(self._index_in_use()) as index:
            listed = self.run("ls-files", "-z", "--modified", "--others", "--exclude-standard", env=index)
            names = dict.fromkeys([*names_in(listed), *self._unmerged(index)])
            left_out = {name: left for name in names if (left := self._untakeable(name))}
            # Deletions come first, since a folder may now stand where a file was.
            taken = sorted(names.keys() - left_out.keys(), key=lambda name: os.path.lexists(self.top / name))
            self.run(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_as_input(taken), env=index
            )
            return self.run("write-tree", env=index).decode().strip(), list(left_out.values())

    def changed_submodules(self) -> list[LeftOut]:
        """Those with uncommitted changes, which no tree of this repository can hold."""
        entries = names_in(self.run("ls-files", "-z", "--stage"))
        names = (entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE))
        return [LeftOut(path=f"{name}/", reason="nested") for name in names if _has_changes(self.top / name)]

    def differing(self, one: str, other: str) -> list[str]:
        return names_in(self.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", one, other))

    def oversized(self, ids: Sequence[str]) -> set[str]:
        asked = "".join(f"{name}\n" for name in ids).encode()
        sizes = self.run("cat-file", "--batch-check=%(objectsize)", stdin=asked).splitlines()
        return {name for name, size in zip(ids, sizes, strict=True) if size.isdigit() and int(size) > LARGEST_FILE}

    def start_of(self, name: str) -> bytes:
        """Of an object that is too large to read whole."""
        environment = git_environment(self.top) | self._environment
        command = [system.find_program("git", environment["PATH"]), "cat-file", "blob", name]
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(command, cwd=self.top, env=environment, stdout=pipe, stderr=nowhere) as process:
            assert process.stdout
            return process.stdout.read(SNIFFED_BYTES)

    def contents(self, objects: Sequence[str]) -> list[bytes | None]:
        """Each is an id or `TREE:PATH`. None for what is not a file."""
        asked = b"".join(os.fsencode(name).replace(b"\n", b" ") + b"\n" for name in objects)
        answers, found = BytesIO(self.run("cat-file", "--batch=%(objecttype) %(objectsize)", stdin=asked)), []
        for _ in objects:
            kind, _, size = answers.readline().strip().rpartition(b" ")
            data = answers.read(int(size) + 1)[:-1] if size.isdigit() else None
            found.append(data if kind == b"blob" else None)
        return found

    def check_out(self, tree: str, paths: Iterable[str], folder: Path) -> None:
        """Make these paths in a fresh copy of the working tree as `tree` has them."""
        wanted = set(paths)
        if not wanted:
            return
        with self._own_index(None) as index:
            self.run("read-tree", tree, env=index)
            kept = wanted.intersection(names_in(self.run("ls-files", "-z", env=index)))
            for place in (folder / name for name in wanted - kept):
                if place.parent.resolve() == place.parent:  # A link could lead out of the copy.
                    with suppress(OSError):
                        place.unlink()
                        for above in place.relative_to(folder).parents[:-1]:
                            (folder / above).rmdir()
            arguments = (f"--work-tree={folder}", "checkout-index", "--force", "-z", "--stdin")
            self.run(*arguments, stdin=_as_input(kept), env=index)

    def forget_old_snapshots(self) -> None:
        """Git renews an object's date whenever a new snapshot holds it."""
        for file in self._snapshots.glob("*/*"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > SNAPSHOT_DAYS * 86400:
                    file.unlink()

    @cached_property
    def _filters(self) -> dict[str, str]:
        return confined_filters(self.top) if self._sandbox else {}

    @cached_property
    def _environment(self) -> dict[str, str]:
        others = [self._own_path("objects"), *([self._snapshots] if self._snapshots.is_dir() else [])]
        alternates = make_private(self._objects / "info") / "alternates"
        wanted = b"".join(os.fsencode(place.as_posix()) + b"\n" for place in others if place != self._objects)
        if not alternates.exists():
            alternates.write_bytes(wanted)
        return {"GIT_OBJECT_DIRECTORY": str(self._objects)} | as_environment(_SETTINGS | self._filters)

    def _own_path(self, name: str) -> Path:
        return self.top / os.fsdecode(git(self.top, "rev-parse", "--git-path", name)).removesuffix("\n")

    def _index_in_use(self) -> Path:
        """In a hook of `git commit -a` or `git commit PATH`, what will be committed is in an index of its own."""
        named = os.environ.get("GIT_INDEX_FILE")
        is_ours = named and repository_root(Path.cwd().resolve()) == self.top
        return self.top / named if named and is_ours else self._own_path("index")

    @contextmanager
    def _own_index(self, original: Path | None) -> Iterator[dict[str, str]]:
        with TemporaryDirectory(dir=make_private(data_dir())) as folder:
            index = Path(folder, "index")
            if original and original.exists():
                shutil.copy2(original, index)  # With its date, by which git knows which entries to distrust.
            yield {"GIT_INDEX_FILE": str(index)}

    def _unmerged(self, index: Mapping[str, str]) -> list[str]:
        return [entry.partition("\t")[2] for entry in names_in(self.run("ls-files", "-z", "--unmerged", env=index))]

    def _untakeable(self, name: str) -> LeftOut | None:
        place = self.top / name
        if name.endswith("/"):
            return LeftOut(path=name, reason="nested")
        if place.is_symlink() or not place.is_file():
            return None
        if not os.access(place, os.R_OK):
            return LeftOut(path=name, reason="unreadable")
        if place.stat().st_size <= LARGEST_FILE:
            return None
        with place.open("rb") as file:
            return LeftOut(path=name, reason="binary" if is_binary(file.read(SNIFFED_BYTES)) else "too-large")
