"""The interactive sessions that depend on one window."""

import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from sidecar.core.commands.controls import close_window
from sidecar.core.config.option_checks import grace_seconds
from sidecar.core.domain.errors import Refused
from sidecar.core.store.database import StoreError
from sidecar.core.store.locks import holding, window_lock
from sidecar.core.store.store import Store
from sidecar.core.system.paths import make_private, session_dir


def _watched_file(session_id: str) -> Path:
    return session_dir(session_id) / "watched"


class WindowLeases:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.sessions: dict[str, tuple[str | None, ExitStack]] = {}  # When the run was resumed, and its lock.
        self._changing = threading.RLock()

    @property
    def grace_seconds(self) -> float:
        """How long the window may go with no page open before it counts as closed."""
        return grace_seconds()

    def take(self, session_id: str) -> None:
        with self._changing:
            self.release_ended()
            lock = ExitStack()
            lock.enter_context(holding(window_lock(session_id), patience=5))  # Once it is let go, the session ends.
            self.sessions[session_id] = self._store.session(session_id).resumed_at, lock

    def release_ended(self) -> None:
        """A later run of the same session belongs to the window that resumes it."""
        with self._changing:
            for session_id, (resumed_at, _) in list(self.sessions.items()):
                if self._has_ended(session_id, resumed_at):
                    self.sessions.pop(session_id)[1].close()

    def _has_ended(self, session_id: str, resumed_at: str | None) -> bool:
        try:
            session = self._store.session(session_id)
        except StoreError:  # That says nothing about the session, and letting go would end it.
            return False
        except Refused:  # It has been deleted.
            return True
        return not session.running or session.resumed_at != resumed_at

    def watch(self, prefix: str) -> None:
        """A page shows this session, so an unopened tab must not end it, or an ancestor that it would end with."""
        above: str | None = prefix
        with suppress(Refused):  # It has been deleted.
            while above and above not in self.sessions:
                session = self._store.session(above)
                if session.running and session.mode == "interactive":
                    make_private(session_dir(session.id))
                    _watched_file(session.id).touch()
                above = session.parent_id

    def watched_elsewhere(self) -> bool:
        files = map(_watched_file, list(self.sessions))
        return any(file.exists() and time.time() - file.stat().st_mtime < grace_seconds() for file in files)

    def close(self) -> None:
        with self._changing:
            self.release_ended()
            for session_id, (_, lock) in self.sessions.items():
                with lock, suppress(StoreError):  # Letting go of the lock ends it too.
                    close_window(self._store, session_id, "gui")
            self.sessions.clear()
