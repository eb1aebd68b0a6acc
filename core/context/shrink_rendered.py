"""Making a background that has already been rendered smaller: tool calls give way first, and typed prompts last."""

import re
from bisect import bisect

from sidecar.core.context.entries import Prompt
from sidecar.core.context.limits import clip, estimate_tokens
from sidecar.core.context.render import CALLS, GAP, heading

_LEAST_CHARS = 200  # Less of an entry is not worth its place.
_CALL, _TALK, _PROMPT = range(3)
_GAP = heading(f"{GAP} some messages")


def shrink(text: str, max_chars: int) -> str:
    """Quoted text cannot hold our marks, so each heading after a blank line starts an entry."""
    entries = re.split(r"\n\n(?=⟦)", text)
    ranks = [_rank(entry) for entry in entries]

    def excess() -> int:
        return len(_joined(entries)) - max_chars

    def shorten(rank: int) -> None:
        """Cut the longest to one length, as far as is needed."""
        sizes, needed = [len(entry) for entry, own in zip(entries, ranks, strict=True) if own == rank], excess()
        lengths = range(_LEAST_CHARS, max(sizes, default=0) + 1)
        too_long = bisect(lengths, -needed, key=lambda length: -sum(max(0, size - length) for size in sizes))
        length = _LEAST_CHARS + max(0, too_long - 1)
        entries[:] = [clip(entry, length) if own == rank else entry for entry, own in zip(entries, ranks, strict=True)]

    def drop_oldest(rank: int) -> None:
        needed = excess()
        for place in range(1, len(entries) - 1):  # The first and last say where the conversation starts and ends.
            if needed > 0 and ranks[place] == rank:
                needed -= len(entries[place]) - len(_GAP)
                entries[place] = _GAP

    steps = ((shorten, _CALL), (shorten, _TALK), (drop_oldest, _CALL), (drop_oldest, _TALK), (shorten, _PROMPT))
    for step, rank in steps:
        if excess() > 0:
            step(rank)
    return clip(_joined(entries), max_chars)


def shrink_tokens(text: str, max_tokens: int) -> str:
    shrunk = text
    while (tokens := estimate_tokens(shrunk)) > max_tokens:
        shrunk = shrink(text, len(shrunk) * max_tokens // tokens - 1)
    return shrunk


def _rank(entry: str) -> int:
    title = entry.partition("\n")[0]
    return _PROMPT if title == heading(Prompt.speaker) else _CALL if CALLS in title else _TALK


def _joined(entries: list[str]) -> str:
    return "\n\n".join(entry for place, entry in enumerate(entries) if entry != _GAP or entries[place - 1] != _GAP)
