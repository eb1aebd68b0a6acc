"""Checking a report's `path:line` references against the files."""

import re
from collections.abc import Collection
from functools import cache
from itertools import islice
from pathlib import Path

from sidecar.core.domain.errors import Refused
from sidecar.core.system.walk import walk
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.state import LARGEST_FILE

_REFERENCE = re.compile(
    r"(?<![\w/:.@\\~-])((?:[A-Za-z]:)?(?:[\w./\\@+$-]|\[[\w.]{1,40}\](?=[/.])|\([\w.-]{1,40}\)(?=/)){1,300}\.[A-Za-z]\w{0,9})"
    r":(\d{1,9})(?:[-–](\d{1,9}))?\b"
)
_HOST = re.compile(r"[^/]+\.(?:com|org|net|io|dev|ai|app|local|internal|example|test|cloud|co|svc)", re.IGNORECASE)
_MOST_REFERENCES = 200
_MOST_ENTRIES = 100_000


def unconfirmed(text: str, guard: PathGuard, known: Collection[str]) -> list[str]:
    """A short name holds if any file that ends so has that line. `known` files are tried before the project's."""

    @cache
    def everything() -> list[str]:
        entries = islice(walk(guard.root), _MOST_ENTRIES)
        return [entry.path.replace("\\", "/") for entry, ignored in entries if not ignored]

    @cache
    def length(name: str) -> int | None:
        try:
            place = guard.locate(name)
            if not (place.inside and place.path.is_file()) or place.path.stat().st_size > LARGEST_FILE:
                return None
            return len(place.path.read_bytes().splitlines())
        except Refused, OSError:
            return None

    problems = []
    found = {match[0]: match.groups() for match in _REFERENCE.finditer(text)}
    for written, (name, first, last) in islice(found.items(), _MOST_REFERENCES):
        ending, line = f"/{Path(name).as_posix()}", max(int(first), int(last or 0))
        lengths = [length(name), *(length(path) for path in known if path.endswith(ending))]
        if lengths == [None] and _HOST.fullmatch(name):
            continue
        if not any(lines is not None and lines >= line for lines in lengths):
            lengths += [length(path) for path in everything() if path.endswith((ending, f" {name}"))]
        longest = max((lines for lines in lengths if lines is not None), default=None)
        if longest is None:
            problems.append(f"{written} (no such file in the project)")
        elif longest < line:
            problems.append(f"{written} (the file ends at line {longest})")
    return problems
