"""The daily look-ups, which a worker does on the side so that no launch waits for them."""

import logging
import threading

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.hosts.updates import check_for_update
from sidecar.core.models.catalogue import refresh_catalogue

DELAY_SECONDS = 3
GRACE_SECONDS = 0.5


class BackgroundRefresh:
    def __init__(self, read_config: ReadConfig) -> None:
        self._read_config = read_config
        self._due = threading.Event()
        self._thread = threading.Thread(target=self._do, daemon=True)
        self._thread.start()

    def finish(self) -> None:
        self._due.set()
        self._thread.join(GRACE_SECONDS)

    def _do(self) -> None:
        self._due.wait(DELAY_SECONDS)
        try:
            refresh_catalogue(self._read_config())
            check_for_update()
        except Exception:
            logging.getLogger("sidecar.worker").warning("A background look-up failed", exc_info=True)
