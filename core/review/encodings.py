"""Which files are text. To git, any with a NUL is binary, which would let source in UTF-16 pass unreviewed."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

SNIFFED_BYTES = 8000  # As git does.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")  # Neither white space nor what ends or colours a text.


def plain_text(data: bytes) -> bytes:
    """In UTF-8, with no NUL."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    return data.replace(b"\0", b"")


def is_binary(data: bytes) -> bool:
    head = data[:SNIFFED_BYTES]
    return b"\0" in head and (not (text := plain_text(head)) or bool(_CONTROL.search(text)))
