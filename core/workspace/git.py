"""Running git for Sidecar's own purposes."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sidecar.core.system import system
from sidecar.core.workspace.environment import trusted_path


class GitFailed(OSError):
    pass


def git_environment(folder: Path) -> dict[str, str]:
    """Nothing that points git elsewhere, and no permission to write the index, prompt or fetch."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return inherited | {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_LAZY_FETCH": "1",
        "PATH": trusted_path(folder),
    }


def git(
    folder: Path,
    *arguments: str | Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    check: bool = True,
    timeout: float | None = None,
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
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=environment, timeout=timeout)
    if check and done.returncode:
        raise GitFailed(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()[:300]}")
    return done.stdout


def as_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings to lay over git's own. `-c` cannot give one whose name holds `=`, as a filter's may."""
    environment = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (name, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


def filter_settings(folder: Path) -> dict[str, str]:
    listed = os.fsdecode(git(folder, "config", "-z", "--get-regexp", r"^filter\.", check=False))
    return dict(entry.partition("\n")[::2] for entry in listed.split("\0")[:-1])


def without_filters(folder: Path) -> dict[str, str]:
    """An environment that keeps git from running the programs that a repository names as filters."""
    return as_environment({name: "false" if name.endswith(".required") else "" for name in filter_settings(folder)})


def tracked_files(folder: Path) -> list[str]:
    """By name from the folder. There are none where there is no repository or no git."""
    with suppress(OSError):
        return os.fsdecode(git(folder, "ls-files", "-z")).split("\0")[:-1]
    return []


def ignored_among(folder: Path, names: Sequence[str]) -> set[str]:
    """None is, where there is no repository or no git."""
    with suppress(OSError):
        if names:
            found = git(folder, "check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(names)), check=False)
            return set(os.fsdecode(found).split("\0"))
    return set()
