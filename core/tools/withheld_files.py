"""Files that may not be read, where no sandbox can hide them: in git's history, and from an unconfined command."""

import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from sidecar.core.agents.permissions import decide, limits
from sidecar.core.domain.errors import ToolRefused
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.system.paths import repository_root, typed_path
from sidecar.core.workspace.git import git

_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s;&|()<>=`"']+""")
_PATCH = re.compile(r"^(diff --\w+ .*)\n(?:(?!diff --|commit |\[).*(?:\n|\Z))*", re.MULTILINE)
_HIT_IN_REVISION = re.compile(r"^(?P<revision>[\w./~^@{}-]+):(?P<rest>[^\s\d].*)", re.MULTILINE)  # Of `git grep`.
_BLAMES = {"blame", "annotate"}


def hides_files(approvals: Approvals) -> bool:
    return bool(approvals.guard.permissions.unreadable) or limits(approvals.agent, "read")


def is_denied(approvals: Approvals, path: Path) -> bool:
    name = Path(os.path.relpath(path, approvals.guard.project)).as_posix()
    return approvals.guard.permissions.unreadable.cover(path) or decide(approvals.agent, "read", name) != "allow"


def reads_history(word: str, words: Collection[str]) -> bool:
    """Whether git may take a file of that name from a commit, so that the disk need not have it."""
    return ":" in word or not _BLAMES.isdisjoint(words)


def was_committed(approvals: Approvals, path: Path) -> bool:
    """It tells a file that is gone from a revision, or an option's value, that happens to match a rule."""
    return bool(_ask_git(approvals, "--literal-pathspecs", "rev-list", "--all", "--reflog", "-1", "--", str(path)))


def _ask_git(approvals: Approvals, *words: str) -> bytes:
    """In the project itself, since a copy's `.git` can make git run any program."""
    project = approvals.guard.project
    return git(project, *words, check=False) if repository_root(project) else b""


def without_denied_files(approvals: Approvals, output: str) -> str:
    """Git's output, less the patches and search hits of files that may not be read."""
    if not hides_files(approvals):
        return output
    bases = _bases(approvals)

    def censored(section: re.Match[str]) -> str:
        names = re.split(r'"? "?[abciow]/', re.sub(r'^diff --\w+ "?([abciow]/)?|"$', "", section[1]))
        denied = any(is_denied(approvals, base / name) for base in bases for name in names)
        return f"{section[1]}\n[This file may not be read.]\n" if denied else section[0]

    @cache
    def is_withheld(revision: str, name: str) -> bool:
        denied = [base / name for base in bases if is_denied(approvals, base / name)]
        if not denied or any(map(os.path.lexists, denied)):
            return bool(denied)
        return any(_ask_git(approvals, "cat-file", "-t", f"{revision}:{lead}{name}") for lead in ("", "./"))

    def censored_hit(hit: re.Match[str]) -> str:
        names = (hit["rest"][: sign.start()] for sign in re.finditer("[:-]", hit["rest"][:300]))
        name = next((name for name in names if is_withheld(hit["revision"], name)), None)
        return f"{hit['revision']}:{name}: [This file may not be read.]" if name else hit[0]

    return _HIT_IN_REVISION.sub(censored_hit, _PATCH.sub(censored, output))


def refuse_naming_withheld(approvals: Approvals, command: str, folder: Path, *, is_confined: bool) -> None:
    """A sandbox hides the file itself, so there only git's history would give it. `folder` is where it runs."""
    guard = approvals.guard
    if not guard.permissions.unreadable:
        return
    words = dict.fromkeys(_WORD.findall(command))
    for word in words:
        if (is_from_history := "git" in command and reads_history(word, words)) or not is_confined:
            name = typed_path(word.rpartition(":")[2] if word[1:3] not in (":/", ":\\") else word)
            for path in (guard.in_project(base / name) for base in (folder, *_bases(approvals))):
                if not guard.permissions.unreadable.cover(path):
                    continue
                if os.path.lexists(path) or (is_from_history and was_committed(approvals, path)):
                    raise ToolRefused(f"Claude's permission rules withhold {name} from commands.")


def _bases(approvals: Approvals) -> list[Path]:
    """Git names a file from the repository's top, or from the working folder."""
    project = approvals.guard.project
    return [project, repository_root(project) or project]
