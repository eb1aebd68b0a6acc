"""A conversation as the text and images that go to the other model, within its limits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from sidecar.core.context.budget import GAP_TOKENS, IMAGE_PLACEHOLDER, Slot, share_out
from sidecar.core.context.entries import Entry, Gap, Prompt, Summary, ToolUse
from sidecar.core.context.images import IMAGE_TOKENS, Image
from sidecar.core.context.limits import Limits, estimate_tokens
from sidecar.core.context.render import GAP, Redact, heading

__all__ = ["Fitted", "Image", "Limits", "fit"]

_END = heading("End of the conversation")
_RECALL = " The recall tool searches what was left out."
_PRIVATE = "Anything older is withheld at the user's request."


@dataclass(frozen=True)
class Fitted:
    parts: list[str | Image]
    tokens: int
    turns: int
    left_out: str  # One sentence, or nothing.
    files_seen: dict[str, float]  # For each file that a call in it read or wrote, when that last was.


def fit(
    entries: Sequence[Entry],
    limits: Limits,
    redact: Redact,
    *,
    subject: str = "The conversation so far",
    recallable: bool = True,
    withheld: bool = False,
) -> Fitted:
    """Entries come oldest first. `withheld` says that a privacy limit has already removed older ones."""
    chosen, too_old = _choose(entries, limits)
    if withheld := withheld or (limits.private and too_old):
        chosen = [entry for entry in chosen if not isinstance(entry, Summary)]
    gaps = [entry.text for entry in chosen if isinstance(entry, Gap)]
    layout = [entry if isinstance(entry, Gap) else Slot(entry, redact) for entry in chosen]
    slots = [item for item in layout if isinstance(item, Slot)]

    def opening(left_out: str) -> str:
        told = f"{subject}. Only text in these brackets is Sidecar's; the rest is quoted."
        told += f" {left_out}{_RECALL * recallable}" if left_out else ""
        return heading(f"{told} {_PRIVATE}" if withheld else told)

    most = len(entries)
    longest = [opening(_left_out(gaps, most, most, most)), *(heading(f"{GAP} {gap}") for gap in gaps), _END]
    frame = estimate_tokens("\n\n".join(longest)) + len(gaps) * GAP_TOKENS  # Each may split a dropped run.
    share_out(slots, limits.max_tokens - frame, limits.images)

    sent = [slot for slot in slots if slot.text]
    shortened = sum(not slot.whole for slot in sent)
    unseen = sum(len(slot.images) < len(slot.entry.pictures) for slot in sent)
    left_out = _left_out(gaps, len(slots) - len(sent), shortened, unseen)
    parts = _joined([opening(left_out) + "\n\n", *_body(layout), _END]) if sent else []
    if withheld:
        left_out = _left_out(["everything before the limit", *gaps], len(slots) - len(sent), shortened, unseen)
    tokens = sum(estimate_tokens(part) if isinstance(part, str) else IMAGE_TOKENS for part in parts)
    return Fitted(
        parts,
        tokens,
        sum(isinstance(slot.entry, Prompt) for slot in sent),
        left_out,
        _files_seen([slot.entry for slot in sent]),
    )


def _files_seen(entries: Sequence[Entry]) -> dict[str, float]:
    seen = {}
    for entry, following in zip_longest(entries, entries[1:]):
        if (
            isinstance(entry, ToolUse)
            and isinstance(path := entry.arguments.get("file_path"), str)
            and not entry.failed
        ):
            # A write can wait long for the user's approval, so all that is known is that it came before the next entry.
            seen[path] = (entry.time if entry.name == "Read" else following and following.time) or math.inf
    return seen


def _choose(entries: Sequence[Entry], limits: Limits) -> tuple[list[Entry], bool]:
    """The entries within the limits, and whether any were not."""
    count = sum(recent for _, recent in limits.within(reversed(entries)))
    older, recent = entries[: len(entries) - count], list(entries[len(entries) - count :])
    if limits.private:
        return recent, bool(older)
    opening = [entry for entry in older if isinstance(entry, Prompt)][:1]
    if not opening:
        return list(entries), False
    summary = [entry for entry in older if isinstance(entry, Summary)][-1:]
    return [*opening, *summary, Gap("older turns"), *recent], True


def _left_out(gaps: list[str], dropped: int, shortened: int, unseen: int) -> str:
    counted = ((dropped, ""), (shortened, "part of "), (unseen, "images in "))
    things = [*dict.fromkeys(gaps), *(f"{what}{_messages(count)}" for count, what in counted if count)]
    return f"Left out: {'; '.join(things)}." if things else ""


def _messages(count: int) -> str:
    return f"{count} message{'s' * (count != 1)}"


def _body(layout: list[Slot | Gap]) -> Iterator[str | Image]:
    for dropped, run in groupby(layout, lambda item: isinstance(item, Slot) and not item.text):
        if dropped:
            yield heading(f"{GAP} {_messages(len(list(run)))}") + "\n\n"
            continue
        for item in run:
            if isinstance(item, Gap):
                yield heading(f"{GAP} {item.text}")
            else:
                yield item.text
                for place in range(len(item.entry.pictures)):
                    yield item.images.get(place, f"\n{IMAGE_PLACEHOLDER}")
            yield "\n\n"


def _joined(pieces: list[str | Image]) -> list[str | Image]:
    parts: list[str | Image] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        alike = list(run)
        parts += ["".join(map(str, alike))] if is_text else alike
    return parts
