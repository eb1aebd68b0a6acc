"""The git tool, which only looks, and shows no file that may not be read."""

import asyncio
import os
import re
import shlex
from functools import partial
from pathlib import Path

from pydantic import Field

from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.domain.values import ToolCall
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.system import system
from sidecar.core.system.paths import repository_root
from sidecar.core.tools.argument_forms import for_git
from sidecar.core.tools.base import Arguments, Output, Tool, tool
from sidecar.core.tools.git_commands import COMMANDS, harmless_words
from sidecar.core.tools.helper_programs import run_program
from sidecar.core.tools.withheld_files import hides_files, is_denied, is_in_git, reads_history, without_denied_files
from sidecar.core.workspace.git import git_environment, without_filters
from sidecar.core.workspace.hook_index import hook_index
lazy from sidecar.core.workspace.copy.copy import Copy
lazy from sidecar.core.workspace.copy.throwaway import run_script  # The code for copies takes 3 ms to load.

SECONDS = 60
_TOO_SLOW = f"git took over {SECONDS} seconds. Narrow it."
_SHELL_OPERATORS = ("|", "||", "&&", ";", ">", "2>&1", "2>/dev/null")
_SETTINGS = (
    *("core.fsmonitor=false", "core.quotepath=false", "diff.autoRefreshIndex=false", "log.showSignature=false"),
    *(f"gpg{kind}.program={os.devnull}" for kind in ("", ".ssh", ".x509")),
)


class Git(Arguments):
    args: str | list[str] = Field(description="Such as: diff HEAD~1 -- src")


def git_tools(approvals: Approvals, read_config: ReadConfig) -> list[Tool]:
    async def look(call: ToolCall, arguments: Git) -> Output:
        try:
            words = system.words_of(arguments.args) if isinstance(arguments.args, str) else arguments.args
        except ValueError as error:
            raise ToolFailed(f"The arguments cannot be split: {error}.") from error
        command, *rest = (words[1:] if words[:1] == ["git"] else words) or [""]
        if operator := next((word for word in rest if word in _SHELL_OPERATORS), None):
            raise ToolFailed(f"There is no shell here, so no `{operator}`. Give one command; `log -n 5` limits it.")
        harmless = harmless_words(command, rest)
        await approvals.permit(call.id, "git", shlex.join(["git", command, *rest]))
        top = repository_root(approvals.guard.root)
        if top is None:
            raise ToolFailed("The project is not in a git repository.")
        await asyncio.to_thread(_require_readable, approvals, top, command, rest)
        if approvals.guard.copy and approvals.guard.copy.is_confined:
            run = partial(_in_sandbox, read_config(), approvals.guard.copy)
        else:
            run = partial(_directly, approvals.guard.root)
        for word in rest if hides_files(approvals) else ():
            if ":" not in word and not word.startswith("-") and await run(["cat-file", "-t", word]) == (0, "blob\n"):
                raise ToolRefused("Name a file by its path, not by its object id.")
        code, output = await run(harmless)
        shown = without_denied_files(approvals, output)
        # Exit 1 is how git answers "no" to a question such as --is-ancestor.
        if code == 1 and "error:" not in shown:
            return Output(f"{shown}[exit code 1]")
        return Output(shown, failed=code != 0)

    description = f"Run git, only to look: {', '.join(COMMANDS)}."
    return [tool("git", description, Git, look, permission="git", parallel=True, translate=for_git)]


async def _directly(folder: Path, words: list[str]) -> tuple[int, str]:
    environment = git_environment(folder) | await asyncio.to_thread(without_filters, folder)
    if index := hook_index(folder):
        environment["GIT_INDEX_FILE"] = str(index)
    try:
        async with asyncio.timeout(SECONDS):
            program = system.find_program("git", environment["PATH"])
            return await run_program([program, *_options(), *words], folder, env=environment)
    except TimeoutError as error:
        raise ToolFailed(_TOO_SLOW) from error


async def _in_sandbox(config: Config, copy: Copy, words: list[str]) -> tuple[int, str]:
    """A copy's `.git` is its commands' own, and can make git run any program."""
    command = shlex.join(["git", *_options(), *words])
    result = await run_script(config.settings, copy, command, SECONDS, redactor_for(config, copy.project))
    if result.timed_out:
        raise ToolFailed(_TOO_SLOW)
    return result.exit_code, result.output


def _options() -> list[str]:
    return ["--no-pager", *(word for setting in _SETTINGS for word in ("-c", setting))]


def _require_readable(approvals: Approvals, top: Path, command: str, words: list[str]) -> None:
    is_hiding = hides_files(approvals)
    if (
        is_hiding
        and "--graph" in words
        and any(re.fullmatch(r"-\w*[puUWL].*|--(patch|unified|function).*", w) for w in words)
    ):
        raise ToolRefused("The git tool does not take --graph with patches in this project.")
    if is_hiding and "--check" in words:  # It quotes lines outside any patch.
        raise ToolRefused("The git tool does not take --check in this project.")
    for word in (word for word in words if not word.startswith("-") or (word.startswith("-L") and ":" in word)):
        name = word.rpartition(":")[2].lstrip("/")  # In `HEAD:name` and `:/name`, it counts from the repository's top.
        named = (top if ":" in word and not name.startswith(("./", "../")) else approvals.guard.root) / name
        for path in (approvals.guard.root / word, named):
            if not (place := approvals.guard.locate(str(path))).path.is_relative_to(top):
                raise ToolRefused(f"{word} is outside the repository.")
            if not is_denied(approvals, file := approvals.guard.in_project(place.name)):
                continue
            if place.path.is_file() or (reads_history(word, [command]) and is_in_git(approvals, file)):
                raise ToolRefused(f"The {approvals.agent.name} agent may not read {place.name}.")
