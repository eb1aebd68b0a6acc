"""The parent of a session's commands, inside the sandbox where there is one.

It reads a JSON line for each order: a command, or null to kill the one that is running. It answers a command with a
JSON line and then the output. When its input closes, as it does however the worker dies, it kills them all.
"""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import IO, NoReturn

from sidecar.core.system import system
from sidecar.core.system.interface import Commands

END_BYTES = 2_000_000  # This much is kept of each end of the output.
_DRAIN_SECONDS = 0.2  # A background process keeps the output open for ever.
# The command comes on stdin, so it may be of any length, and `pkill -f` does not find its own shell. The outer shell
# stays until the command ends, to adopt its orphans.
_SCRIPT = '__sidecar_script=$(cat) || exit; (eval "$__sidecar_script" </dev/null); exit $?'
# A command that ends in a pipeline has failed if any step has, save one that the next step stopped listening to (141).
# `pipefail` would also change what `&&` and `if` do. The check is added only to a command that parses whole.
# It is run as one line, so that the line numbers in the shell's errors are the command's own.
_PIPELINE_SCRIPT = r"""
__sidecar_status() {
    local code=$1 each; shift;
    [ "$code" = 0 ] && [ "${!#}" = 0 ] || return "$code";
    for each; do [ "$each" = 0 ] || [ "$each" = 141 ] || return "$each"; done;
};
__sidecar_script=$(cat) || exit;
[ "$BASH_VERSION" ] && (eval $'set -n\n{\n'"$__sidecar_script"$'\n}') 2>/dev/null &&
    __sidecar_script+=$'\n\n{ __sidecar_status "$?" "${PIPESTATUS[@]}"; } 2>/dev/null';
(eval "$__sidecar_script" </dev/null); exit $?
""".replace("\n", " ")


def _script_for(command: str) -> str:
    """With `||`, a command says for itself what a failure means."""
    return _PIPELINE_SCRIPT if "|" in command and "||" not in command.strip().rpartition("\n")[2] else _SCRIPT


class Capture:
    """Both ends of a stream, in bounded memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._head, self._tail = bytearray(), deque[bytes]()
        self._size = self._tail_size = 0
        self._lock, self._wanted = threading.Lock(), True
        self._reader = threading.Thread(target=self._read, args=[stream], daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(65536):
                with self._lock:
                    if self._wanted:
                        self._keep(chunk)

    def _keep(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if len(self._head) < END_BYTES:
            self._head += chunk
            return
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size - len(self._tail[0]) >= END_BYTES:
            self._tail_size -= len(self._tail.popleft())

    def finish(self) -> bytes:
        self._reader.join(_DRAIN_SECONDS)
        with self._lock:
            head, tail = bytes(self._head), b"".join(self._tail)
            self._wanted, self._head, self._tail = False, bytearray(), deque()
        if len(head) + len(tail) == self._size:
            return head + tail
        # Half a secret would not be recognised, so cut between lines, or else between words.
        head = head[: head.rfind(b"\n") + 1 or head.rfind(b" ") + 1]
        tail = tail[tail.find(b"\n", 0, -1) + 1 or tail.find(b" ") + 1 or len(tail) :]
        return head + f"[… {self._size - len(head) - len(tail):,} bytes left out …]\n".encode() + tail


def _answer(commands: Commands, process: subprocess.Popen[bytes], command: str) -> None:
    assert process.stdin
    assert process.stdout
    capture = Capture(process.stdout)
    with suppress(OSError), process.stdin:
        process.stdin.write(command.encode(errors="replace"))
    code = commands.wait(process)
    output = capture.finish()
    heading = json.dumps({"code": code, "size": len(output), "background": commands.may_be_running()})
    sys.stdout.buffer.write(f"{heading}\n".encode() + output)
    sys.stdout.buffer.flush()


def main(shell: str) -> NoReturn:
    commands, process = system.commands(), None
    print("ready", flush=True)
    try:
        for line in sys.stdin.buffer:
            if (command := json.loads(line)) is not None:
                process = commands.start([shell, "-c", _script_for(command), "bash"])
                threading.Thread(target=_answer, args=[commands, process, command], daemon=True).start()
            elif process and process.returncode is None:
                commands.kill(process)
    finally:
        commands.kill_all()
    os._exit(0)
