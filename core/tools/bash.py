"""The bash tool."""

import asyncio
import re
import shlex
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import Field

from sidecar.core.agents.command_line import commands_in
from sidecar.core.agents.permissions import decide
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.domain.values import ToolCall
from sidecar.core.redaction.redactor import has_placeholder
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.tools.argument_forms import for_bash
from sidecar.core.tools.base import Arguments, Output, Tool, tool
from sidecar.core.tools.withheld_files import refuse_reading_withheld, without_denied_files

# It takes 5 ms to load, which the first request need not wait for.
lazy from sidecar.core.tools.terminal import CopyTerminal, ProjectTerminal, Terminal

DEFAULT_SECONDS = 300
_DESCRIPTION = (
    "Run a command in a new shell in the working folder, with no stdin. It can write only there, to caches and to"
    " $TMPDIR, which the file tools reach too. A background process lasts until the session ends; send its output to"
    " a file."
)
_ONLY_READS = re.compile(r"(?:cd|cat|head|tail|grep|rg|ls|wc|diff|echo|git (?:log|diff|show|blame|status))\b")
_PLACEHOLDER = (
    "In a command, [REDACTED:…] is only text, and written to a file it would replace the real secret. Change that file"
    " with read and edit, which keep it, or have the command load the value itself."
)


class Bash(Arguments):
    command: str
    timeout: float = Field(DEFAULT_SECONDS, description=f"Seconds, default {DEFAULT_SECONDS}")
    cwd: str = Field("", description="A folder to run it in")


def shell_tools(
    journal: Journal, approvals: Approvals, workdir: WorkingFolder, read_config: ReadConfig, cleanup: AsyncExitStack
) -> list[Tool]:
    @cache
    def terminal() -> Terminal:
        if journal.fork.isolation:
            return CopyTerminal(journal, workdir, read_config, cleanup)
        return ProjectTerminal(journal, workdir, read_config, cleanup)

    async def bash(call: ToolCall, arguments: Bash) -> Output:
        if not arguments.command.strip() or "\0" in arguments.command:
            raise ToolFailed("The command must not be empty, nor hold a NUL character.")
        if has_placeholder(arguments.command) and not all(map(_ONLY_READS.match, commands_in(arguments.command))):
            raise ToolRefused(_PLACEHOLDER)
        folder, command = approvals.guard.root, arguments.command
        if arguments.cwd and (place := await approvals.reach(call.id, arguments.cwd)).path != folder:
            if not (folder := place.path).is_dir():
                raise ToolFailed(f"The command did not run: {arguments.cwd} is not a folder.")
            name = place.name if Path(place.name).is_absolute() else f"./{place.name}"
            command = f"cd {shlex.quote(name)} || exit; {command}"
        is_confined = terminal().is_confined
        await asyncio.to_thread(refuse_reading_withheld, approvals, arguments.command, folder, is_confined=is_confined)
        # Whoever is asked must see where it will run.
        is_asked = decide(approvals.agent, "bash", arguments.command) == "ask"
        await approvals.permit(call.id, "bash", command if is_asked else arguments.command)
        seconds = arguments.timeout if arguments.timeout > 0 else DEFAULT_SECONDS
        output = await terminal().run(call.id, command, seconds)
        return replace(output, text=without_denied_files(approvals, output.text)) if "git" in command else output

    bash_tool = tool("bash", _DESCRIPTION, Bash, bash, permission="bash", translate=for_bash)
    return [replace(bash_tool, prepare=lambda: terminal().prepare())]
