"""Sharing out a token budget: every entry starts as nothing, and they grow in the order of their worth."""

from collections.abc import Iterable, Sequence

from sidecar.core.context.entries import AgentReport, Answer, Entry, Note, Prompt, SidecarReport, Summary, ToolUse
from sidecar.core.context.images import IMAGE_TOKENS, MAX_IMAGES, MAX_TOTAL_BYTES, Image, sendable
from sidecar.core.context.limits import clip_tokens, estimate_tokens, omission
from sidecar.core.context.render import Redact, argument_lines, clean, heading, result_title, title

GAP_TOKENS = 14  # The heading that stands for a run of entries that were left out.
IMAGE_PLACEHOLDER = heading("an image, not shown")

# The most tokens that one text gets, at each level of detail.
_GLIMPSE = 40
_ENDS = 50
_BRIEF = 200
_FOLD = 1000
_LONG = 2000
_OUTPUT = 12_000

_GLIMPSED_CHARS = 2000  # Redacting a longer output only to show a line of it is not worth the time.
_REDACTED_CHARS_PER_TOKEN = 25
_SUBAGENT_TOOLS = ("Task", "Agent")
_DECISION_TOOLS = ("AskUserQuestion", "ExitPlanMode")


class Slot:
    """An entry, and as much of it as is to be sent."""

    def __init__(self, entry: Entry, redact: Redact) -> None:
        self.entry = entry
        self.text = ""
        self.tokens = 0
        self.detail = 0
        self.whole = False
        self.images: dict[int, Image] = {}  # By the picture's place in the entry.
        self._redact = redact
        self._cleaned: dict[str, str] = {}

    def render(self, detail: int) -> tuple[str, bool]:
        """The entry with at most `detail` tokens of each text, and whether that is all of it."""
        entry = self.entry
        lines = [heading(title(entry, self._redact))]
        texts = [entry.text]
        if isinstance(entry, ToolUse):
            texts[:0] = argument_lines(entry)
        shown = [self._shorten(text, detail) for text in texts]
        lines += [text for text, _ in shown]
        if isinstance(entry, ToolUse):
            lines.insert(-1, heading(result_title(entry)))
        return "\n".join(filter(None, lines)), all(whole for _, whole in shown)

    def _shorten(self, text: str, detail: int) -> tuple[str, bool]:
        if text not in self._cleaned:
            if detail <= _GLIMPSE and len(text) > _GLIMPSED_CHARS and isinstance(self.entry, ToolUse):
                return omission(len(text)), False
            self._cleaned[text] = clean(text, self._redact).strip("\r\n")
        clipped = clip_tokens(self._cleaned[text], detail)
        return clipped, clipped == self._cleaned[text]


class _Budget:
    def __init__(self, slots: Sequence[Slot], tokens: int) -> None:
        self.left = tokens - GAP_TOKENS
        self._slots = slots
        self._places = {slot: place for place, slot in enumerate(slots)}

    def grow(self, slots: Iterable[Slot], detail: int, share: int | None = None) -> None:
        """Raise each to `detail` in turn, until one uses up what is left, or `share` tokens are spent."""
        floor = 0 if share is None else max(0, self.left - share)
        for slot in slots:
            most = min(detail, _FOLD) if isinstance(slot.entry, SidecarReport) else detail
            if slot.whole or slot.detail >= most:
                continue
            wanted = min(most, slot.tokens + self.left - floor)
            while wanted > slot.detail and (excess := self._try(slot, wanted, self.left - floor)):
                wanted = max(wanted - excess - 2, wanted // 2) if wanted > _GLIMPSE // 2 else 0
            if not slot.whole and slot.detail < most:
                return

    def _try(self, slot: Slot, detail: int, room: int) -> int:
        """Grow the slot, or return by how many tokens that would overspend."""
        text, whole = slot.render(detail)
        tokens = estimate_tokens(text + "\n\n" + f"\n{IMAGE_PLACEHOLDER}\n" * len(slot.entry.pictures))
        cost = tokens - slot.tokens + (0 if slot.text else self._gaps_added(slot) * GAP_TOKENS)
        if cost > room:
            return cost - room
        if whole or detail >= _GLIMPSE // 2:
            self.left -= cost
            slot.text, slot.tokens, slot.detail, slot.whole = text, tokens, detail, whole
        return 0

    def _gaps_added(self, slot: Slot) -> int:
        """Showing an entry splits a gap in two, shortens it or closes it."""
        place = self._places[slot]
        return sum(0 <= near < len(self._slots) and not self._slots[near].text for near in (place - 1, place + 1)) - 1

    def add_images(self, slots: Iterable[Slot], share: int) -> None:
        count = min(MAX_IMAGES, min(share, self.left) // IMAGE_TOKENS)
        room = MAX_TOTAL_BYTES
        for slot in slots:
            for place, picture in enumerate(slot.entry.pictures):
                if count > 0 and slot.text and (image := sendable(picture)) and len(image.data) <= room:
                    slot.images[place] = image
                    count -= 1
                    room -= len(image.data)
                    self.left -= IMAGE_TOKENS


def _is_talk(entry: Entry) -> bool:
    """Conclusions and decisions, which cannot be had again by running a tool."""
    if isinstance(entry, ToolUse):
        return entry.name in _SUBAGENT_TOOLS + _DECISION_TOOLS or entry.rejected
    return isinstance(entry, Answer | AgentReport)


def _first_chars(slots: Iterable[Slot], chars: int) -> Iterable[Slot]:
    for slot in slots:
        if chars > 0:
            yield slot
        chars -= len(slot.entry.text)


def share_out(slots: Sequence[Slot], tokens: int, images: bool) -> None:
    """Decide how much of each slot is sent. They come oldest first."""
    budget = _Budget(slots, tokens)
    newest = slots[::-1]
    prompts = [slot for slot in newest if isinstance(slot.entry, Prompt)]
    summaries = [slot for slot in newest if isinstance(slot.entry, Summary)]
    talk = [slot for slot in newest if _is_talk(slot.entry)]
    work = [slot for slot in newest if isinstance(slot.entry, ToolUse | Note)]
    failures = [slot for slot in work if isinstance(slot.entry, ToolUse) and slot.entry.failed]
    anchors = prompts[:1] + prompts[-1:]  # What is being done now, and what it was all for.
    quarter = tokens // 4

    budget.grow(anchors, max(_GLIMPSE, quarter))
    budget.grow(summaries[:1], quarter)
    budget.grow(talk[:1], min(_LONG, quarter // 2))
    budget.grow(prompts, _BRIEF)
    budget.grow(prompts, _LONG, budget.left * 3 // 4)
    budget.grow(talk, _BRIEF, budget.left // 2)
    budget.grow(newest, min(_LONG, max(_BRIEF, quarter // 4)), budget.left // 3)
    budget.grow(failures, _BRIEF, budget.left // 4)
    budget.grow(prompts, tokens, budget.left // 2)
    budget.grow(talk, _LONG, budget.left // 2)
    budget.grow(newest, _GLIMPSE, budget.left * 3 // 4)
    if images:
        budget.add_images(prompts + work, max(quarter, IMAGE_TOKENS))
    recent_work = list(_first_chars(work, tokens * _REDACTED_CHARS_PER_TOKEN))
    budget.grow(recent_work, _ENDS)
    budget.grow(recent_work, _BRIEF, budget.left // 2)
    budget.grow(prompts + summaries + talk, tokens)
    budget.grow(newest, _LONG)
    budget.grow(newest, _OUTPUT)
