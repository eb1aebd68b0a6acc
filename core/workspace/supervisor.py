"""The parent of a session's commands, inside the sandbox where there is one. It runs as a script.

It reads a JSON line for each order: a command, or null to kill the one that is running. It answers a command with a
JSON line and then the output. When its input closes, as it does however the worker dies, it kills them all.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from typing import IO, Any

END_BYTES = 2_000_000  # This much is kept of each end of the output.
_DRAIN_SECONDS = 0.2  # A background process keeps the output open for ever.
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
# The command comes on stdin, so it may be of any length, and `pkill -f` does not find its own shell. The outer shell
# stays until the command ends, to adopt its orphans.
_SCRIPT = '(eval "$(cat)" </dev/null); exit $?'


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


if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}

    def _take_charge() -> None:
        """Join a job object, which kills all its processes when this one's handle to it closes."""
        kernel = ctypes.windll.kernel32
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits.
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))

    def _wait(process: subprocess.Popen[bytes]) -> int:
        return process.wait()

    def _has_children() -> bool:
        return False

    def _kill_group(pid: int) -> None:
        pass

else:

    def _prctl(option: int, value: int) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(option, value, 0, 0, 0)

    def _adopt_orphans() -> None:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)

    _OWN_GROUP: dict[str, Any] = {"start_new_session": True, "preexec_fn": _adopt_orphans}

    def _take_charge() -> None:
        _adopt_orphans()
        _prctl(_PR_SET_DUMPABLE, 0)  # No command can trace this process, or write to its pipes through /proc.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: None)  # It outlives a `pkill python`.

    def _wait(process: subprocess.Popen[bytes]) -> int:
        while (ended := os.wait())[0] != process.pid:  # Adopted orphans are reaped on the way.
            pass
        process.returncode = code = os.waitstatus_to_exitcode(ended[1])
        return code if code >= 0 else 128 - code

    def _has_children() -> bool:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            return True
        return False

    def _kill_group(pid: int) -> None:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _kill_descendants(pid: int) -> None:
    import psutil

    killed: set[psutil.Process] = set()
    with suppress(psutil.Error):
        while alive := set(psutil.Process(pid).children(recursive=True)) - killed:
            for process in alive:
                with suppress(psutil.Error):
                    process.kill()
            killed |= alive


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGSTOP)  # Or the shell would go on to its next command.
    _kill_descendants(process.pid)
    _kill_group(process.pid)
    if sys.platform == "win32":
        process.kill()


def _answer(process: subprocess.Popen[bytes], command: str) -> None:
    assert process.stdin and process.stdout
    capture = Capture(process.stdout)
    with suppress(OSError), process.stdin:
        process.stdin.write(command.encode(errors="replace"))
    code = _wait(process)
    output = capture.finish()
    background = sys.platform != "linux" or _has_children()  # Only Linux hands us the orphans; assume some elsewhere.
    heading = json.dumps({"code": code, "size": len(output), "background": background})
    sys.stdout.buffer.write(f"{heading}\n".encode() + output)
    sys.stdout.buffer.flush()


def main(shell: str) -> None:
    _take_charge()
    print("ready", flush=True)
    started: list[subprocess.Popen[bytes]] = []
    try:
        for line in sys.stdin.buffer:
            if (command := json.loads(line)) is None:
                _kill(started[-1])
                continue
            pipe, words = subprocess.PIPE, [shell, "-c", _SCRIPT, "bash"]
            process = subprocess.Popen(words, 0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, **_OWN_GROUP)
            started.append(process)
            threading.Thread(target=_answer, args=[process, command], daemon=True).start()
    finally:
        if sys.platform == "darwin":  # It has no way to adopt orphans, but they stay in their command's group.
            _kill_descendants(os.getpid())
            for process in started:
                _kill_group(process.pid)
        elif os.getpid() != 1 and _has_children():  # A sandbox's first process takes the rest with it.
            _kill_descendants(os.getpid())


if __name__ == "__main__":
    main(sys.argv[1])
    os._exit(0)
