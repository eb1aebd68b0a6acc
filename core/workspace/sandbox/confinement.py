"""The operating system's sandbox: whether there is one, and the words that put a program in it."""

import subprocess
from functools import cache
from pathlib import Path

from sidecar.core.domain.wording import Message, Option
from sidecar.core.system import system
from sidecar.core.workspace.sandbox import bubblewrap, seatbelt
from sidecar.core.workspace.sandbox.policy import SandboxPolicy


def sandbox_notice(wanted: bool) -> str | None:
    """The line that says why commands run unconfined, if they do."""
    why = obstacle() if wanted else Message(Option("no_sandbox"), " was given")
    return why and Message("Commands run with no sandbox, unconfined and with all your rights: ", why, ".")


def can_mount() -> bool:
    return system.sandbox == "bubblewrap" and not obstacle()


def can_overlay(folder: Path) -> bool:
    """Whether the sandbox can show the folder and keep all writes from it."""
    works = can_mount() and not _failure(*bubblewrap.trial() or (), *bubblewrap.overlay(Path(__file__).parent))
    return works and folder.is_dir() and not bubblewrap.holds_mounts(folder)


def obstacle() -> str | None:
    """Why there is no sandbox, if there is none."""
    if system.sandbox is None:
        return "this system has none that Sidecar can use"
    words = seatbelt.trial() if system.sandbox == "seatbelt" else bubblewrap.trial()
    return _failure(*words) if words else "bubblewrap is not installed (the bwrap program)"


@cache
def _failure(*words: str) -> str | None:
    try:
        done = subprocess.run([*words, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{Path(words[0]).name} does not work here ({error})"
    complaint = done.stderr.decode(errors="replace").strip()[:200]
    return f"{Path(words[0]).name} does not work here ({complaint})" if done.returncode else None


def confining(policy: SandboxPolicy) -> list[str]:
    return seatbelt.confining(policy) if system.sandbox == "seatbelt" else bubblewrap.confining(policy)


def identity(policy: SandboxPolicy) -> object:
    """A running sandbox still holds while this is the same."""
    return policy.rules if system.sandbox == "seatbelt" else bubblewrap.identity(policy)
