"""Files that may not be read, where no sandbox can hide them: in git's history, and from an unconfined command."""

import os
import re
import subprocess
from collections.abc import Collection
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path

from sidecar.core.agents.command_line import commands_in, plain_forms
from sidecar.core.agents.permissions import decide, limits
from sidecar.core.domain.errors import ToolRefused
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.system.paths import repository_root, typed_path
from sidecar.core.workspace.git import git, tracked_files

_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s;&|()<>=`"']+""")
_PATCH = re.compile(r"^(diff --\w+ .*)\n(?:(?!diff --|commit |\[).*(?:\n|\Z))*", re.MULTILINE)
_BLAMES = {"blame", "annotate"}
_SECONDS_TO_LIST_HISTORY = 10
_GIT_GREP = re.compile(r"git(?: -.*)? grep(?: |$)")
_NO_GIT_GREP = (
    "The command did not run: `git grep` could show a file that Claude's permission rules withhold. Search with the"
    " grep tool or `grep -r`. For an old version of a file, use `git show REVISION:FILE`."
)


def hides_files(approvals: Approvals) -> bool:
    return bool(approvals.guard.permissions.unreadable) or limits(approvals.agent, "read")


def is_denied(approvals: Approvals, path: Path) -> bool:
    name = Path(os.path.relpath(path, approvals.guard.project)).as_posix()
    return approvals.guard.permissions.unreadable.cover(path) or decide(approvals.agent, "read", name) != "allow"


def reads_history(word: str, words: Collection[str]) -> bool:
    """Whether git may take a file of that name from a commit, so that the disk need not have it."""
    return ":" in word or not _BLAMES.isdisjoint(words)


def is_in_git(approvals: Approvals, path: Path) -> bool:
    """It tells a file that was staged or committed from a folder, revision or value that happens to match a rule."""
    top = repository_root(approvals.guard.project)  # Never a copy, whose `.git` can make git run any program.
    file_only = ("--", f":(literal){path}", f":(literal,exclude){path}/")
    questions = (("ls-files",), ("rev-list", "--all", "--reflog", "--full-history", "-1"))
    return top is not None and any(git(top, *question, *file_only, check=False) for question in questions)


def without_denied_files(approvals: Approvals, output: str) -> str:
    """Git's output, less the patches of files that may not be read."""
    if not hides_files(approvals):
        return output
    bases = _bases(approvals)

    def censored(section: re.Match[str]) -> str:
        names = re.split(r'"? "?[abciow]/', re.sub(r'^diff --\w+ "?([abciow]/)?|"$', "", section[1]))
        denied = any(is_denied(approvals, base / name) for base in bases for name in names)
        return f"{section[1]}\n[This file may not be read.]\n" if denied else section[0]

    return _PATCH.sub(censored, output)


def refuse_reading_withheld(approvals: Approvals, command: str, folder: Path, *, is_confined: bool) -> None:
    """A sandbox hides the file itself, so there only git's history would give it. `folder` is where it runs."""
    guard = approvals.guard
    if not guard.permissions.unreadable or (is_confined and "git" not in command):
        return
    found = _WORD.findall(command)
    entered = (folder / name for word, name in pairwise(found) if word in ("cd", "pushd", "-C"))
    words, bases = dict.fromkeys(found), dict.fromkeys((folder, *entered, *_bases(approvals)))
    for word in words:
        if (is_from_history := "git" in command and reads_history(word, words)) or not is_confined:
            name = typed_path(word.rpartition(":")[2] if word[1:3] not in (":/", ":\\") else word)
            for path in dict.fromkeys(guard.in_project(base / name) for base in bases):
                if not guard.permissions.unreadable.cover(path):
                    continue
                if os.path.lexists(path) or (is_from_history and is_in_git(approvals, path)):
                    raise ToolRefused(f"Claude's permission rules withhold {name} from commands.")
    # Its hits cannot be filtered as patches are, since they need not name their files. Even a search of the
    # working tree can read from the index.
    forms = (form for part in commands_in(command) for form in plain_forms(part))
    if any(map(_GIT_GREP.match, forms)) and _git_may_hold_withheld(approvals):
        raise ToolRefused(_NO_GIT_GREP)


def _git_may_hold_withheld(approvals: Approvals) -> bool:
    if not (top := repository_root(approvals.guard.project)):
        return False
    committed = _committed_names(top, git(top, "rev-list", "--all", "--reflog", "--no-walk", check=False))
    names = chain(tracked_files(top), committed or ())
    return committed is None or any(approvals.guard.permissions.unreadable.cover(top / name) for name in names)


@lru_cache(maxsize=1)
def _committed_names(top: Path, tips: bytes) -> frozenset[str] | None:
    """Every file that those commits or their ancestors have. It is None for a history that is too long to list."""
    options = ("--stdin", "--root", "-c", "--no-renames", "--no-show-signature", "--format=", "--name-only", "-z")
    try:
        listed = git(top, "log", *options, stdin=tips, check=False, timeout=_SECONDS_TO_LIST_HISTORY)
    except subprocess.TimeoutExpired:
        return None
    return frozenset(os.fsdecode(listed).split("\0")) - {""}


def _bases(approvals: Approvals) -> list[Path]:
    """Git names a file from the working folder, or from the repository's top."""
    project = approvals.guard.project
    return [project, repository_root(project) or project]
