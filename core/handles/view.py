"""What a window needs to show one session."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sidecar.core.config.user_config import ReadConfig
    from sidecar.core.domain.events import Record
    from sidecar.core.domain.session import Session
    from sidecar.core.queries.chat import ShownEntry
    from sidecar.core.queries.feed import Feed
    from sidecar.core.queries.panels import Changes, Given
    from sidecar.core.reports.timeline import Moment
    from sidecar.core.store.store import Store


class SessionView:
    def __init__(self, store: Store, read_config: ReadConfig, session_id: str) -> None:
        self._store, self._read_config, self._id = store, read_config, session_id

    def feed(self) -> Feed:
        """News of the session and its descendants: everything at first, and then what changes."""
        from sidecar.core.queries.feed import Feed

        return Feed(self._store, self._read_config, self._id)

    def chat(self, *, before: int | None = None, at: int | None = None) -> list[ShownEntry]:
        from sidecar.core.queries.chat import read_chat

        return read_chat(self._store, self._read_config(), self._id, before=before, at=at)

    def image(self, blob: str) -> tuple[bytes, str]:
        """Its bytes and its media type."""
        from sidecar.core.queries.chat import read_image

        return read_image(self._store, self._id, blob)

    def given(self) -> Given:
        """What the model has been given: its background, its rules, and how many secrets were kept from it."""
        from sidecar.core.queries.panels import read_given

        return read_given(self._store, self._read_config(), self._id)

    def family(self, seq: int) -> list[Session]:
        """The session and its descendants, as they stood after its event `seq`."""
        from sidecar.core.queries.panels import family_at
        from sidecar.core.queries.replay import records_until

        return family_at(self._store, records_until(self._store, self._id, seq)[-1])

    def changes(self) -> Changes:
        from sidecar.core.queries.panels import read_changes

        return read_changes(self._store, self._read_config(), self._id)

    def outline(self) -> list[tuple[Record, str]]:
        from sidecar.core.queries.panels import outline

        return outline(self._store, self._id)

    def moment(self, seq: int) -> Moment:
        from sidecar.core.queries.replay import moment_at

        return moment_at(self._store, self._id, seq)
