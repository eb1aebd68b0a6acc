"""The options whose value depends on the environment, the clock or the disk."""

import os
import re
import time
from pathlib import Path

from sidecar.core.domain.checks import positive
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import GRACE_MINUTES, TIMEOUT_MINUTES, ResumeOptions
from sidecar.core.domain.wording import Option


def timeout_minutes(options: ResumeOptions, default: float | None = None) -> float | None:
    """A window has no time limit."""
    minutes = positive(Option("timeout"), options.timeout) or default
    minutes = minutes or positive("SIDECAR_TIMEOUT", os.environ.get("SIDECAR_TIMEOUT") or None) or TIMEOUT_MINUTES
    return minutes if options.headless else None


def grace_seconds() -> float:
    """How long a window may go with no page open before it counts as closed."""
    return 60 * (positive("SIDECAR_WINDOW_GRACE", os.environ.get("SIDECAR_WINDOW_GRACE") or None) or GRACE_MINUTES)


def since_when(value: str | None, name: Option) -> float | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([mhd])", value.strip().lower())
    if not match or not float(match[1]):
        raise Refused(name, f" must be in format: 30m, 2h, or 1d (not {value[:40]!r}).")
    return time.time() - float(match[1]) * {"m": 60, "h": 3600, "d": 86400}[match[2]]


def project_folder(cwd: str | Path | None) -> Path:
    try:
        folder = Path(cwd or ".").expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise Refused(Option("cwd"), f" path does not exist: {cwd or '.'}") from error
    if not folder.is_dir():
        raise Refused(Option("cwd"), f" must be a folder, and {cwd} is a file.")
    return folder
