"""Counting tokens without a tokenizer, since every model has its own."""

import math


def estimate_tokens(text: str) -> int:
    """A cheap count that errs high: 3.5 letters, 1.5 digits or 0.8 CJK characters to a token."""
    encoded = text.encode(errors="replace")
    digits = len(encoded) - len(encoded.translate(None, b"0123456789"))
    return math.ceil(len(text) / 3.5 + digits * 0.4 + (len(encoded) - len(text)) / 2)
