"""What the last check for an update found. Every command on a terminal reads it, so this imports next to nothing."""

import os
from pathlib import Path

from sidecar.core.domain.wording import Aside, Command, Message
from sidecar.core.system.paths import data_dir


def checks_are_off() -> bool:
    return os.environ.get("SIDECAR_NO_UPDATE_CHECK", "").strip().lower() not in ("", "0", "false")


def record_file() -> Path:
    """One for each install, so that an update by any means leaves the old answer behind."""
    return data_dir() / "updates" / str(Path(__file__).stat().st_mtime_ns)


def update_notice() -> str | None:
    try:
        newer = None if checks_are_off() else record_file().read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    hint = Aside(Message(" Run ", Command("update"), "."))
    return Message(f"A newer Sidecar is available ({newer}).", hint) if newer else None
