"""Running git for Sidecar's own purposes."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from sidecar.core.system import system
from sidecar.core.workspace.environment import trusted_path


class GitFailed(OSError):
    pass


def git_environment(folder: Path) -> dict[str, str]:
    """Nothing that points git elsewhere, and no leave to write the index, prompt or fetch."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return inherited | {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "PATH": trusted_path(folder),
    }


def git(
    folder: Path, *arguments: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
) -> bytes:
    environment = {**git_environment(folder), **(env or {})}
    command = [
        system.find_program("git", environment["PATH"]),
        "-c",
        "core.fsmonitor=false",
        "-c",
        f"core.hooksPath={os.devnull}",
        *map(str, arguments),
    ]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=environment)
    if check and done.returncode:
        raise GitFailed(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout
