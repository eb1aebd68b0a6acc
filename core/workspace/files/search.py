"""Finding files and text. A search says what it passed over, so that "nothing found" can be trusted."""

import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import regex

from sidecar.core.domain.errors import Refused
from sidecar.core.system.walk import Patterns, walk
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.state import LARGEST_FILE

SECONDS = 60
SECONDS_A_MATCH = 5  # Nothing else can stop a runaway pattern.
_SHOWN_CHARS = 300
_MOST_NAMED = 6
_IGNORED = "ignored (name one as `path` to search it)"
_BINARY = "binary or UTF-16"


@dataclass(frozen=True)
class Hit:
    name: str
    lines: list[str]  # The whole file, redacted.
    columns: dict[int, int]  # Where each matching line's first match starts, by the line's index.

    def shown(self, before: int, after: int) -> Iterator[str]:
        """As grep writes them: `:` marks a match, `-` its context, and `--` a gap."""
        following = 0
        for index in self.columns:
            first, end = max(following, index - before), min(len(self.lines), index + after + 1)
            if (before or after) and (first > following or not following):
                yield "--"
            for number in range(first, end):
                line, mark = self.lines[number], ":" if number in self.columns else "-"
                start = max(0, self.columns.get(number, 0) - _SHOWN_CHARS // 2) if len(line) > _SHOWN_CHARS else 0
                yield f"{self.name}{mark}{number + 1}{mark}{line[start : start + _SHOWN_CHARS]}"
            following = end


class Search:
    def __init__(self, guard: PathGuard, start: Path, glob: str) -> None:
        self._guard, self._start = guard, start
        self._wanted = Patterns(_expanded(glob.removeprefix("./"))) if glob else None
        self._skipped: dict[str, list[str]] = defaultdict(list)  # Names, by the reason.
        self._deadline = time.monotonic() + SECONDS
        self.cancelled = threading.Event()

    def names(self) -> Iterator[str]:
        return (name for name, path in self._files() if self._may_show(name, path))

    def hits(self, pattern: str, redact: Callable[[str], str], *, ignore_case: bool) -> Iterator[Hit]:
        """Lines are matched after redaction, so that a search cannot spell out a secret."""
        try:
            search = regex.compile(pattern, regex.MULTILINE | regex.IGNORECASE * ignore_case).search
            for name, path in self._files():
                text = self._text(name, path)
                if text and search(text, timeout=SECONDS_A_MATCH, concurrent=True) and self._may_show(name, path):
                    lines = redact(text).removesuffix("\n").split("\n")
                    matches = enumerate(search(line, timeout=SECONDS_A_MATCH) for line in lines)
                    if columns := {index: match.start() for index, match in matches if match}:
                        yield Hit(name, lines, columns)
        except regex.error as error:
            raise Refused(f"The pattern is not a valid regex: {error}. Escape what is meant literally.") from error
        except TimeoutError as error:
            raise Refused("The pattern takes too long to match. Simplify it.") from error

    def answer(self, found: Iterator[str], most: int) -> str:
        """Blocks. What is always passed over is named only when that may be why nothing was found."""
        lines = list(islice(found, most + 1))
        notes = [f"[These are the first {most}. Narrow the search to see the rest.]"] if len(lines) > most else []
        for why, names in self._skipped.items():
            if not lines or why not in (_IGNORED, _BINARY):
                more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
                notes.append(f"[Not searched, {why}: {', '.join(names[:_MOST_NAMED])}{more}]")
        if not lines and self._guard.permissions.unreadable:  # Whether any of them matches is a secret too.
            notes.append("[Not searched: the files that Claude's permission rules forbid]")
        return "\n".join([*(lines[:most] or ["Nothing found."]), *notes])

    def _files(self) -> Iterator[tuple[str, str]]:
        """Each file's name for the model, and its path."""
        root, below = f"{self._guard.root.as_posix()}/", f"{self._start.as_posix()}/"
        if not self._start.is_dir():
            yield from [(self._start.as_posix().removeprefix(root), str(self._start))] * self._start.is_file()
            return
        for entry, ignored in walk(self._start):
            if self.cancelled.is_set() or time.monotonic() > self._deadline:
                self._skipped[f"as {SECONDS} seconds had passed"].append("the rest")
                return
            posix, wanted = entry.path.replace(os.sep, "/"), self._wanted
            name, is_folder = posix.removeprefix(root), entry.is_dir()
            if not (is_folder or not wanted or wanted.verdict(posix.removeprefix(below)) or wanted.verdict(name)):
                continue
            if ignored or entry.is_symlink():
                self._skipped[_IGNORED if ignored else "links"].append(name + "/" * is_folder)
            elif entry.is_file():
                yield name, entry.path
            elif is_folder and not os.access(entry, os.R_OK | os.X_OK):
                self._skipped["unreadable"].append(f"{name}/")

    def _text(self, name: str, path: str) -> str:
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each file is slow
                is_large = os.fstat(file.fileno()).st_size > LARGEST_FILE
                data = file.read(8192) if is_large else file.read()
        except OSError:
            self._skipped["unreadable"].append(name)
            return ""
        is_binary = b"\0" in data[:8192]
        if is_binary or is_large:
            self._skipped[_BINARY if is_binary else f"over {LARGEST_FILE // 2**20} MB (use `read`)"].append(name)
            return ""
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def _may_show(self, name: str, path: str) -> bool:
        guard = self._guard
        return not (guard.is_private(Path(path)) or guard.permissions.unreadable.cover(guard.in_project(name)))


def _expanded(glob: str) -> list[str]:
    """`*.{js,ts}` is two patterns."""
    braces = re.search(r"\{([^{}]*)\}", glob)
    if not braces:
        return [glob]
    choices = braces[1].split(",")
    return [whole for choice in choices for whole in _expanded(glob[: braces.start()] + choice + glob[braces.end() :])]
