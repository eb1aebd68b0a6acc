"""What the sessions in one worker share, and how a run of one ends."""

from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.values import EndStatus
from sidecar.core.domain.wording import Aside, Message, Option
from sidecar.core.projections.spending import Spending
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.runtime.journal import Journal
from sidecar.core.store.store import Store


class WorkerContext:
    def __init__(
        self,
        store: Store,
        read_config: ReadConfig,
        root_id: str,
        redact: Redactor,
        run: Callable[[WorkerContext, Journal], Coroutine[Any, Any, None]],
    ) -> None:
        self.store, self.redact, self._run = store, redact, run
        self.read_config = read_config  # The user's settings and keys, which may be corrected as a session runs.
        self._thread = ThreadPoolExecutor(1, "store")
        self._spending: list[Spending] = []
        self.root = self.open(root_id)

    def open(self, session_id: str) -> Journal:
        journal = Journal(self.store, self.store.records(session_id), self.redact, self._thread)
        self._spending.append(journal.watch(Spending()))
        return journal

    async def run(self, journal: Journal) -> None:
        await self._run(self, journal)

    @property
    def spent(self) -> float:
        return sum(spending.cost for spending in self._spending)

    @property
    def over_cap(self) -> bool:
        return self.spent >= self.root.session.max_cost


class Ending(NamedTuple):
    status: EndStatus
    reason: str | None = None


def cap_reached(max_cost: float) -> Ending:
    return limit_reached(f"cost cap of ${max_cost:g}", Option("max_cost"))


def limit_reached(limit: str, raised_by: Option) -> Ending:
    remedy = Aside(Message(" A resume takes ", raised_by, "."), "limit")
    return Ending("partial", Message(f"The {limit} was reached.", remedy))
