"""An entry as the other model reads it. Only our own headings are in ⟦ ⟧: those marks are taken out of all else."""

import json
import re
import string
from collections.abc import Callable
from typing import Any

from sidecar.core.context.entries import Entry, ToolUse
from sidecar.core.domain.text import printable

type Redact = Callable[[str], str]

# Stored backgrounds have these labels, and are read by them.
GAP = "left out:"  # Opens a heading that stands for what was not sent.
CALLS = " calls "  # Stands between who called a tool and its name.

_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{64,}(?:(?:\r?\n(?: *\d+[\t→])?|\\n)[A-Za-z0-9+/]{64,})*={0,2}")
_BASE64_MASK = bytes(chr(byte) in string.ascii_letters + string.digits + "+/" for byte in range(256))
_IMAGE_STARTS = ("iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0")


def heading(text: str) -> str:
    return f"⟦{text}⟧"


def clean(text: str, redact: Redact) -> str:
    """Text that is safe to send, and to cut anywhere."""
    if "\x1b" in text:  # First, since a colour code in the middle of a secret would hide it.
        text = printable(text)
    encoded = text.encode(errors="replace")  # No request can carry a lone surrogate.
    text = redact(encoded.decode().replace("\0", ""))
    if b"\1" * 64 in encoded.translate(_BASE64_MASK):  # Many times faster than the pattern.
        text = _BASE64.sub(_without_base64, text)
    return without_our_marks(text)


def without_our_marks(text: str) -> str:
    return text.replace("⟦", "[[").replace("⟧", "]]")


def _without_base64(found: re.Match[str]) -> str:
    run = found[0]
    mixed = run != run.lower() and run != run.upper() and len(set(run[:2000])) > 40
    announced = run.startswith(_IMAGE_STARTS) or found.string.endswith("base64,", 0, found.start())
    return f"[{len(run):,} characters of base64]" if announced or (mixed and len(run) >= 200) else run


def title(entry: Entry, redact: Redact) -> str:
    if isinstance(entry, ToolUse):
        return " ".join(clean(f"{entry.speaker}{CALLS}{entry.name}", redact).split())[:200]
    return " ".join(clean(entry.speaker, redact).split())[:200]


def result_title(call: ToolUse) -> str:
    return "no result yet" if call.pending else "failed" if call.failed else "result"


def argument_lines(call: ToolUse) -> list[str]:
    """Each with its name, which is what marks some values as secrets."""
    return [_argument(name, value) for name, value in call.arguments.items()]


def _argument(name: str, value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
