"""Holding an engine's calls to the agent's rights."""

import asyncio
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from sidecar.core.agents.command_line import commands_in
from sidecar.core.agents.permissions import Permission, decide
from sidecar.core.domain.errors import ToolRefused
from sidecar.core.engines.outside.calls import EngineCall
from sidecar.core.engines.outside.news import Question
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.workspace.files.guard import Place

DESCRIPTION_SECONDS = 2
_SETS_UP_THE_SHELL = re.compile(r"(?:cd|export|unset) |\w+=\S*$")
_ON_FILES = ("read", "glob", "grep", "edit")


async def await_description(question: Question) -> None:
    """OpenCode asks about a read without naming the file, which follows in an update."""
    if question.asked.kind == "read" and not question.call.paths:
        with suppress(TimeoutError):
            await asyncio.wait_for(question.call.described.wait(), DESCRIPTION_SECONDS)


async def permit(approvals: Approvals, question: Question) -> None:
    """Raises ToolRefused unless the call may go ahead."""
    call, asked = question.call, question.asked
    permission = call.permission
    if call.kind == "switch_mode":
        raise ToolRefused("The mode cannot be changed. Give your answer as a reply.")
    if asked.kind == "other" != call.kind and asked.paths:  # OpenCode's own question about another folder.
        if permission not in _ON_FILES:  # A file's path is judged with the call itself.
            for path in asked.paths:
                await _reach(approvals, call, path, writing=False)
    elif permission and permission in _ON_FILES:
        await _permit_files(approvals, question, permission)
    elif permission == "mcp_write":
        _require_allowed_by_claude(approvals, call.title)
        await approvals.permit(
            call.id, permission, call.title, json.dumps(call.arguments, indent=2, ensure_ascii=False)
        )
    elif permission:
        await approvals.permit(call.id, permission, (call if call.subject != call.title else asked).subject)


def needed_approval(approvals: Approvals, call: EngineCall) -> bool:
    """Whether a call that was never asked about is one that the agent may not make unasked."""
    if call.permission not in ("edit", "bash"):
        return False
    if call.permission == "bash" and all(map(_SETS_UP_THE_SHELL.match, commands_in(call.subject))):
        return False  # OpenCode does not ask about it.
    subjects = [call.subject] if call.permission == "bash" else [_name(approvals, path) for path in call.paths]
    return any(decide(approvals.agent, call.permission, subject) != "allow" for subject in subjects or [""])


async def _permit_files(approvals: Approvals, question: Question, permission: Permission) -> None:
    call, writing = question.call, permission == "edit"
    paths = dict.fromkeys(_name(approvals, path) for path in (*question.asked.paths, *call.paths))
    places = [await _reach(approvals, call, path, writing=writing) for path in paths]
    if permission in ("glob", "grep") or not places:
        await approvals.permit(call.id, permission, call.subject, question.asked.diff)
        return
    for place in places:
        diff = question.asked.diff or call.diff
        await approvals.permit(call.id, permission, place.name, diff, always_ask=writing and place.protected)


async def _reach(approvals: Approvals, call: EngineCall, path: str, *, writing: bool) -> Place:
    # Our own tools turn a path in the project into one in the copy. An engine's would not.
    if approvals.guard.copy and Path(_name(approvals, path)).is_absolute():
        raise ToolRefused(f"{path} is outside this session's copy of the project, {approvals.guard.root}.")
    return await approvals.reach(call.id, path, writing=writing)


def _name(approvals: Approvals, path: str) -> str:
    whole = Path(os.path.normpath(approvals.guard.root / path))
    return (whole.relative_to(approvals.guard.root) if whole.is_relative_to(approvals.guard.root) else whole).as_posix()


def _require_allowed_by_claude(approvals: Approvals, name: str) -> None:
    """`SERVER_TOOL` does not show where the server's name ends, so each place is tried."""
    name = name.removeprefix("mcp__").replace("__", "_")
    splits = ((name[:index], name[index + 1 :]) for index, letter in enumerate(name[:200]) if letter == "_")
    if any(approvals.guard.permissions.denies_mcp(server, tool) for server, tool in splits):
        raise ToolRefused(f"Claude's settings deny {name}.")
