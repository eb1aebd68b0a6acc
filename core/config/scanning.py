"""Searching a text for many patterns, quickly.

Every pattern starts with a literal, which `re` finds many times faster than anything else. Repeats are bounded, or
consume what they scan, so no input takes more than linear time.
"""

import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

_WORTH_COMPILING = 500_000  # Bytes. In less, looking for the literal first is cheaper than compiling the pattern.


@cache
def compiled(pattern: bytes, flags: int = 0) -> re.Pattern[bytes]:
    return re.compile(pattern, flags)


def matches(view: bytes, literal: bytes, pattern: bytes, flags: int = 0) -> Iterator[re.Match[bytes]]:
    # Looking for one byte is some twenty times faster again, and rules out much in base64, numbers or CJK text.
    if len(view) > 4096 and not all(byte in view for byte in literal):
        return iter(())
    first = view.find(literal) if len(view) < _WORTH_COMPILING else 0
    return compiled(pattern, flags).finditer(view, first) if first >= 0 else iter(())
