"""A text, as the detectors search it.

Patterns start with a literal, which `re` finds many times faster than anything else. Their repeats are bounded, or
consume what they scan, so time is linear.
"""

import re
import string
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

HIDDEN = "\x80"  # Stands for each character of a placeholder.
REACH = 1000  # How far a detector reads to judge one value.
CHARACTER_CLASSES = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_NOT_CONSONANTS = re.sub(rb"(?i)[b-df-hj-np-tv-z]", b"", bytes(range(256)))
QUOTED = r"""(?: " ([^"\n]{1,200}) " | ' ([^'\n]{1,200}) ' )"""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, since a launch needs few of the patterns. Layout in a pattern is ignored."""
    return re.compile(pattern, re.VERBOSE)


def _consonants(text: bytes) -> bytes:
    return text.translate(None, _NOT_CONSONANTS).lower()


class Text:
    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.ascii = raw.encode("ascii", "replace")  # One byte for each character, so that offsets carry over.
        self.lowered = self.ascii.lower().decode()
        self._consonants = _consonants(self.ascii)  # A much shorter text, which shows that most literals are absent.

    def find(self, literal: str, rest: str = "", *, any_case: bool = False) -> Iterator[re.Match[str]]:
        """The places where the pattern `rest` follows `literal`. With `any_case`, write both in small letters."""
        searched = self.lowered if any_case else self.raw
        first = searched.find(literal) if _consonants(literal.encode("ascii", "replace")) in self._consonants else -1
        return compiled(re.escape(literal) + rest).finditer(searched, first) if first >= 0 else iter(())

    def at(self, position: int, pattern: str) -> re.Match[str] | None:
        return compiled(pattern).match(self.raw, position, position + REACH)

    def before(self, position: int, most: int = 300) -> str:
        """What stands before `position` on its line."""
        return self.raw[max(0, position - most) : position].rpartition("\n")[2]

    def __getitem__(self, span: Span) -> str:
        return self.raw[span[0] : span[1]]
