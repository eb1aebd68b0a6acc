"""Opening a window. It lives in a process of its own, so the caller waits only for its address."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from sidecar.core.config.option_checks import grace_seconds
from sidecar.core.domain.checks import window_position
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.wording import Option
from sidecar.core.system import python_module, system
from sidecar.core.system.display import can_show


@dataclass(frozen=True)
class Opened:
    url: str
    shown: bool  # False when there is no display, so the caller passes the address on.


def open_viewer(session: Session | None, position: str | None, project: Path) -> Opened:
    """On a session, or on the list of the project's sessions."""
    side = window_position(position)
    if session is None:
        return _open("view=sessions", side, None, project)
    is_wide = session.role == "council" and position is None  # Its members stand side by side.
    return _open(f"session={session.id}", "wide" if is_wide else side, None, _project_of(session))


def open_own_window(session: Session, position: str | None) -> Opened:
    """Closing it ends the session."""
    return _open(f"session={session.id}", window_position(position), session.id, _project_of(session))


def open_wizard() -> Opened:
    return _open("view=setup", "center", None, None)


def _project_of(session: Session) -> Path | None:
    """For the window's list, and for a review that is started there. The folder may be gone."""
    project = Path(session.project)
    return project if project.is_dir() else None


def _open(place: str, position: str, owns: str | None, cwd: Path | None) -> Opened:
    grace_seconds()  # A wrong setting is refused here, where the user can see it.
    shown = can_show()
    arguments = {"place": place, "position": position, "owns": owns, "cwd": cwd and str(cwd), "show": shown}
    process = subprocess.Popen(
        [*python_module("sidecar.frontends.gui.host"), json.dumps(arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        **system.detached(),
    )
    assert process.stdout
    with process.stdout:
        url = process.stdout.readline().strip()
    if not url:
        raise Refused(
            "The window could not listen on 127.0.0.1. Allow that, or work without it by using ", Option("no_ui"), "."
        )
    return Opened(url, shown)
