"""Which files are text. To git, any with a NUL is binary, which would let source in UTF-16 pass unreviewed."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

SNIFFED_BYTES = 8000  # As git does.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")  # Neither white space nor what ends or colours a text.
_PADDING = bytes(4)  # As in a tar file. Not even UTF-32 has so many between its characters.
_STRAY_NUL = re.compile(rb"(?<=[^\0]{2})\0(?=[^\0]{2})")  # Not half of a character in UTF-16.


def plain_text(data: bytes) -> bytes:
    """In UTF-8, with no NUL. A stray one gets a sign, since a secret that is joined to a word is not recognised."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        # A shell's `>>` adds UTF-8 to what PowerShell wrote. Read as UTF-16, a secret in it would go out in disguise.
        last = data.rpartition(b"\n\0")[2]
        added = last if last.endswith(b"\n") and b"\0" not in last else b""
        data = data.removesuffix(added).decode("utf-16", "replace").encode() + added
    return _STRAY_NUL.sub("␀".encode(), data).replace(b"\0", b"") if b"\0" in data else data


def is_binary(data: bytes) -> bool:
    head = data[:SNIFFED_BYTES]
    return b"\0" in head and (_PADDING in head or not (text := plain_text(head)) or bool(_CONTROL.search(text)))
