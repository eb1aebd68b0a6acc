"""Automatic review of Claude's work in one project."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sidecar.core.handles.wording import in_python_terms

if TYPE_CHECKING:
    from sidecar.core.commands.auto_review import AutoReviewer, StartReview
    from sidecar.core.config.user_config import ReadConfig
    from sidecar.core.domain.options import Number
    from sidecar.core.domain.values import Actor
    from sidecar.core.queries.auto_review import AutoStatus
    from sidecar.core.store.store import Store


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
        from sidecar.core.commands.auto_review import turn_on

        turn_on(self._read_config(), self._folder, model, max_cost)
        return self.status()

    def off(self) -> AutoStatus:
        from sidecar.core.commands.auto_review import turn_off

        turn_off(self._folder)
        return self.status()

    def status(self) -> AutoStatus:
        from sidecar.core.queries.auto_review import auto_status

        return auto_status(self._store, self._read_config(), self._folder)

    def reviewer(self, conversation: str, tell_user: Callable[[str], None]) -> AutoReviewer | None:
        """For a hook, to report what happens in that conversation. None where automatic review is off."""
        from sidecar.core.commands.auto_review import AutoReviewer
        from sidecar.core.hosts.claude.auto_review_files import settings_for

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
