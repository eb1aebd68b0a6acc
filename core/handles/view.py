"""What a window needs to show one session."""

lazy from sidecar.core.config.user_config import ReadConfig
lazy from sidecar.core.domain.events import Record
lazy from sidecar.core.domain.session import Session
lazy from sidecar.core.queries.chat import ShownEntry, read_chat, read_image
lazy from sidecar.core.queries.feed import Feed
lazy from sidecar.core.queries.panels import Changes, Given, family_at, outline, read_changes, read_given
lazy from sidecar.core.queries.replay import moment_at, records_until
lazy from sidecar.core.reports.timeline import Moment
lazy from sidecar.core.store.store import Store


class SessionView:
    def __init__(self, store: Store, read_config: ReadConfig, session_id: str) -> None:
        self._store, self._read_config, self._id = store, read_config, session_id

    def feed(self) -> Feed:
        """News of the session and its descendants: everything at first, and then what changes."""
        return Feed(self._store, self._read_config, self._id)

    def chat(self, *, before: int | None = None, at: int | None = None) -> list[ShownEntry]:
        return read_chat(self._store, self._read_config(), self._id, before=before, at=at)

    def image(self, blob: str) -> tuple[bytes, str]:
        """Its bytes and its media type."""
        return read_image(self._store, self._id, blob)

    def given(self) -> Given:
        """What the model has been given: its background, its rules, and how many secrets were kept from it."""
        return read_given(self._store, self._read_config(), self._id)

    def family(self, seq: int) -> list[Session]:
        """The session and its descendants, as they stood after its event `seq`."""
        return family_at(self._store, records_until(self._store, self._id, seq)[-1])

    def changes(self) -> Changes:
        return read_changes(self._store, self._read_config(), self._id)

    def outline(self) -> list[tuple[Record, str]]:
        return outline(self._store, self._id)

    def moment(self, seq: int) -> Moment:
        return moment_at(self._store, self._id, seq)
