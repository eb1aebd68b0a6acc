"""How much of a conversation may be sent."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sidecar.core.context.entries import Entry, Prompt

DEFAULT_TURNS = 50


@dataclass(frozen=True)
class Limits:
    max_tokens: int
    turns: int | None = None  # None is the default number, which is no privacy limit.
    since: float | None = None  # Epoch seconds. Overrides `turns`.
    images: bool = False  # The model takes images.

    @property
    def private(self) -> bool:
        return self.turns is not None or self.since is not None

    def within(self, newest_first: Iterable[Entry]) -> Iterator[tuple[Entry, bool]]:
        """Each entry, and whether it is recent enough. Once one is not, none is."""
        turns_left = DEFAULT_TURNS if self.turns is None else self.turns
        recent = True
        for entry in newest_first:
            if self.since is None:
                recent = turns_left > 0
                turns_left -= isinstance(entry, Prompt)
            else:
                recent = recent and entry.time is not None and entry.time >= self.since
            yield entry, recent
