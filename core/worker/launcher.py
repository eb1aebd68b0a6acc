"""Starting a worker. It loads its libraries while the launcher is still checking input and reading the transcript."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.wording import Command
from sidecar.core.system import DEPTH_VARIABLE, python_module, system
from sidecar.core.system.paths import data_dir, lock_file, unwritable_advice


class Worker:
    def __init__(self, session_id: str | None = None) -> None:
        """For that session, or a new one."""
        self.session_id, self._is_new = session_id or new_session_id(), not session_id
        self._process = subprocess.Popen(
            [*python_module("sidecar.core.worker.main"), self.session_id],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {DEPTH_VARIABLE: "1"},
            **system.detached(),
        )

    def claim(self) -> int:
        """Wait until the worker holds the session's lock, and return its pid."""
        assert self._process.stdout
        answer = self._process.stdout.readline().strip()
        if answer == b"taken":
            raise Refused(
                f"Session {self.session_id} is already running. Use ", Command("send"), " or ", Command("wait"), "."
            )
        if not answer.isdigit():
            advice = unwritable_advice(f"Check that {data_dir()} is writable.")
            raise Refused(f"The worker could not start. {advice} ", Command("doctor"), " looks for other causes.")
        return int(answer)

    def release(self) -> None:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.close()
        self._process.stdout.close()

    def discard(self) -> None:
        self._process.kill()
        self._process.communicate()
        if self._is_new:
            with suppress(OSError):
                lock_file(self.session_id).unlink()


waiting_workers: list[Worker] = []  # Started ahead of a new session, by `worker_started_early`.


@contextmanager
def launching(session_id: str | None = None) -> Iterator[Worker]:
    """For that session, or a new one. The worker begins when the block ends, and is discarded if the block raises."""
    if os.environ.get(DEPTH_VARIABLE):
        raise Refused("A sidecar cannot start another from its shell or its MCP servers. Use the subagent tool.")
    worker = waiting_workers.pop() if waiting_workers and not session_id else Worker(session_id)
    try:
        yield worker
    except BaseException:
        worker.discard()
        raise
    worker.release()


@contextmanager
def worker_started_early() -> Iterator[None]:
    """A `start` within the block takes the worker. If none does, it is discarded."""
    waiting_workers.append(Worker())
    try:
        yield
    finally:
        while waiting_workers:
            waiting_workers.pop().discard()
