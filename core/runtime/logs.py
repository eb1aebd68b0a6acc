"""Diagnostics at LOG_LEVEL. Only Sidecar's own are shown, since the libraries' can hold keys."""

import logging
import os
from pathlib import Path

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.text import printable
from sidecar.core.system.paths import make_private
lazy from sidecar.core.redaction.redactor import redactor_for  # It would hold up the MCP handshake by 10 ms.

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING, "warning": logging.WARNING}


class _Redacting(logging.Formatter):
    def __init__(self, read_config: ReadConfig) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._read_config = read_config

    def format(self, record: logging.LogRecord) -> str:
        return printable(redactor_for(self._read_config(), None)(super().format(record)))


def set_up_logging(read_config: ReadConfig, file: Path | None = None) -> None:
    """To stderr, or to a file for a process that has none."""
    if file:
        make_private(file.parent)
    handler = logging.FileHandler(file, encoding="utf-8", delay=True) if file else logging.StreamHandler()
    handler.setFormatter(_Redacting(read_config))
    logger = logging.getLogger("sidecar")
    logger.setLevel(_LEVELS.get(os.environ.get("LOG_LEVEL", "").strip().lower(), logging.ERROR))
    logger.handlers, logger.propagate = [handler], False
