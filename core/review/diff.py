"""A change as the reviewer reads it: redacted, with the new files' line numbers."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sidecar.core.context.render import Redact, without_our_marks
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import GapReason, LeftOut, SkipReason, Subject
from sidecar.core.domain.text import one_line
from sidecar.core.review.encodings import is_binary, plain_text
from sidecar.core.review.repository import SUBMODULE, Repository, names_in
from sidecar.core.workspace.files.guard import PathGuard

CONTEXT_LINES = 10
WHOLE_FILE_LINES = 150  # A file this short is sent whole, which saves the reviewer a request.
FEW_FILES = 20  # But not when more than this many changed.

_LOCK_FILE = re.compile(
    r"(?:^|/)(?:[^/]+\.lock|[^/]+\.lockfile|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json"
    r"|go\.sum|go\.work\.sum|Package\.resolved|pylock(?:\.[^/.]+)?\.toml|\.terraform\.lock\.hcl)$"
)
_GENERATED_NAME = re.compile(
    r"(?:\.min\.(?:js|css)|\.(?:js|css)\.map|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h)|\.g\.dart)$"
)
_GENERATED_MARK = re.compile(rb"(?im)^[ \t]*(?:#|//|/?\*|--|<!--).{0,200}(?:@generated\b|generated.{0,200}do not edit)")
_HEAD_BYTES = 500
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_ABSENT = "000000"
_KINDS = {"100644": "file", "100755": "executable file", "120000": "symbolic link", SUBMODULE: "submodule"}


class TreeDifference(NamedTuple):
    """One file in git's list of differences."""

    old_mode: str
    new_mode: str
    old_id: str
    new_id: str
    old_path: str
    path: str

    @property
    def ids(self) -> tuple[str, str]:
        return self.old_id, self.new_id


class ChangedLines(NamedTuple):
    old: range
    new: range


@dataclass(frozen=True)
class FileDiff:
    path: str
    heading: str
    lines: list[str]


def lines_of(data: bytes, redact: Redact) -> list[str]:
    """A file is redacted whole, since a line from the middle of a key does not look like a secret."""
    text = redact(plain_text(data).decode("utf-8-sig", "replace"))
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def read_change(
    repository: Repository, subject: Subject, guard: PathGuard, redact: Redact
) -> tuple[list[FileDiff], list[LeftOut]]:
    """Paths are relative to the project."""
    assert subject.base_tree
    assert subject.tree
    compare = ("diff-tree", "-r", "--find-renames", subject.base_tree, subject.tree)
    entries = list(_entries(names_in(repository.run(*compare, "-z", "--raw"))))
    hunks = _hunks_by_ids(repository.run(*compare, "--patch", "--unified=0", "--full-index", "--no-ext-diff"))
    marked = _marked_generated(repository, [entry.path for entry in entries])
    oversized = repository.oversized([name for entry in entries for name in entry.ids])

    def why_not_read(entry: TreeDifference) -> SkipReason | GapReason | None:
        if not entry.path.startswith(subject.prefix):
            return "outside"
        if reason := _skipped_by_name(entry, marked):
            return reason
        if not all(may_read(guard, in_project(path, subject)) for path in {entry.path, entry.old_path}):
            return "denied"
        if oversized.intersection(entry.ids):
            latest = entry.old_id if entry.new_mode == _ABSENT else entry.new_id
            return "binary" if is_binary(repository.start_of(latest)) else "too-large"
        return None

    reasons = {left.path: left.reason for left in subject.left_out}
    reasons |= {entry.path: reason for entry in entries if (reason := why_not_read(entry))}
    wanted = [entry for entry in entries if entry.path not in reasons]
    contents, diffs = iter(repository.contents([name for entry in wanted for name in entry.ids])), []
    for entry in wanted:
        old = _content(next(contents), entry.old_mode, entry.old_id)
        new = _content(next(contents), entry.new_mode, entry.new_id)
        if reason := _skipped_by_content(entry, old, new, marked):
            reasons[entry.path] = reason
        else:
            lines = _changed_lines(old, new, hunks.get(entry.ids), redact, len(wanted) <= FEW_FILES)
            diffs.append(FileDiff(in_project(entry.path, subject), _heading(entry, subject, old, new), lines))
    return diffs, [LeftOut(path=in_project(path, subject), reason=reason) for path, reason in reasons.items()]


def may_read(guard: PathGuard, path: str) -> bool:
    try:
        guard.locate(f"./{path}")
    except Refused:
        return False
    return True


def in_project(path: str, subject: Subject) -> str:
    """The path from the project's folder. JSON cannot hold a name that is not UTF-8."""
    name = os.fsencode(path).decode(errors="replace")
    return (
        name.removeprefix(subject.prefix)
        if name.startswith(subject.prefix)
        else "../" * subject.prefix.count("/") + name
    )


def _entries(fields: Iterable[str]) -> Iterator[TreeDifference]:
    remaining = iter(fields)
    for status in remaining:
        old_mode, new_mode, old_id, new_id, how = status.removeprefix(":").split()
        old_path = next(remaining)
        yield TreeDifference(
            old_mode, new_mode, old_id, new_id, old_path, next(remaining) if how[0] == "R" else old_path
        )


def _marked_generated(repository: Repository, paths: Sequence[str]) -> dict[str, bool]:
    """What .gitattributes says, where it says anything."""
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    fields = names_in(repository.run("check-attr", "-z", "--stdin", "linguist-generated", stdin=asked))
    values = dict(zip(fields[::3], fields[2::3], strict=True))
    return {path: value in ("set", "true") for path, value in values.items() if value != "unspecified"}


def _skipped_by_name(entry: TreeDifference, marked: dict[str, bool]) -> SkipReason | None:
    if entry.old_id == entry.new_id and entry.old_mode == entry.new_mode:
        return "renamed"
    if entry.path in marked:
        return "generated" if marked[entry.path] else None
    return "lock" if _LOCK_FILE.search(entry.path) else "generated" if _GENERATED_NAME.search(entry.path) else None


def _skipped_by_content(entry: TreeDifference, old: bytes, new: bytes, marked: dict[str, bool]) -> SkipReason | None:
    versions = [data for data in (old, new) if data]
    if versions and is_binary(versions[-1]):
        return "binary"
    # Adding the mark to a file that was written by hand does not hide it.
    is_marked = versions and all(_GENERATED_MARK.search(plain_text(data[:_HEAD_BYTES])) for data in versions)
    return "generated" if is_marked and entry.path not in marked else None


def _content(data: bytes | None, mode: str, name: str) -> bytes:
    if data is None and mode not in (SUBMODULE, _ABSENT):
        raise Refused(f"This clone lacks the object {name[:12]}. Run `git diff` once, which fetches it, and try again.")
    return f"Submodule at commit {name}\n".encode() if mode == SUBMODULE else data or b""


def _hunks_by_ids(patch: bytes) -> dict[tuple[str, str], list[ChangedLines]]:
    found = {}
    for piece in patch.decode(errors="replace").split("\ndiff --git "):
        if (ids := re.search(r"^index (\w+)\.\.(\w+)", piece, re.MULTILINE)) and (hunks := _hunks(piece)):
            found[ids[1], ids[2]] = hunks
    return found


def _hunks(patch: str) -> list[ChangedLines]:
    def span(start: str, count: str) -> range:
        size = int(count or 1)
        first = int(start) - bool(size)  # An empty span is named by the line before it.
        return range(first, first + size)

    return [ChangedLines(span(*numbers[:2]), span(*numbers[2:])) for numbers in _HUNK.findall(patch)]


def _changed_lines(
    old: bytes, new: bytes, hunks: list[ChangedLines] | None, redact: Redact, may_be_whole: bool
) -> list[str]:
    before, after = [] if is_binary(old) else lines_of(old, redact), lines_of(new, redact)
    if hunks is None or b"\0" in old + new or (len(before), len(after)) != (_count(old), _count(new)):
        # Git gave no patch of this text, or a secret of several lines became one.
        hunks = _hunks("\n".join(difflib.unified_diff(before, after, n=0, lineterm="")))
    context = len(after) if may_be_whole and len(after) <= WHOLE_FILE_LINES else CONTEXT_LINES
    return [without_our_marks(line) for line in _numbered(before, after, hunks, context)]


def _count(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))


def _numbered(before: list[str], after: list[str], hunks: list[ChangedLines], context: int) -> Iterator[str]:
    width = len(str(len(after)))

    def shown(numbers: range, mark: str = " ") -> Iterator[str]:
        return (f"{number + 1:>{width}} {mark} {after[number]}" for number in numbers)

    position = 0
    for index, hunk in enumerate(hunks):
        start = max(position, hunk.new.start - context)
        if start > position:
            yield "⋮"
        yield from shown(range(start, hunk.new.start))
        yield from (f"{'':>{width}} - {before[number]}" for number in hunk.old)
        yield from shown(hunk.new, "+")
        position = min(hunk.new.stop + context, hunks[index + 1].new.start if index + 1 < len(hunks) else len(after))
        yield from shown(range(hunk.new.stop, position))
    if hunks and position < len(after):
        yield "⋮"


def _has_crlf(data: bytes) -> bool:
    return b"\r\n" in plain_text(data)


def _heading(entry: TreeDifference, subject: Subject, old: bytes, new: bytes) -> str:
    was, now = _KINDS.get(entry.old_mode), _KINDS.get(entry.new_mode)
    facts = [
        f"new {now}" if not was else f"deleted {was}" if not now else f"{was} became {now}" if was != now else "",
        f"renamed from {in_project(entry.old_path, subject)}" if entry.old_path != entry.path else "",
        "its line endings changed" if old and new and _has_crlf(old) != _has_crlf(new) else "",
        *(f"{verb} in UTF-16 or with NUL bytes" for verb, data in (("was", old), ("is", new)) if b"\0" in data),
    ]
    told = ", ".join(filter(None, facts))
    return without_our_marks(one_line(in_project(entry.path, subject) + (f" ({told})" if told else ""), 1000))
