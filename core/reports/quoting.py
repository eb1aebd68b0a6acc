"""Setting a model's words into a fold so that they cannot pass for Sidecar's own."""

import re
from collections.abc import Iterable, Sequence

from sidecar.core.domain.text import one_line, printable
from sidecar.core.domain.values import CommandRun
from sidecar.core.domain.wording import Message, edited, joined

ADDED = "Added afterwards:"
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# Each choice starts with a plain character, which keeps the search fast.
_MARKERS = re.compile(
    r"SIDECAR_(?:FOLD|CONFIG_UPDATE)|FILE\s+CONFLICT\s+WARNING|Drift\s+Warning|Sidecar\s+(?:Results|Log)"
    r"|\*\*(?i:Context\s+Age|Files\s+Modified|Status|Commands\s+Run|Failed\s+Tools|Usage)(?=:?\*\*| \()"
)


def _visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def _defused(text: str) -> str:
    def reworded(marker: re.Match[str]) -> str:
        return "**" * marker[0].startswith("**") + f"quoted {marker[0].lstrip('*').lower().replace('_', ' ')}"

    return _MARKERS.sub(reworded, text)


def quoted(text: str) -> str:
    """Sidecar's own lines start at the margin, so no later line of this text does."""
    lines = _defused(printable(_visible(text))).strip().splitlines()
    return "\n".join(f"  {line}" if line and number else line for number, line in enumerate(lines))


def quoted_line(text: str, width: int = 160) -> str:
    if isinstance(text, Message):
        return edited(one_line(edited(text, _visible), width), _defused)
    return _defused(one_line(_visible(text[: width * 8]), width))


def section(label: str, items: Sequence[str]) -> list[str]:
    """A labelled part of the fold, or nothing when it is empty."""
    texts = [text for text in map(quoted, items) if text]
    if len(texts) == 1:
        return [f"**{label}:**" + ("\n  " if "\n" in texts[0] else " ") + texts[0]]
    return [listed(label, texts)] if texts else []


def listed(label: str, lines: Sequence[str]) -> str:
    return joined("\n- ", [f"**{label}:**", *lines])


def document(paragraphs: Iterable[str]) -> str:
    return joined("", [joined("\n\n", paragraphs), "\n"])


def first_lines(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *([f"and {len(lines) - most:,} more"] if len(lines) > most else [])]


def command_line(run: CommandRun) -> str:
    command = quoted_line(run.command.strip().replace("\n", " ⏎ "))
    return f"`{command}` → exit {run.exit_code}"
