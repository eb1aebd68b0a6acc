"""Checking the value of one option."""

import math
from collections.abc import Sequence

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import POSITIONS, PROMPT_CHARS, Number
from sidecar.core.domain.wording import Option

_PROMPT = Option("prompt")


def checked_prompt(prompt: str | None, name: str | Option = _PROMPT) -> str:
    if prompt is None:
        raise Refused(
            name, " is required. Say what the model should do, as in ", Option("prompt", "Review this approach"), "."
        )
    if not prompt.strip():
        raise Refused(name, " cannot be empty or whitespace-only. Say what the model should do.")
    if len(prompt) > PROMPT_CHARS:
        raise Refused(name, f" is over {PROMPT_CHARS:,} characters. Put the material in a file for the model to read.")
    return prompt.strip()


def positive(name: str | Option, value: Number) -> float | None:
    if value is None:
        return None
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise Refused(name, f" must be a positive number, not {str(value)[:40]!r}.")
    return number


def positive_whole(name: str | Option, value: Number) -> int | None:
    number = positive(name, value)
    if number is not None and not number.is_integer():
        raise Refused(name, f" must be a positive number with no fraction, not {value}.")
    return None if number is None else int(number)


def choice(name: str | Option, value: str | None, choices: Sequence[str]) -> str | None:
    if value is not None and value.strip().lower() not in choices:
        raise Refused(name, f" must be one of: {', '.join(choices)} (not {value[:40]!r}).")
    return value and value.strip().lower()


def window_position(value: str | None) -> str:
    return choice(Option("position"), value, POSITIONS) or "right"
