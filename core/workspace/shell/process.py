"""The worker's end of a supervisor, which runs commands one at a time."""

import asyncio
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.system import DEPTH_VARIABLE, system
from sidecar.core.workspace.environment import clean_environment

_PATIENCE_SECONDS = 3
_UNATTENDED = {DEPTH_VARIABLE: "1", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_OPTIONAL_LOCKS": "0"}
_ENDS_IN_HEAD = re.compile(r"\|\s*head\b[^;&\n]*\s*$")
_CLOSED_PIPE = re.compile("Broken pipe|EPIPE")
_SUPERVISOR = (
    "import sys; sys.path += sys.argv[2:]; import sidecar.core.workspace.shell.supervisor as s; s.main(sys.argv[1])"
)


class ShellDied(Refused):
    pass


@dataclass(frozen=True)
class CommandResult:
    output: str
    exit_code: int
    timed_out: bool


def shell_variables(settings: Settings, redact: Callable[[str], str]) -> dict[str, str]:
    return clean_environment(settings, redact) | _UNATTENDED


def _supervisor() -> list[str]:
    """Python takes no folder from the environment or from `site`, only those that hold Sidecar and psutil."""
    if not (bash := system.find_bash()):
        raise Refused("No shell was found. Install bash (on Windows, Git for Windows) and put it on PATH.")
    psutil = find_spec("psutil")
    assert psutil
    assert psutil.origin
    folders = (Path(__file__).parents[4], Path(psutil.origin).parents[1])
    return [sys.executable, "-I", "-S", "-c", _SUPERVISOR, bash, *(str(folder.resolve()) for folder in folders)]


class Shell:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._orders, self._answers = process, process.stdin, process.stdout
        self.has_background = False  # Whether the last command ended with processes still running.

    @classmethod
    async def start(cls, sandbox: Sequence[str], folder: Path, environment: Mapping[str, str]) -> Shell:
        """`sandbox` is the words that go before a program to confine it."""
        words = [*sandbox, *_supervisor()]
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *words, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=environment, **system.detached()
        )
        shell = cls(process)
        try:
            ready = await shell._answers.readline()
        except asyncio.CancelledError:
            await shell.close()
            raise
        if not ready:
            _, complaint = await process.communicate()
            raise ShellDied(f"The shell could not start: {complaint.decode(errors='replace').strip()}")
        return shell

    @property
    def alive(self) -> bool:
        return self._process.returncode is None and not self._orders.is_closing()

    async def run(self, command: str, seconds: float) -> CommandResult:
        """At the time limit, or when cancelled, the command and all that it started are killed first."""
        self._order(command)
        answer = asyncio.ensure_future(self._answer())
        try:
            in_time, _ = await asyncio.wait([answer], timeout=seconds)
        finally:
            if not answer.done():
                self._order(None)
                await asyncio.wait([answer], timeout=_PATIENCE_SECONDS)
            if not answer.done():
                await self.close()
        if not (ended := await answer):
            raise ShellDied("The shell was killed while the command ran. The next command gets a new one.")
        output, code = ended
        # Python, Node and Rust do not die of a closed pipe as other programs do: they complain of it, and fail.
        was_cut_short = code and _ENDS_IN_HEAD.search(command[-200:]) and _CLOSED_PIPE.search(output)
        return CommandResult(output, 0 if was_cut_short else code, timed_out=not in_time)

    async def close(self) -> None:
        """End every process that its commands started."""
        self._orders.close()
        try:
            await asyncio.wait_for(self._process.wait(), _PATIENCE_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()

    def _order(self, command: str | None) -> None:
        self._orders.write(json.dumps(command).encode() + b"\n")

    async def _answer(self) -> tuple[str, int] | None:
        try:
            heading = json.loads(await self._answers.readuntil())
            output = await self._answers.readexactly(heading["size"])
        except asyncio.IncompleteReadError:
            self._orders.close()
            return None
        self.has_background = heading["background"]
        return output.decode(errors="replace"), heading["code"]
