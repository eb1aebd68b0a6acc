"""Starting a worker. It loads its libraries while the launcher is still checking input and reading the transcript."""

import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from sidecar.core.errors import Refused
from sidecar.core.paths import data_dir
from sidecar.core.system import detached, python_module

DEPTH_VARIABLE = "SIDECAR_DEPTH"


def new_session_id() -> str:
    return secrets.token_hex(4)


class Worker:
    def __init__(self, process: subprocess.Popen[bytes], session_id: str) -> None:
        self._process, self._session_id = process, session_id

    def claim(self) -> int:
        """Wait until the worker holds the session's lock, and return its pid."""
        assert self._process.stdout
        answer = self._process.stdout.readline().strip()
        if answer == b"taken":
            raise Refused(f"Session {self._session_id} is already running. Use `sidecar send` or `sidecar wait`.")
        if not answer.isdigit():
            raise Refused(f"The worker could not start. Check that {data_dir()} is writable, or run `sidecar doctor`.")
        return int(answer)


@contextmanager
def launching(session_id: str) -> Iterator[Worker]:
    """The worker begins when the block ends, and is discarded if the block raises."""
    if os.environ.get(DEPTH_VARIABLE):
        raise Refused("A sidecar cannot start another from its shell or its MCP servers. Use the subagent tool.")
    process = subprocess.Popen(
        [*python_module("sidecar.core.agent.worker"), session_id],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {DEPTH_VARIABLE: "1"},
        **detached(),
    )
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        try:
            yield Worker(process, session_id)
        except BaseException:
            process.kill()
            process.wait()
            raise
