"""What an engine's work costs. It says so only when a turn ends, so until then the cap is held against estimates."""

from collections.abc import Callable
from itertools import takewhile

from sidecar.core.config.json_files import Document
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.limits import estimate_tokens
from sidecar.core.domain import events as e
from sidecar.core.domain.values import Usage
from sidecar.core.models.prices import cost_of
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal


class AcpMeter:
    def __init__(
        self, journal: Journal, read_config: ReadConfig, route: Callable[[], Route], *, reports_whole_turns: bool
    ) -> None:
        self._journal, self._route, self._whole_turns = journal, route, reports_whole_turns
        self._read_config = read_config
        self.stated_cost = 0.0  # Of the engine's whole session.
        self._context = 0  # The tokens that the engine's next request will hold.
        self._estimates: list[Usage] = []  # This turn's.

    def add(self, text: str) -> None:
        self._context += estimate_tokens(text)

    def so_far(self, said: str) -> Usage:
        """For one request in the middle of a turn. With no price, its cost waits for the turn's end."""
        tokens = (self._context, estimate_tokens(said))
        self.add(said)
        self._estimates.append(Usage(input_tokens=tokens[0], output_tokens=tokens[1], cost=self._cost(*tokens) or 0))
        return self._estimates[-1]

    def settle(self, reported: Document, said: str) -> Usage:
        """For a turn's last reply: what the engine reports, less what has been logged for it already."""
        read, written, fresh, output, thought = (
            int(reported.get(f"{kind}Tokens") or 0)
            for kind in ("cachedRead", "cachedWrite", "input", "output", "thought")
        )
        tokens_in, tokens_out = read + written + fresh, output + thought
        if total := reported.get("totalTokens"):  # Some engines count cached tokens among the input as well.
            tokens_in = min(tokens_in, max(fresh, int(total) - tokens_out))
        if not tokens_in:
            tokens_in, tokens_out = (self._context, estimate_tokens(said)) if said else (0, 0)
            self.add(said)
        else:
            counted = self._estimates if self._whole_turns else [] if said else self._estimates[-1:]
            self._context = (self._context if self._whole_turns else tokens_in) + tokens_out
            tokens_in = max(0, tokens_in - sum(usage.input_tokens for usage in counted))
            tokens_out = max(0, tokens_out - sum(usage.output_tokens for usage in counted))
        self._estimates = []
        read = min(read, tokens_in)
        written = min(written, tokens_in - read)
        stated = self.stated_cost
        cost = stated - self._logged_cost() if stated else self._cost(tokens_in, tokens_out, read, written)
        return Usage(
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cost=cost,
            billed=bool(stated),
        )

    def _logged_cost(self) -> float:
        newest_first = (record.event for record in reversed(self._journal.records))
        own = takewhile(lambda event: not isinstance(event, e.EngineAttached), newest_first)
        return sum(event.usage.cost or 0 for event in own if isinstance(event, e.ModelReplied))

    def _cost(self, *tokens: int) -> float | None:
        return cost_of(self._read_config().settings, self._route(), None, *tokens)
