"""The reviewed code as the reviewer saw it: finding a quote in it, and making a fix to it."""

import difflib
import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from sidecar.core.context.render import without_our_marks
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import FixEdit, FixError, QuoteSource, ReportedFinding, Subject
from sidecar.core.redaction.redactor import Redactor, has_placeholder, placeholder_spans
from sidecar.core.review.diff import in_project, lines_of, may_read
from sidecar.core.review.repository import Repository
from sidecar.core.system.paths import repository_root
from sidecar.core.workspace.copy.copy import Copy
from sidecar.core.workspace.files.editing import ManyMatches, bytes_like, edited, text_of
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.state import state_of

EXCERPT_LINES = 3  # On each side of the quote.
SHORTEST_QUOTE = 3  # Characters, and of a quote from the user's words, words.
NEARBY_LINES = 30  # How far off a quote may be when it stands in several places.
_MARGIN = re.compile(r"^ *(?:\d+(?:\t| [ +] )|[-+] ?)", re.MULTILINE)  # What the diff and `read` put before a line.


class Location(NamedTuple):
    source: QuoteSource | None
    line: int | None
    excerpt: str = ""


class ReviewedCode:
    def __init__(self, project: Path, subject: Subject, redact: Redactor, *, sandbox: bool) -> None:
        self.project, self.subject, self._redact = project, subject, redact
        top = repository_root(project)
        self.repository = Repository(top, subject.owner, sandbox=sandbox) if top and subject.tree else None
        self._guard = PathGuard(project, project)

    def name_of(self, path: str) -> str:
        """As the diff names it, however the model wrote it."""
        name = posixpath.normpath(path.strip().replace("\\", "/")) if path.strip() else ""
        return name.removeprefix(f"{self.project.as_posix()}/")

    def locate(self, claim: ReportedFinding, request: str, plan: str) -> Location:
        """For something that is missing, the quote may be from the removed lines, the user's words or the plan."""
        code = lines_of(self._read(claim.path, self.subject.tree) or b"", self._redact)
        if line := _line_of(claim.quote, code, claim.line):
            return Location("code", line, _excerpt(code, line, claim.quote.strip().count("\n") + 1))
        line = min(max(claim.line or 1, 1), len(code)) if code else None
        old = self._read(claim.path, self.subject.base_tree) if self.subject.base_tree else None
        others: dict[QuoteSource, list[str]] = {"removed": lines_of(old or b"", self._redact)}
        if len(claim.quote.split()) >= SHORTEST_QUOTE or _squeezed(claim.quote) in map(_squeezed, request.split("\n")):
            others |= {"plan": plan.split("\n"), "request": request.split("\n")}
        for source, lines in others.items():
            if found := _line_of(claim.quote, lines, None):
                if source == "plan" and (claim.path == self.subject.name or not code):
                    return Location(source, found, _excerpt(lines, found, 1))
                return Location(source, line, _excerpt(code, line, 1) if line else "")
        return Location(None, claim.line)

    def restore_in(self, copy: Copy) -> None:
        """Make a fresh copy of the project hold the reviewed code, whatever has happened to the project since."""
        if not (self.repository and (tree := self.subject.tree)):
            return
        try:
            # The change's own files are always written: they are the likeliest to have been edited during the copy.
            others = (self.repository.working_tree()[0], self.subject.base_tree or tree)
            paths = {path for other in others for path in self.repository.differing(tree, other)}
            readable = [
                path for path in paths if may_read(self._guard, os.path.relpath(copy.original / path, self.project))
            ]
            self.repository.check_out(tree, readable, copy.top)
        except OSError as error:
            raise Refused(f"The reviewed code could not be put in a copy: {error}") from error

    def changed_since(self) -> tuple[str, ...]:
        """The files that now differ from what was reviewed, those of the change first."""
        if not (self.repository and self.subject.tree):
            return ()
        paths = self.repository.differing(self.subject.tree, self.repository.working_tree()[0])
        reviewed = set(self.subject.paths)
        return tuple(sorted((in_project(path, self.subject) for path in paths), key=lambda path: path not in reviewed))

    def files(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Those of them that the reviewed code has."""
        return {path: data for path in paths if (data := self._read(path, self.subject.tree)) is not None}

    def fixed(self, fix: Sequence[FixEdit]) -> dict[str, tuple[bytes, bytes]]:
        return fixed_files(fix, lambda path: self._read(path, self.subject.tree), self._guard, self._redact)

    def diff_of(self, fix: Sequence[FixEdit]) -> str:
        return "\n".join(
            line
            for path, (old, new) in self.fixed(fix).items()
            for line in difflib.unified_diff(
                lines_of(old, self._redact), lines_of(new, self._redact), f"a/{path}", f"b/{path}", n=1, lineterm=""
            )
        )

    def _read(self, path: str, tree: str | None) -> bytes | None:
        if not path or path.startswith(("/", "../")) or not may_read(self._guard, path):
            return None
        if self.repository:
            return self.repository.contents([f"{tree}:{self.subject.prefix}{path}"])[0]
        state = state_of(self.project / path)
        return state.data if state else None


class BadFix(Refused):
    def __init__(self, error: FixError) -> None:
        super().__init__(str(error))
        self.error = error


def fixed_files(
    fix: Sequence[FixEdit], read: Callable[[str], bytes | None], guard: PathGuard, redact: Redactor
) -> dict[str, tuple[bytes, bytes]]:
    """Each file's bytes before and after the fix. Raises Refused where it does not apply."""
    files: dict[str, tuple[bytes, bytes]] = {}
    for edit in fix:
        place = guard.locate(f"./{edit.path}", writing=True)
        if not place.inside or place.protected or place.name != edit.path:
            raise BadFix(FixError(why="protected", path=edit.path))
        if (data := files[edit.path][1] if edit.path in files else read(edit.path)) is None:
            raise BadFix(FixError(why="no-file", path=edit.path))
        if b"\0" in data:
            raise Refused(f"{edit.path} is in UTF-16 or has NUL bytes, and a fix cannot edit such a file.")
        old = text_of(data)
        seen = redact(old)
        try:
            new = edited(seen, edit.old_string, edit.new_string, every=False, whole=placeholder_spans(seen))
        except ManyMatches as error:
            raise BadFix(FixError(why="ambiguous", path=edit.path, lines=tuple(error.first_lines))) from error
        except Refused as error:
            raise BadFix(FixError(why="refused", path=edit.path, answer=str(error))) from error
        if has_placeholder(new := redact.restore(new, old)) and not has_placeholder(old):
            raise BadFix(FixError(why="secret", path=edit.path))
        files[edit.path] = (files.get(edit.path, (data,))[0], bytes_like(data, new))
    return files


def _squeezed(text: str) -> str:
    return "".join(without_our_marks(text).split())


def _line_of(quote: str, lines: Sequence[str], claimed: int | None) -> int | None:
    """Where the quote starts, whatever its spacing. Of several places, the one nearest to the claimed line."""
    squeezed = list(map(_squeezed, lines))
    text, ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    for sought in map(_squeezed, (quote, _MARGIN.sub("", quote))):
        is_the_line = claimed and sought and squeezed[claimed - 1 : claimed] == [sought]
        if len(sought) < SHORTEST_QUOTE and not is_the_line:
            continue
        if places := {bisect_right(ends, start) + 1 for start in _starts(sought, text)}:
            nearest = min(places, key=lambda line: (abs(line - (claimed or 0)), line))
            if len(places) == 1 or not claimed or abs(nearest - claimed) <= NEARBY_LINES:
                return nearest
    return None


def _starts(sought: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(sought, start + 1)) >= 0:
        yield start


def _excerpt(lines: Sequence[str], line: int, length: int) -> str:
    numbers = range(max(1, line - EXCERPT_LINES), min(len(lines), line + min(length, 20) - 1 + EXCERPT_LINES) + 1)
    return "\n".join(f"{number}\t{lines[number - 1][:300]}" for number in numbers)
