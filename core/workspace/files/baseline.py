"""A repository's index as it was at one moment, which spares reading and keeping the files that git already has.

Git runs on a private folder with a copy of the index, so it changes nothing and runs none of the repository's programs.
"""

import hashlib
import io
import os
import re
import shutil
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sidecar.core.system import system
from sidecar.core.workspace.environment import trusted_path
from sidecar.core.workspace.files.stamps import Stamp
from sidecar.core.workspace.files.state import LARGEST_FILE
from sidecar.core.workspace.git import git

_ENTRY = re.compile(r"(\w) \d+ (\w+) 0\t([^\0]+)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_LONGEST_POINTER = 1024
_CARRIED_SETTINGS = r"^core\.(excludesfile|ignorecase|precomposeunicode)$"
_NO_CONVERSION = b"\n* -text -ident -working-tree-encoding\n"  # No filter runs either, since none is configured.


class Indexed(NamedTuple):
    blob: str
    size: int  # Of the content, which for Git LFS is not that of the blob.
    times: tuple[int, int] | None  # When it was modified and changed, in ns. None where git would not go by them.
    lfs_id: str | None = None

    def vouches_for(self, stamp: Stamp) -> bool:
        return self.size == stamp.size and self.times == (stamp.modified_ns, stamp.changed_ns)

    def matches(self, file: BinaryIO) -> bool:
        """Whether the file, which is of the right size, has this content."""
        digest = hashlib.sha256() if self.lfs_id else _blob_digest(self.blob, self.size)
        while piece := file.read(2**20):
            digest.update(piece)
        return digest.hexdigest() == (self.lfs_id or self.blob)


def blob_ids(data: bytes, like: str) -> set[str]:
    """The ids that git may have for a file's content, in a repository that has ids `like` that one."""
    ids = set()
    for stored in {data, data.replace(b"\r\n", b"\n")}:
        digest = _blob_digest(like, len(stored))
        digest.update(stored)
        ids.add(digest.hexdigest())
    return ids


def _blob_digest(like: str, size: int) -> hashlib._Hash:
    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0" % size, usedforsecurity=False)


class Baseline:
    def __init__(self, folder: Path, top: Path, private: Path) -> None:
        """`folder` is the part to watch of the repository at `top`. A `private` that exists is used as it is."""
        self._folder, self._private = folder, private
        self._env = {"PATH": trusted_path(top)}
        if not private.exists():
            self._set_up()
        self._env |= {"GIT_DIR": str(private), "GIT_WORK_TREE": str(top)}
        self._env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def index(self) -> dict[str, Indexed]:
        with ThreadPoolExecutor(1) as beside:
            asked = beside.submit(self._names, "ls-files", "-z", ":(exclude,attr:!filter)")
            listed = _ENTRY.findall(os.fsdecode(self._git("ls-files", "-z", "--stage", "-v", "--debug")))
        filtered, blobs = set(asked.result()), "".join(f"{entry[1]}\n" for entry in listed).encode()
        sizes = self._git("cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=blobs).decode().splitlines()
        found, pointers = {}, {}
        written_ns = (self._private / "index").stat().st_mtime_ns if listed else 0
        for (tag, blob, path, *clock, size_on_disk), size in zip(listed, sizes, strict=True):
            if size.isdigit():  # A submodule's commit is missing, and so is a blob that was never fetched.
                changed_ns, modified_ns = int(clock[0]) * 10**9 + int(clock[1]), int(clock[2]) * 10**9 + int(clock[3])
                times = (modified_ns, changed_ns) if tag == "H" and modified_ns < written_ns else None
                found[path] = Indexed(blob, int(size), times if path not in filtered and size == size_on_disk else None)
                if path in filtered and int(size) <= _LONGEST_POINTER:
                    pointers[path] = times
        texts = self._blobs({found[path].blob for path in pointers})
        for path, times in pointers.items():
            if pointer := _LFS_POINTER.match(texts.get(found[path].blob, b"")):
                found[path] = Indexed(found[path].blob, int(pointer[2]), times, pointer[1].decode())
        return found

    def ignore_files(self) -> list[Path]:
        """Those that are not in the working tree."""
        chosen = os.fsdecode(self._git("config", "--path", "core.excludesfile", check=False)).strip()
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        return [self._folder / chosen if chosen else usual, self._private / "info" / "exclude"]

    def contents(self, blobs: Collection[str], lfs: Collection[str]) -> dict[str, bytes]:
        """By blob, without any that git has since thrown away. Those in `lfs` are pointers, which are followed."""
        found = self._blobs(blobs)
        store = Path(os.fsdecode((self._private / "objects/info/alternates").read_bytes())).with_name("lfs")
        for blob in found.keys() & lfs:
            if pointer := _LFS_POINTER.match(found.pop(blob)):
                name = pointer[1].decode()
                file = store / "objects" / name[:2] / name[2:4] / name
                if file.is_file() and file.stat().st_size <= LARGEST_FILE:
                    data = file.read_bytes()
                    found |= {blob: data} if hashlib.sha256(data).hexdigest() == name else {}
        return found

    def _blobs(self, blobs: Collection[str]) -> dict[str, bytes]:
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        answers, found = io.BytesIO(self._git("cat-file", "--batch", stdin=asked) if blobs else b""), {}
        for blob in blobs:
            if (size := answers.readline().split()[-1]).isdigit():
                found[blob] = answers.read(int(size))
                answers.read(1)
        return found

    def _set_up(self) -> None:
        wanted = ("index", "objects", "info/exclude", "info/attributes")
        asked = (word for name in wanted for word in ("--git-path", name))
        *places, algorithm = os.fsdecode(self._git("rev-parse", *asked, "--show-object-format")).splitlines()
        index, objects, exclude, attributes = (self._folder / place for place in places)
        settings = os.fsdecode(self._git("config", "--get-regexp", _CARRIED_SETTINGS, check=False)).splitlines()
        for folder in ("refs", "info", "objects/info"):
            (self._private / folder).mkdir(parents=True)
        (self._private / "HEAD").write_bytes(b"ref: refs/heads/main\n")
        (self._private / "objects/info/alternates").write_bytes(os.fsencode(objects.resolve()))
        config = f"[core]\nrepositoryformatversion = 1\nfilemode = {system.has_file_modes}\n"
        (self._private / "config").write_text(f"{config}[extensions]\nobjectformat = {algorithm}\n")
        for setting in settings:
            self._git("config", "--file", self._private / "config", *setting.split(" ", 1), check=False)
        for file in (index, *index.parent.glob("sharedindex.*"), exclude, attributes):
            with suppress(FileNotFoundError):  # The index keeps its time, by which git knows which entries to doubt.
                shutil.copy2(file, self._private / ("info" if file in (exclude, attributes) else "") / file.name)
        with (self._private / "info" / "attributes").open("ab") as overrides:
            overrides.write(_NO_CONVERSION)

    def _names(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str | Path, stdin: bytes = b"", check: bool = True) -> bytes:
        return git(self._folder, *arguments, stdin=stdin, env=self._env, check=check)
