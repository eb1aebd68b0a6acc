"""Making text from models, files and people fit to show."""

import re

from sidecar.core.domain.wording import Message, edited, start_of

# Whole escape sequences first, then any other control, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def printable(text: str) -> str:
    """The text with nothing that a terminal would act on."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str, width: int = 100) -> str:
    if isinstance(text, Message):
        line = edited(text, lambda piece: re.sub(r"\s+", " ", printable(piece)))
        length = len(line.rstrip())
        return start_of(line, length) if length <= width else Message(start_of(line, width - 1), "…")
    line = " ".join(printable(text[: width * 8]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size * 2:
            return counted(int(seconds // size), unit)
    return counted(max(0, int(seconds)), "second")


def cost_words(cost: float | None, at_least: float = 0, *, on_plan: bool = False) -> str:
    """What a subscription covers has no price."""
    if not on_plan:
        return f"cost {dollars(cost, at_least)}"
    return "on the plan" if cost == 0 else f"cost {dollars(cost, at_least)}, and the rest on the plan"


def cost_cell(cost: float | None, at_least: float = 0, *, on_plan: bool = False) -> str:
    """The same for a table."""
    return "on the plan" if on_plan and cost == 0 else dollars(cost, at_least) + " + plan" * on_plan


def dollars(cost: float | None, at_least: float = 0) -> str:
    if cost is None:
        return f"at least {dollars(at_least)}" if at_least else "unknown"
    return f"${cost:.2f}" if cost >= 1 else f"${cost:.4f}"
