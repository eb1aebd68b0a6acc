"""What a hook does with the API. It reads the hook's input, and prints the hook's answer."""

import gc
import json
import os
import sys
import threading
import time
from functools import partial
from typing import Any

import psutil

from sidecar.core.api import Sidecar
from sidecar.core.hosts.claude.inbox import Inbox
from sidecar.frontends.hook.slash_commands import answer

_NOT_TYPED_FOR_CLAUDE = ("<task-notification>", "/sidecar:")


def main(action: str, ends_with: str) -> None:
    gc.set_threshold(200_000)  # Collecting while libraries load is wasted time.
    threading.Thread(target=_end_with, args=[psutil.Process(int(ends_with))], daemon=True).start()
    os.environ.pop("CLAUDECODE", None)  # It would make a start wait for a tool call to show in the transcript.
    given = sys.stdin.read()
    sidecar = Sidecar(os.environ.get("CLAUDE_PROJECT_DIR"), actor="hook")
    if action == "deliver":
        answer = sidecar.conversation(os.environ["CLAUDE_CODE_SESSION_ID"]).next_delivery(opened=float(given)) or ""
    elif action in _ANSWERS:
        answer = json.dumps(_ANSWERS[action](sidecar, json.loads(given)))
    else:
        return _review(sidecar, action, json.loads(given))
    sys.stdout.buffer.write(answer.encode(errors="replace"))
    sys.stdout.flush()
    os._exit(0)  # Claude may be waiting, and unloading the libraries takes a tenth of a second.


def _end_with(process: psutil.Process) -> None:
    try:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    finally:
        os._exit(1)


def _blocked(event: dict[str, Any], reason: str) -> dict[str, Any]:
    """The user sees the reason, and Claude is not called."""
    quietly = {"hookEventName": event["hook_event_name"], "suppressOriginalPrompt": True}
    return {"decision": "block", "reason": reason, "hookSpecificOutput": quietly}


def _command(sidecar: Sidecar, event: dict[str, Any]) -> dict[str, Any]:
    name = event["command_name"].removeprefix("sidecar:")
    return _blocked(event, answer(sidecar, event["session_id"], name, event.get("command_args") or ""))


def _screen(sidecar: Sidecar, event: dict[str, Any]) -> dict[str, Any]:
    if reason := sidecar.conversation(event["session_id"]).reason_to_withhold(event["prompt"]):
        return _blocked(event, reason)
    notice = _inbox().take_notice(int(os.environ["CLAUDE_PID"]))
    return {"systemMessage": notice} if notice else {}


def _review(sidecar: Sidecar, action: str, event: dict[str, Any]) -> None:
    """Claude's own folder comes first, since it may have moved to a worktree."""
    tell_user = partial(_inbox().leave_notice, int(os.environ["CLAUDE_PID"]))
    places = (Sidecar(event["cwd"], actor="hook"), sidecar)
    reviewer = next(filter(None, (place.auto().reviewer(event["session_id"], tell_user) for place in places)), None)
    if reviewer is None:
        return
    if action == "open":
        reviewer.conversation_opened()
    elif action == "stop":
        reviewer.turn_ended()
    elif action == "plan":
        reviewer.plan_presented(event["tool_input"].get("plan") or "")
    elif not event["prompt"].startswith(_NOT_TYPED_FOR_CLAUDE):
        reviewer.prompt_typed()


def _inbox() -> Inbox:
    return Inbox(os.environ["SIDECAR_DATA_DIR"])


_ANSWERS = {"command": _command, "screen": _screen}

if __name__ == "__main__":
    main(*sys.argv[1:])
