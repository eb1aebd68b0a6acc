"""Files that may not be read, where no sandbox can hide them: in git's history, and from an unconfined command."""

import os
import re
import subprocess
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

from sidecar.core.agents.command_line import commands_in, unquoted_words
from sidecar.core.agents.permissions import decide, limits
from sidecar.core.domain.errors import ToolRefused
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.system.paths import repository_root, typed_path
from sidecar.core.workspace.git import git

_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s;&|()<>=`"']+""")
_PATCH = re.compile(r"^(diff --\w+ .*)\n(?:(?!diff --|commit |\[).*(?:\n|\Z))*", re.MULTILINE)
_BLAMES = {"blame", "annotate"}
_ALL_COMMITS = ("--all", "--reflog", "--full-history")
_SECONDS_TO_LIST_HISTORY = 10
_ONLY_THE_WORKING_TREE = (
    "Git's history may hold a file that Claude's permission rules withhold, so `git grep` may search only the working"
    " tree, with any paths after `--`. For an old version, use `git log -G PATTERN` or `git show REVISION:FILE`."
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
    file_only = ("--", f":(literal){path}", f":(literal,exclude){path}/")
    questions = (("ls-files",), ("rev-list", *_ALL_COMMITS, "-1"))
    return any(_ask_git(approvals, *question, *file_only) for question in questions)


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
    words = dict.fromkeys(_WORD.findall(command))
    folders = [folder, *(folder / word for word in words if (folder / word).is_dir())]  # It may `cd` to any.
    bases = [*folders, *_bases(approvals)]
    for word in words:
        if (is_from_history := "git" in command and reads_history(word, words)) or not is_confined:
            name = typed_path(word.rpartition(":")[2] if word[1:3] not in (":/", ":\\") else word)
            for path in dict.fromkeys(guard.in_project(base / name) for base in bases):
                if not guard.permissions.unreadable.cover(path):
                    continue
                if os.path.lexists(path) or (is_from_history and is_in_git(approvals, path)):
                    raise ToolRefused(f"Claude's permission rules withhold {name} from commands.")
    # Its hits cannot be filtered as patches are, since they need not name their files.
    parts = commands_in(command.replace("`", "$`"))  # The `$` stays behind, as it does for `$(…)`.
    if any(_greps_history(part, folders) for part in parts) and _git_may_hold_withheld(approvals):
        raise ToolRefused(_ONLY_THE_WORKING_TREE)


def _greps_history(command: str, folders: list[Path]) -> bool:
    """Whether it is a `git grep` that is not plainly one of the working tree: a pattern, then only files."""
    words = unquoted_words(command)
    if words[:1] != ["git"]:  # A wrapper such as xargs can add revisions.
        return "git grep " in " ".join(words)
    if "grep" not in words:
        return False
    arguments = list(takewhile(lambda word: word != "--" and ">" not in word[:2], words[words.index("grep") + 1 :]))
    _, *places = [word for word in arguments if not word.startswith("-") and not word.isdigit()] or [""]
    return "--cached" in arguments or not all(any(os.path.lexists(f / name) for f in folders) for name in places)


def _git_may_hold_withheld(approvals: Approvals) -> bool:
    log = ("log", *_ALL_COMMITS, "--root", "-c", "--no-renames", "--no-show-signature", "--format=", "--name-only")
    top = _bases(approvals)[-1]
    try:
        for question in (("ls-files",), log):
            listed = os.fsdecode(_ask_git(approvals, *question, "-z", timeout=_SECONDS_TO_LIST_HISTORY))
            if any(approvals.guard.permissions.unreadable.cover(top / name) for name in set(listed.split("\0")) - {""}):
                return True
    except subprocess.TimeoutExpired:
        return True
    return False


def _ask_git(approvals: Approvals, *words: str, timeout: float | None = None) -> bytes:
    """In the project's own repository, since a copy's `.git` can make git run any program."""
    top = repository_root(approvals.guard.project)
    return git(top, *words, check=False, timeout=timeout) if top else b""


def _bases(approvals: Approvals) -> list[Path]:
    """Git names a file from the working folder, or from the repository's top."""
    project = approvals.guard.project
    return [project, repository_root(project) or project]
