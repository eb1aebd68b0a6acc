"""Looking at where a session starts: the day, the system and the state of the repository."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from sidecar.core.domain.values import GitState, Orientation
from sidecar.core.system import system_name
from sidecar.core.system.paths import exists, repository_root
from sidecar.core.workspace.default_branch import default_branch_refs, short_ref
from sidecar.core.workspace.git import git, without_filters
from sidecar.core.workspace.hook_index import hook_index

MOST_COMMITS = 5
MOST_FILES = 15
GIT_SECONDS = 1.0  # In a huge repository, the model is better off starting without this.
_SLACK_SECONDS = 1.0


def today() -> str:
    return time.strftime("%A %Y-%m-%d")


def orientation_in(project: Path, redact: Callable[[str], str]) -> Orientation:
    state = None
    if repository_root(project):
        with suppress(OSError):
            state = _git_state(project, redact)
    return Orientation(date=today(), system=system_name(), git=state, python=_python_off_the_path(project))


def _python_off_the_path(project: Path) -> str | None:
    names = (f"{folder}/{program}" for folder in (".venv", "venv") for program in ("bin/python", "Scripts/python.exe"))
    found = next((name for name in names if os.path.lexists(project / name)), None)
    return found if found and str((project / found).parent) not in os.get_exec_path() else None


def _git_state(project: Path, redact: Callable[[str], str]) -> GitState:
    environment = {"GIT_INDEX_FILE": str(index)} if (index := hook_index(project)) else {}

    def ask(*words: str, env: dict[str, str] = environment) -> list[str] | None:
        try:
            output = git(project, *words, env=env, check=False, timeout=GIT_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        return redact(output.decode(errors="replace")).splitlines()

    def status() -> list[str] | None:
        words = ("-c", "core.quotepath=false", "status", "--short", "--no-branch", "--ignore-submodules=dirty")
        return ask(*words, env=environment | without_filters(project))

    def distance() -> tuple[str | None, int]:
        base = next(map(short_ref, default_branch_refs(project)), None)
        return base, int("".join(ask("rev-list", "--count", f"{base}..HEAD", "--") or ()) or 0) if base else 0

    with ThreadPoolExecutor() as pool:
        changes, lead = pool.submit(status), pool.submit(distance)
        commits = ask("log", f"-{MOST_COMMITS}", "--no-show-signature", "--format=%h %s") or []
        branch = "".join(ask("symbolic-ref", "--quiet", "--short", "HEAD") or ())
    (base, ahead), uncommitted = lead.result(), changes.result()
    return GitState(
        branch=branch or None,
        base=base,
        ahead=ahead,
        commits=tuple(commits),
        uncommitted=tuple(uncommitted or ())[:MOST_FILES],
        uncommitted_count=None if uncommitted is None else len(uncommitted),
    )


def changed_since(seen_at: Mapping[str, float], project: Path) -> tuple[str, ...]:
    """Of files that were seen at these times, those in the project that have since changed or gone."""
    changed = []
    for name, seen in seen_at.items():
        file = Path(name)
        with suppress(OSError, ValueError):
            if file.is_relative_to(project) and (not exists(file) or file.stat().st_mtime > seen + _SLACK_SECONDS):
                changed.append(file.relative_to(project).as_posix())
    return tuple(changed)
