"""The tools that a run offers, and running the calls of a reply."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from itertools import groupby

from sidecar.core.agents.permissions import offers
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused, ToolFailed, ToolRefused
from sidecar.core.domain.values import Outcome, ToolCall
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.database import StoreError
from sidecar.core.tools.base import Output, Tool
from sidecar.core.tools.bash import shell_tools
from sidecar.core.tools.edit import edit_tools
from sidecar.core.tools.fetch import fetch_tools
from sidecar.core.tools.fold import fold_tools
from sidecar.core.tools.git import git_tools
from sidecar.core.tools.glob_grep import search_tools
from sidecar.core.tools.mcp import mcp_tools
from sidecar.core.tools.read import read_tools
from sidecar.core.tools.recall import recall_tools
from sidecar.core.tools.results import log_result, read_kept_output, subject_of
from sidecar.core.tools.subagent import Subagents, subagent_tools
from sidecar.core.tools.write_guards import FileChanger

PREPARE_AFTER_SECONDS = 0.6  # The first request has gone by then, and few models have answered.

logger = logging.getLogger("sidecar.tools")


def own_tools(
    journal: Journal,
    approvals: Approvals,
    folder: WorkingFolder,
    read_config: ReadConfig,
    subagents: Subagents | None,
    cleanup: AsyncExitStack,
) -> list[Tool]:
    return [
        *read_tools(journal, approvals),
        *edit_tools(FileChanger(journal, approvals), journal.redact, journal.run.model),
        *search_tools(approvals, journal.redact),
        *git_tools(approvals, read_config),
        *recall_tools(journal, approvals),
        *shell_tools(journal, approvals, folder, read_config, cleanup),
        *fetch_tools(approvals),
        *fold_tools(journal),
        *subagent_tools(journal, approvals, subagents),
    ]


async def open_toolbox(
    journal: Journal,
    approvals: Approvals,
    folder: WorkingFolder,
    read_config: ReadConfig,
    subagents: Subagents,
    cleanup: AsyncExitStack,
    replacing: Sequence[Tool] = (),
) -> Toolbox:
    tools = own_tools(journal, approvals, folder, read_config, subagents, cleanup)
    tools += await mcp_tools(journal, approvals, folder, read_config(), cleanup)
    toolbox = Toolbox(journal, folder, [*tools, *replacing])
    for prepare in filter(None, (tool.prepare for tool in toolbox.offered)):
        cleanup.callback(asyncio.get_running_loop().call_later(PREPARE_AFTER_SECONDS, prepare).cancel)
    return toolbox


class Toolbox:
    def __init__(self, journal: Journal, folder: WorkingFolder, tools: Sequence[Tool]) -> None:
        self._journal, self._folder = journal, folder
        self._tools = {tool.name: tool for tool in tools}  # Of two with one name, the later counts.
        self._permitted = list(filter(self._is_permitted, self._tools.values()))

    @property
    def offered(self) -> list[Tool]:
        return [tool for tool in self._permitted if tool.available()]

    def add(self, tool: Tool) -> None:
        """For a tool that only the engine can carry out."""
        if self._is_permitted(tool):
            self._tools[tool.name] = tool
            self._permitted.append(tool)

    def _is_permitted(self, tool: Tool) -> bool:
        return not tool.permission or offers(self._journal.run.agent, tool.permission)

    async def run_calls(self, calls: Sequence[ToolCall], *, summing_up: bool) -> None:
        """In order, with the fold last, and neighbours that only read side by side."""
        await self._folder.ready()
        ordered = sorted(calls, key=lambda call: call.name == "fold")
        for parallel, batch in groupby(
            ordered, lambda call: call.name in self._tools and self._tools[call.name].parallel
        ):
            if parallel:
                async with asyncio.TaskGroup() as group:
                    for call in batch:
                        group.create_task(self._run_call(call, summing_up))
            else:
                for call in batch:
                    await self._run_call(call, summing_up)

    async def _run_call(self, call: ToolCall, summing_up: bool) -> None:
        if tool := self._tools.get(call.name):
            call = call.model_copy(update={"arguments": tool.understand(call.arguments)})
        subject = subject_of(call, self._journal.redact)
        await self._journal.log(e.ToolStarted(call_id=call.id, name=call.name, subject=subject))
        outcome: Outcome
        try:
            result = await self._carry_out(call, summing_up)
            output = Output(result) if isinstance(result, str) else result
            outcome = "failed" if output.failed or output.exit_code else "ok"
        except StoreError:
            raise
        except ToolRefused as error:
            output, outcome = Output(str(error)), "refused"
        except (ToolFailed, Refused, OSError) as error:
            output, outcome = Output(str(error)), "failed"
        except Exception as error:
            logger.exception("The %s tool failed", call.name)
            output, outcome = Output(f"The tool failed: {error!r}"), "failed"
        await log_result(self._journal, call, outcome, output)

    async def _carry_out(self, call: ToolCall, summing_up: bool) -> Output | str:
        tool = self._tools.get(call.name)
        if tool is None or not tool.available():
            raise ToolFailed(f"There is no tool {call.name}. The tools are: {', '.join(t.name for t in self.offered)}.")
        if tool not in self.offered:
            raise ToolRefused(f"The {self._journal.run.agent.name} agent cannot use {call.name}.")
        if summing_up and call.name != "fold":
            raise ToolRefused("The work is over. Call `fold`, or reply with your report.")
        if call.unparsed is not None:
            raise ToolFailed(f"The arguments of {call.name} were not a valid JSON object. Correct them and call again.")
        return read_kept_output(self._journal, call) or await tool.run(call)
