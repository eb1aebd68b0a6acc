"""Ending other programs that a worker starts, and all that they start, even when the worker is killed.

Each is marked by a variable in its environment. A small process waits for its input to close, as it does however the
worker ends, and then ends whatever bears the mark.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from sidecar.core.system import python_module, system
from sidecar.core.system.processes import kill_every

MARK = "SIDECAR_OWNER"
GRACE_SECONDS = 0.25


class Reaper:
    def __init__(self) -> None:
        self.mark = {MARK: os.urandom(8).hex()}
        self._process = subprocess.Popen(
            [*python_module(__name__), self.mark[MARK]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **system.detached(),
        )

    def reap(self) -> None:
        """Blocks until they are gone."""
        self._process.communicate()


def _end_marked(mark: str) -> None:
    def marked() -> set[psutil.Process]:
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process not in found and process.environ().get(MARK) == mark:
                    found |= {process, *process.children(recursive=True)}
        return found

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    asked = marked()
    for process in asked:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(is_alive, asked)) and time.monotonic() < deadline:
        time.sleep(0.01)
    kill_every(lambda: asked | marked())


if __name__ == "__main__":
    sys.stdin.buffer.read()
    _end_marked(sys.argv[1])
