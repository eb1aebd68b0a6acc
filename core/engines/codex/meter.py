"""What Codex has used. It counts each request's tokens, so nothing is estimated."""

from collections import Counter
from collections.abc import Callable

from sidecar.core.config.json_files import Document
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.values import Usage
from sidecar.core.models.prices import cost_of
from sidecar.core.models.routes import Route, describe_model

_KINDS = ("inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens")


class CodexMeter:
    def __init__(self, read_config: ReadConfig, route: Callable[[], Route]) -> None:
        self._read_config, self._route = read_config, route
        self.on_plan = False
        self._used: Counter[str] = Counter()
        self._logged: Counter[str] = Counter()

    def count_request(self, tokens: Document) -> None:
        self._used += _counted(tokens)

    def count_total(self, tokens: Document) -> None:
        """The thread's total comes only once the calls of a reply have their results."""
        self._used |= _counted(tokens)

    def add(self, text: str) -> None:
        pass

    def so_far(self, said: str) -> Usage:
        new, self._logged = self._used - self._logged, self._used.copy()
        sent, written, cache_read, cache_write = tokens = [new[kind] for kind in _KINDS]
        is_free = self.on_plan or not new
        return Usage(
            input_tokens=sent,
            output_tokens=written,
            cache_read_tokens=cache_read,
            cache_write_tokens=cache_write,
            cost=0 if is_free else self._cost(*tokens),
            plan_tokens=sent + written if self.on_plan else 0,
        )

    def settle(self, reported: Document, said: str) -> Usage:
        return self.so_far(said)

    def _cost(self, *tokens: int) -> float | None:
        config = self._read_config()
        return cost_of(config.settings, describe_model(config, f"openai/{self._route().model_id}"), None, *tokens)


def _counted(tokens: Document) -> Counter[str]:
    return Counter({kind: int(tokens.get(kind) or 0) for kind in _KINDS})
