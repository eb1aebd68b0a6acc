"""Sidecar's processes, forked from one that has loaded its libraries, since loading is most of a launch's time.

Whoever launches Sidecar still gets a child process, which `proxy/sitecustomize.py` turns into a proxy for the forked
one. What a fork cannot show is the loading itself, or limits set on the launch. Tests of those are marked `cold`, and
`pytest --cold` forks nothing.
"""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sidecar.core.system import python_module
from tests.support.environment import ROOT, scratch_environment


@contextmanager
def fork_server():
    """Yields the variables that send launches to it. It ends when its input closes, however the tests end."""
    with (
        TemporaryDirectory(dir="/tmp") as folder,  # A socket's path must be short.
        socket.create_server(f"{folder}/socket", family=socket.AF_UNIX) as listener,
        subprocess.Popen(
            [*python_module(f"{__name__}.server"), str(listener.fileno())],
            cwd=folder,
            env=scratch_environment(Path(folder)) | {"PYTHONPATH": str(ROOT)},
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        ),
    ):
        address = listener.getsockname()
        listener.close()  # So that a server which failed to load refuses, and nobody waits for it.
        yield {
            "PYTHONPATH": str(Path(__file__).with_name("proxy")),
            "FORK_SERVER": address,
            "FORK_SERVER_FOR": f"{sys.prefix} {os.readlink('/proc/self/ns/mnt')}",  # noqa: PTH115
        }
