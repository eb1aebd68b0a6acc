"""What Linux and macOS share."""

import os
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import Popen
from typing import Any

from sidecar.core.system.interface import Commands, System

assert sys.platform != "win32"

import fcntl
import select
import termios

lazy from sidecar.core.system.processes import kill_descendants  # It loads psutil, which takes 4 ms.

_SYSTEM_SOCKETS = ("docker.sock", "podman", "containerd", "dbus", "systemd/private")
_RUNTIME_SOCKETS = ("bus", "systemd", "keyring", "gnupg", "docker.sock", "podman")


class ProcessGroups(Commands):
    """Each command leads a process group."""

    def __init__(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: None)  # It outlives a `pkill python`.

    def wait(self, process: Popen[bytes]) -> int:
        while (ended := os.wait())[0] != process.pid:  # Adopted orphans are reaped on the way.
            pass
        process.returncode = code = os.waitstatus_to_exitcode(ended[1])
        return code if code >= 0 else 128 - code

    def kill(self, process: Popen[bytes]) -> None:
        self._signal_group(process.pid, signal.SIGSTOP)  # Or the shell would go on to its next command.
        self._kill_descendants(process.pid)
        self._signal_group(process.pid, signal.SIGKILL)

    @staticmethod
    def _signal_group(group: int, number: int) -> bool:
        """Whether it has any process."""
        with suppress(OSError):
            os.killpg(group, number)
            return True
        return False

    @staticmethod
    def _kill_descendants(pid: int) -> None:
        kill_descendants(pid)


class Posix(System):
    has_file_modes = True
    can_replace_running_program = True
    program_suffix = ""
    read_flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

    def temporary_dirs(self) -> list[Path]:
        return [Path("/tmp"), Path("/var/tmp")]

    def service_sockets(self) -> list[Path]:
        runtime = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
        return [
            Path("/var/run/docker.sock"),
            *(Path("/run", name) for name in _SYSTEM_SOCKETS),
            *(runtime / name for name in _RUNTIME_SOCKETS),
            *(Path(f"/tmp/{program}-{os.getuid()}") for program in ("tmux", "claude")),
        ]

    def _piped_bytes(self, patience: float) -> int | None:
        if not select.select([0], [], [], patience)[0]:
            return None
        return int.from_bytes(fcntl.ioctl(0, termios.FIONREAD, bytes(4)), sys.byteorder)

    def is_root(self) -> bool:
        return os.geteuid() == 0

    def detached(self) -> dict[str, Any]:
        return {"start_new_session": True}

    def find_bash(self) -> str | None:
        return shutil.which("bash") or shutil.which("sh")

    def find_command(self, name: str) -> str | None:
        return shutil.which(name)

    def words_of(self, command: str) -> list[str]:
        return shlex.split(command)

    @contextmanager
    def opened_folder(self, root: Path, path: str) -> Iterator[tuple[int | None, str]]:
        *steps, name = path.split("/")
        folder = os.open(root, os.O_DIRECTORY)
        try:
            for step in steps:
                outer, folder = folder, os.open(step, self.read_flags | os.O_DIRECTORY, dir_fd=folder)
                os.close(outer)
            yield folder, name
        finally:
            os.close(folder)
