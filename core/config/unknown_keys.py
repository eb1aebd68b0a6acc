"""Telling of the keys in config.json that do nothing. They are no error, since the file may hold others' keys."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from sidecar.core.domain.text import one_line

_SURELY_A_TYPO = 0.8  # How alike two keys are, from 0 to 1.
_PERHAPS_A_TYPO = 0.6


def plain_spelling(key: str) -> str:
    """`Default` and `base_url` count as `default` and `baseUrl`."""
    return key.replace("_", "").lower()


def misspelt_keys(written: Iterable[str], known: list[str]) -> Iterator[str]:
    """For the top of the file, where another program or release may keep keys of its own."""
    for key in _unknown(written, known):
        if nearest := _nearest(key, known, _SURELY_A_TYPO):
            yield f"{one_line(key, 100)} is ignored. Did you mean {nearest}?"


def unknown_keys(place: str, written: Iterable[str], known: list[str]) -> Iterator[str]:
    for key in _unknown(written, known):
        nearest = _nearest(key, known, _PERHAPS_A_TYPO)
        hint = f"Did you mean {nearest}?" if nearest else f"The keys there are {', '.join(known)}."
        yield f"{one_line(f'{place}.{key}', 200)} is ignored. {hint}"


def _unknown(written: Iterable[str], known: list[str]) -> list[str]:
    """JSON has no comments, so people write them under keys such as `//` and `_note`."""
    spellings = set(map(plain_spelling, known))
    return [key for key in written if plain_spelling(key) not in spellings and not key.startswith(tuple("/#$_"))]


def _nearest(key: str, known: list[str], cutoff: float) -> str | None:
    by_spelling = {plain_spelling(name): name for name in known}
    close = get_close_matches(plain_spelling(key[:100]), by_spelling, n=1, cutoff=cutoff)
    return by_spelling[close[0]] if close else None
