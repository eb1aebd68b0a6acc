"""The hook itself. It loads no library, and leaves anything that needs the API to a process of its own.

Exit code 2 wakes Claude, so only `_wake` gives it. The plug-in's launcher turns every exception into a quiet exit.
"""

import os
import sys
import time
lazy import json
lazy from collections.abc import Callable
lazy from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from sidecar.core.hosts.claude.inbox import TAG, Inbox, Presence

_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 1
_SILENT_SECONDS = 3  # A listener that has shown no life for this long is replaced.
_FORGOTTEN_SECONDS = 7 * 86400
_RETRY_SECONDS = 30  # After the API failed, as it does in the middle of an update.


def main(action: str, *settings: str) -> int:
    """`settings` are NAME=VALUE: the folders that Sidecar was registered with."""
    os.environ.update(setting.partition("=")[::2] for setting in settings)
    if os.environ.get("SIDECAR_DEPTH"):  # This Claude Code is itself a sidecar's engine.
        return 0
    event = sys.stdin.buffer.read()
    if action == "command":
        return _answer(_work(action, event))
    if not is_attended():
        return 0
    inbox, claude = Inbox(os.environ["SIDECAR_DATA_DIR"]), int(os.environ["CLAUDE_PID"])
    if action == "watch":
        return _answer(_watch(inbox, claude))
    if action == "screen":
        has_work = TAG.encode() in event or os.path.exists(inbox.notice_file(claude))
        return _answer(_work(action, event)) if has_work else 0
    if action == "open" and b'"compact"' in event:  # It is the same conversation, and its turn may go on.
        action = "listen"
    if action != "listen" and inbox.may_auto_review(os.environ["CLAUDE_PROJECT_DIR"]):
        _start_work(action, event, ends_with=claude)
    if action == "plan":
        return 0
    return _listen(inbox, claude, reopened=action == "open")


def is_attended() -> bool:
    """Under `claude -p` and the SDK it is not, and there Claude Code would wait for a listener for ever."""
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1" and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def _answer(output: bytes | None) -> int:
    sys.stdout.buffer.write(output or b"")
    return 0


def _wake(message: bytes) -> int:
    sys.stderr.buffer.write(message)
    return 2


def _watch(inbox: Inbox, claude: int) -> bytes:
    for other in inbox.claudes():
        if inbox.silence(other) > _FORGOTTEN_SECONDS:
            inbox.forget(other)
    if not os.path.exists(inbox.watched_file(claude)):
        inbox.ask_for_listener(claude)
    output = {"hookEventName": "SessionStart", "watchPaths": [inbox.watched_file(claude)]}
    return json.dumps({"hookSpecificOutput": output}).encode()


def _listen(inbox: Inbox, claude: int, *, reopened: bool) -> int:
    """Wait until there is a fold for this conversation, unless another hook already does."""
    conversation, parent = os.environ["CLAUDE_CODE_SESSION_ID"], os.getppid()
    before = inbox.presence(claude)
    if reopened or not before or before.conversation != conversation:
        before = Presence(conversation, repr(time.time()))
    if before.has_listener and inbox.silence(claude) < _SILENT_SECONDS:
        return 0
    inbox.announce(claude, me := Presence(conversation, before.opened, str(os.getpid())))
    last_beat = time.monotonic()

    def still_wanted() -> bool:
        nonlocal last_beat
        now = inbox.presence(claude)
        if os.getppid() != parent or not now or now.listener != me.listener:
            return False
        if time.monotonic() - last_beat > _HEARTBEAT_SECONDS:
            os.utime(inbox.presence_file(claude))
            last_beat = time.monotonic()
        return True

    next_try = 0.0
    while still_wanted():
        if time.monotonic() >= next_try and inbox.expected(conversation):
            message = _work("deliver", me.opened.encode(), still_wanted)
            if message and (now := inbox.presence(claude)) and now.opened == me.opened:
                inbox.announce(claude, Presence(conversation, me.opened))
                inbox.ask_for_listener(claude)
                return _wake(message)
            next_try = time.monotonic() + _RETRY_SECONDS * (message is None)
        time.sleep(_POLL_SECONDS)
    return 0


def _start_work(action: str, given: bytes, *, ends_with: int) -> Popen[bytes]:
    command = [sys.executable, "-P", "-X", "utf8", "-m", "sidecar.frontends.hook.work", action, str(ends_with)]
    process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(given)
    process.stdin = None
    return process


def _work(action: str, given: bytes, still_wanted: Callable[[], bool] = lambda: True) -> bytes | None:
    """What `work` prints, or None if it failed."""
    process = _start_work(action, given, ends_with=os.getpid())
    while True:
        try:
            output = process.communicate(timeout=_POLL_SECONDS)[0]
            return None if process.returncode else output
        except TimeoutExpired:
            if not still_wanted():
                process.kill()
