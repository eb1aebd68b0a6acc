"""What was spent, from the requests in the log. A child's are in its own log, so each counts once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sidecar.core.config.option_checks import since_when
from sidecar.core.domain import events as e
from sidecar.core.domain.checks import choice
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.values import Usage
from sidecar.core.domain.wording import Option
from sidecar.core.queries.sessions import list_sessions
from sidecar.core.store.store import Store

GROUPS = ("day", "model", "project")


@dataclass
class UsageRow:
    name: str  # A local day such as 2027-01-04, a model or a project.
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0  # In US dollars, of the requests that had a price.
    unpriced: int = 0  # The requests that had none.
    plan_tokens: int = 0  # Those that a subscription covered.

    def add(self, usage: Usage) -> None:
        self.requests += 1
        self.input_tokens += usage.input_tokens
        self.output_tokens += usage.output_tokens
        self.cost = round(self.cost + (usage.cost or 0), 8)
        self.unpriced += usage.cost is None
        self.plan_tokens += usage.plan_tokens


@dataclass
class UsageReport:
    by: str
    rows: list[UsageRow] = field(default_factory=list)  # Days in order; otherwise the dearest first.
    total: UsageRow = field(default_factory=lambda: UsageRow("Total"))
    unpriced_models: list[str] = field(default_factory=list)

    @property
    def cost(self) -> float:
        return self.total.cost


def read_usage(store: Store, cwd: str | Path | None, *, since: str | None, by: str | None) -> UsageReport:
    """With no `cwd`, every project counts."""
    report, start = UsageReport(choice(Option("by"), by, GROUPS) or "day"), since_when(since, Option("since")) or 0
    rows: dict[str, UsageRow] = {}
    unpriced = set()
    for session in list_sessions(store, cwd, since=since, children=True, limit=0).sessions:
        for at, model, usage in _requests(store, session.id):
            if at >= start:
                name = {"model": model, "project": session.project}.get(report.by) or _day(at)
                rows.setdefault(name, UsageRow(name)).add(usage)
                report.total.add(usage)
                unpriced |= {model} if usage.cost is None else set()
    report.rows = sorted(rows.values(), key=lambda row: (0 if report.by == "day" else -row.cost, row.name))
    report.unpriced_models = sorted(unpriced)
    return report


def _requests(store: Store, session_id: str) -> Iterator[tuple[float, str, Usage]]:
    model = ""
    for record in store.records(session_id, only=[e.ModelAsked, e.ModelReplied, e.RequestFailed, e.ModelConsulted]):
        event = record.event
        model, usage = getattr(event, "model", model), getattr(event, "usage", None)  # A failure names no model.
        # An outside engine logs each call of one reply apart, and only the first has the request's usage.
        if usage and (usage.input_tokens or usage.output_tokens or usage.cost != 0):
            yield epoch(record.at), model, usage


def _day(at: float) -> str:
    return datetime.fromtimestamp(at).date().isoformat()
