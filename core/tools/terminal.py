"""Where a run's commands go: confined if they can be, tracked, and ended with the run."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.text import one_line
from sidecar.core.runtime.copy_changes import CopyTracker
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.tracker import Tracker
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.tools.base import Output
from sidecar.core.tools.withheld_variables import WithheldVariables
from sidecar.core.workspace.copy.confined import copy_policy, doubt_about, in_copy_terms, start_shell
from sidecar.core.workspace.sandbox.confinement import confining, identity, sandbox_notice
from sidecar.core.workspace.sandbox.in_place import ProjectSandbox
from sidecar.core.workspace.sandbox.policy import SandboxPolicy
from sidecar.core.workspace.shell.process import CommandResult, Shell, shell_variables

_TIMED_OUT = 124  # As timeout(1) exits.
_WRITES_GIT = re.compile(
    r"\bpre-commit\b|\bgit(?: +-[cC] +\S+| +--\S+)* +(?:add|am|bisect|branch|checkout|cherry-pick|commit|config|fetch"
    r"|merge|mv|pull|rebase|reset|restore|revert|rm|stash|submodule|switch|tag|worktree)(?![\w-])"
)
_READ_ONLY = re.compile("Read-only file system|Operation not permitted")
_READ_ONLY_OR_BUSY = re.compile("(?i)read-?only|resource busy|not permitted")
_TOO_LARGE = (
    "Too large to keep a copy of, or unreadable, and so read-only unless the user names them in sandboxWritable: "
)
_WANTS_EMPTY_FOLDER = re.compile(r"'\.' already exists|[Cc]urrent directory is not empty|files that could conflict")
_NEVER_EMPTY = (
    "The sandbox keeps a few read-only folders here, such as .claude. Run a tool that needs an empty folder in"
    " `$(mktemp -d)`, and copy its files here."
)
_GIT_IS_READ_ONLY = (
    "The user shares this repository, so .git is read-only here, and git can only look. To take a file back, use"
    " `git show HEAD:PATH > PATH`; to move one, `mv`. To stash, bisect, commit or run pre-commit, work in a clone"
    " (`git clone --shared . $(mktemp -d)`), or hand the job to a verify subagent, which has a copy of its own."
)


class Terminal(ABC):
    """Commands, one after another. A subclass says where they run."""

    def __init__(
        self, journal: Journal, folder: WorkingFolder, read_config: ReadConfig, cleanup: AsyncExitStack
    ) -> None:
        self._journal, self._folder, self._guard = journal, folder, folder.guard
        self._read_config = read_config
        self._unconfined = sandbox_notice(journal.fork.sandbox)
        self._shells: list[Shell] = []  # The last takes commands; the others still have background processes.
        self._withheld = WithheldVariables(journal, self._settings)
        self._identity: object = None
        self._told: set[str] = set()
        cleanup.push_async_callback(self._close)

    @property
    def is_confined(self) -> bool:
        return not self._unconfined

    @property
    def _settings(self) -> Settings:
        return self._read_config().settings

    @property
    def _has_background(self) -> bool:
        return any(shell.has_background for shell in self._shells)

    def prepare(self) -> None:  # noqa: B027 - A copy has nothing to prepare.
        """Start what would slow the first command."""

    async def run(self, call_id: str, command: str, seconds: float) -> Output:
        result, remarks = await self._run(call_id, command, seconds)
        remarks += await self._withheld.remarks(command, result.output)
        if result.timed_out:
            remarks.append(f"Killed after {seconds:g} seconds. Give a longer timeout, or run it in the background.")
        text = "\n".join([result.output.removesuffix("\n"), *(f"[{remark}]" for remark in remarks)]).lstrip("\n")
        return Output(text, _TIMED_OUT if result.timed_out else result.exit_code)

    @abstractmethod
    async def _run(self, call_id: str, command: str, seconds: float) -> tuple[CommandResult, list[str]]:
        """Its result, and what the model should know besides."""

    @abstractmethod
    async def _start(self, policy: SandboxPolicy | None) -> Shell: ...

    async def _shell(self, policy: SandboxPolicy | None) -> Shell:
        """A new one when the last has died, or when its sandbox no longer fits the files."""
        fitting = identity(policy) if policy else None
        if self._shells and self._shells[-1].alive and fitting == self._identity:
            return self._shells[-1]
        await self._tell(self._unconfined)
        if self._shells and not self._shells[-1].has_background:
            await self._shells.pop().close()
        self._shells.append(await self._start(policy))
        self._identity = fitting
        return self._shells[-1]

    async def _tell(self, words: str | None) -> list[str]:
        """Put it in the fold, and return it for the model, unless that has been done."""
        if not words or words in self._told:
            return []
        self._told.add(words)
        await self._journal.notice(words, in_fold=True)
        return [words]

    async def _tell_of_withheld(self, places: list[Path]) -> list[str]:
        words = f"Claude's permission rules withheld from commands: {self._named(places)}"
        return await self._tell(words if places else None)

    def _named(self, places: list[Path]) -> str:
        project = f"{self._journal.fork.project}{os.sep}"
        names = (str(place).removeprefix(project) for place in places)
        # The project's own come first, since the line is cut.
        return one_line(", ".join(sorted(names, key=lambda name: (Path(name).is_absolute(), name))), 300)

    async def _close(self) -> None:
        await asyncio.gather(*(shell.close() for shell in self._shells))
        if self._shells and self._guard.own_temporary:
            with suppress(OSError):  # Only if it is empty: a report may point to a file there.
                self._guard.own_temporary.rmdir()


class ProjectTerminal(Terminal):
    def __init__(
        self, journal: Journal, folder: WorkingFolder, read_config: ReadConfig, cleanup: AsyncExitStack
    ) -> None:
        self._tracker = Tracker(journal, folder, cleanup)
        super().__init__(journal, folder, read_config, cleanup)
        self._sandbox = None if self._unconfined else ProjectSandbox(folder.path, folder.guard.permissions)

    def prepare(self) -> None:
        self._tracker.prepare()

    async def _run(self, call_id: str, command: str, seconds: float) -> tuple[CommandResult, list[str]]:
        remarks = await self._tell_of_new_files() if self._has_background else []
        async with self._tracker.watching(call_id):
            too_large = self._tracker.too_large()
            policy = await asyncio.to_thread(self._sandbox.policy, self._settings, too_large) if self._sandbox else None
            self._tracker.can_write = policy.can_write if policy else None
            shell = await self._shell(policy)
            self._tracker.start_clock()
            result = await shell.run(command, seconds)
            self._folder.has_background = self._has_background
        if policy and _READ_ONLY_OR_BUSY.search(result.output):
            locked = [place for place in too_large if not policy.can_write(place)]
            remarks += [_TOO_LARGE + self._named(locked)] if locked else []
        if self._sandbox:
            remarks += await self._tell_of_withheld(self._sandbox.withheld)
            remarks += await self._tell_of_new_files(by_command=True)
            remarks += [_NEVER_EMPTY] if _WANTS_EMPTY_FOLDER.search(result.output) else []
            # `git stash` fails without a word, and a later command in the line may hide its exit code.
            has_failed = result.exit_code or _READ_ONLY.search(result.output) or re.search("stash(?! list)", command)
            remarks += [_GIT_IS_READ_ONLY] if has_failed and _WRITES_GIT.search(command) else []
        return result, remarks

    async def _start(self, policy: SandboxPolicy | None) -> Shell:
        variables = shell_variables(self._settings, self._journal.redact)
        variables["TMPDIR"] = str(self._guard.make_temporary())
        return await Shell.start(confining(policy) if policy else [], self._folder.path, variables)

    async def _tell_of_new_files(self, *, by_command: bool = False) -> list[str]:
        places = await asyncio.to_thread(self._sandbox.appeared, by_command=by_command) if self._sandbox else []
        words = f"Check what appeared while a command ran, since it can make agents run commands: {self._named(places)}"
        return await self._tell(words if places else None)

    async def _close(self) -> None:
        await super()._close()
        if self._sandbox:
            with closing(self._sandbox):
                if self._has_background:
                    await self._tell_of_new_files()


class CopyTerminal(Terminal):
    def __init__(
        self, journal: Journal, folder: WorkingFolder, read_config: ReadConfig, cleanup: AsyncExitStack
    ) -> None:
        super().__init__(journal, folder, read_config, cleanup)
        self._tracker = CopyTracker(journal, folder.guard)

    async def _run(self, call_id: str, command: str, seconds: float) -> tuple[CommandResult, list[str]]:
        copy = self._guard.copy
        assert copy
        remarks = [] if self._shells else await self._tell(doubt_about(copy))
        policy = None if self._unconfined else await asyncio.to_thread(copy_policy, self._settings, copy)
        async with self._tracker.watching(call_id):
            result = await (await self._shell(policy)).run(in_copy_terms(copy, command), seconds)
            self._folder.has_background = self._has_background
        return result, [*remarks, *await self._tell_of_withheld([copy.original / name for name in copy.withheld])]

    async def _start(self, policy: SandboxPolicy | None) -> Shell:
        assert self._guard.copy
        return await start_shell(self._settings, self._guard.copy, self._journal.redact, self._guard.make_temporary())

    async def _close(self) -> None:
        await super()._close()
        if self._has_background:
            await self._tracker.record("", is_brief=True)
