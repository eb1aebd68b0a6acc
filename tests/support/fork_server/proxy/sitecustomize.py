"""Python runs this as it starts. If it was started to run Sidecar, the fork server does that in its place.

This process then passes signals on, and ends as the forked one does. It imports only what is built in, to be quick.
"""

import _signal as signal
import _socket as socket
import marshal
import os
import sys

_MODULES = ("core.worker.main", "frontends.cli.main", "frontends.gui.host", "frontends.hook.work")


def _command():
    """The module or script, and its arguments."""
    words = sys.orig_argv[1:]
    if words[:1] == [f"{sys.prefix}/bin/sidecar"]:
        return words
    if words[:4] == ["-P", "-X", "utf8", "-m"] and words[4].removeprefix("sidecar.") in _MODULES:
        return words[4:]
    return None


def _can_be_forked():
    """Not from another installation, out of a sandbox, or away from a terminal."""
    here = f"{sys.prefix} {os.readlink('/proc/self/ns/mnt')}"  # noqa: PTH115
    return here == os.environ.get("FORK_SERVER_FOR") and not any(map(os.isatty, range(3)))


def _stand_in_for(command):
    server = socket.socket(socket.AF_UNIX)
    server.connect(os.environ["FORK_SERVER"])
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    request = marshal.dumps((command, os.getcwd(), dict(os.environb), os.umask(0), os.getpid()))  # noqa: PTH109
    server.sendmsg([len(request).to_bytes(4)], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, streams)])
    server.sendall(request)
    os.closerange(0, 3)  # Or a pipe would stay open when the forked process closes it.

    pid = _next_number(server)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: os.kill(pid, number))
    if (code := _next_number(server)) < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def _next_number(server):
    return int.from_bytes(server.recv(4) or os._exit(1), signed=True)


if (_words := _command()) and _can_be_forked():
    _stand_in_for(_words)
