"""The fixed parts of a fold, and reading a fold by them alone.

Folds come back as text, in Claude's transcripts, from any release and from the Node tool. So the frame never changes,
and any sentence within it may.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

MARK = "[SIDECAR_FOLD]"
MODEL, SESSION = "Model:", "Session:"
CONTEXT_AGE, DRIFT_WARNING = "**Context Age:**", "**Drift Warning:**"
LOG = "---\n## Sidecar Log\n"
STATUS, USAGE = "**Status:**", "**Usage:**"

HEADER = re.compile(rf"{re.escape(MARK)}\n{MODEL} (?P<model>.*)\n{SESSION} (?P<session>\w+)\n(?:\w+: .*\n)*---\n")
_AGE = re.compile(rf"(?m)^(?:{re.escape(CONTEXT_AGE)}|{re.escape(DRIFT_WARNING)}) .*\n*")
_PREFACE = re.compile(r"(?m)^_.*_\n+")  # The first line in italics. A model's own lines never start at the margin.
_UNFINISHED = re.compile(rf"{re.escape(STATUS)} (?!complete).*")
_END = re.compile(rf"(?m)^{re.escape(USAGE)} .*")


class FoundFold(NamedTuple):
    model: str
    session_id: str
    report: str  # Without what was true only when it was handed over. An unfinished session's ends with its status.


def header(model: str, session_id: str, more: Mapping[str, str]) -> str:
    lines = [MARK, f"{MODEL} {model}", f"{SESSION} {session_id}", *(f"{name}: {text}" for name, text in more.items())]
    return "\n".join([*lines, "---\n"])


def split_folds(text: str) -> tuple[list[FoundFold], str]:
    """The folds in a text, and the rest of it."""
    before, *pieces = HEADER.split(text.replace("\r\n", "\n"))
    folds, rest = [], [before]
    for model, session_id, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        report, _, log = body.partition(f"\n{LOG}")
        report, has_age = _AGE.subn("", report)
        if has_age:  # Else it is the Node tool's, in which the model wrote everything.
            report = _PREFACE.sub("", report, count=1)
        status = _UNFINISHED.match(log)
        folds.append(FoundFold(model, session_id, f"{report.strip()}\n\n{status[0] if status else ''}".strip()))
        rest += _END.split(log, maxsplit=1)[1:]
    return folds, "\n".join(filter(None, map(str.strip, rest)))
