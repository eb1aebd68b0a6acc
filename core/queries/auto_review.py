"""What automatic review has done."""

from dataclasses import dataclass, replace
from pathlib import Path

from sidecar.core.config.engine_programs import BUILTIN, CODEX
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.hosts.claude.auto_review_files import MAX_COST, read_state, settings_for
from sidecar.core.hosts.claude.plugin import has_hooks, hooks_turned_off_in
from sidecar.core.models.engine_routes import route_on
from sidecar.core.projections.new_findings import new_findings
from sidecar.core.projections.review import Review, review_of
from sidecar.core.queries.delivery import sessions_of
from sidecar.core.reports.delivery import automatic_report
from sidecar.core.store.store import Store
from sidecar.core.system.paths import repository_root

MOST_REVIEWS = 20  # In a day.


@dataclass(frozen=True)
class AutoStatus:
    project: str
    is_on: bool
    model: str | None  # None is the default model.
    max_cost: float
    spent: float  # Today, where prices are known.
    reviews: int  # Today.
    has_hooks: bool  # Without them, nothing starts a review.
    on_codex: bool  # Its use may be on a plan, which has no price.
    most_reviews: int = MOST_REVIEWS

    @property
    def is_capped(self) -> bool:
        return self.spent >= self.max_cost or self.reviews >= self.most_reviews


def auto_status(store: Store, config: Config, folder: Path) -> AutoStatus:
    settings = settings_for(folder)
    project = Path(settings.project) if settings else repository_root(folder) or folder
    today = read_state(project)
    kept = filter(None, (session_if_kept(store, id) for id in today.reviews))
    costs = today.costs | {session.id: session.known_cost for session in kept}
    return AutoStatus(
        project=str(project),
        is_on=bool(settings),
        model=settings.model if settings else None,
        max_cost=settings.max_cost if settings else MAX_COST,
        spent=sum(costs.get(id, 0.0) for id in today.reviews),
        reviews=len(today.reviews),
        has_hooks=has_hooks() and not hooks_turned_off_in(folder),
        on_codex=bool(settings and _runs_on_codex(config, settings.model)),
    )


def _runs_on_codex(config: Config, model: str | None) -> bool:
    try:
        return route_on(config, model, config.settings.engine or BUILTIN, need_key=False).provider == CODEX
    except Refused:
        return False


def session_if_kept(store: Store, session_id: str) -> Session | None:
    try:
        return store.session(session_id)
    except Refused:
        return None


def reviews_told(store: Store, conversation: str) -> list[Review]:
    """The automatic reviews that woke this conversation, newest first."""
    automatic = (session.id for session in sessions_of(store, conversation) if session.automatic)
    sent = (id for id in automatic if store.has_logged(id, e.DeliverySent.__name__))
    return list(filter(None, (review_of(store.records(id)) for id in sent)))


def news_of(store: Store, session_id: str, conversation: str) -> str | None:
    """An automatic review's report for Claude, or None if nothing in it is both serious and new."""
    review = review_of(store.records(session_id))
    assert review
    earlier = (old for old in reviews_told(store, conversation) if old.id != review.id)
    findings = new_findings(review, earlier)
    return automatic_report(replace(review, findings=tuple(findings))) if findings else None
