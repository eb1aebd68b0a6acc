"""Automatic review of Claude's work in one project."""

from collections.abc import Callable
from pathlib import Path

from sidecar.core.handles.wording import in_python_terms
lazy from sidecar.core.commands.auto_review import AutoReviewer, StartReview, turn_off, turn_on
lazy from sidecar.core.config.user_config import ReadConfig
lazy from sidecar.core.domain.options import Number
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.hosts.claude.auto_review_files import settings_for
lazy from sidecar.core.queries.auto_review import AutoStatus, auto_status
lazy from sidecar.core.store.store import Store


@in_python_terms
class AutoReview:
    def __init__(
        self, store: Store, read_config: ReadConfig, folder: Path, actor: Actor, start_review: StartReview
    ) -> None:
        self.actor: Actor = actor
        self._store, self._read_config = store, read_config
        self._folder, self._start_review = folder, start_review

    def on(self, *, model: str | None = None, max_cost: Number = None) -> AutoStatus:
        """`max_cost` is for a day."""
        turn_on(self._read_config(), self._folder, model, max_cost)
        return self.status()

    def off(self) -> AutoStatus:
        turn_off(self._folder)
        return self.status()

    def status(self) -> AutoStatus:
        return auto_status(self._store, self._read_config(), self._folder)

    def reviewer(self, conversation: str, tell_user: Callable[[str], None]) -> AutoReviewer | None:
        """For a hook, to report what happens in that conversation. None where automatic review is off."""
        if (settings := settings_for(self._folder)) is None:
            return None
        project = Path(settings.project)
        return AutoReviewer(
            self._store,
            self._read_config,
            self.actor,
            conversation,
            self._folder,
            project,
            self._start_review,
            tell_user,
        )
