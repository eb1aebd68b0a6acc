"""Loads Sidecar once, and forks for each proxy that connects."""

import atexit
import gc
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress

import psutil


def serve(listener):
    """Returns only in a forked process, with its streams and what it is to run."""
    proxies = {}  # By the pid that each stands for.
    child_ended, wake = socket.socketpair()
    wake.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake.fileno())
    while True:
        ready, _, _ = select.select([0, listener, child_ended, *proxies.values()], [], [])
        for pid, proxy in list(proxies.items()):
            if proxy in ready or 0 in ready:  # It was killed, or the tests are over.
                os.kill(pid, signal.SIGKILL)
                proxies.pop(pid).close()
        if 0 in ready:
            os._exit(0)
        if child_ended in ready:
            child_ended.recv(4096)
            _report_endings(proxies)
        if listener not in ready:
            continue
        proxy, _ = listener.accept()
        size, streams, *_ = socket.recv_fds(proxy, 4, 3)
        request = proxy.recv(int.from_bytes(size), socket.MSG_WAITALL) if size else b""
        if not request or len(request) < int.from_bytes(size):  # The proxy was killed before it had asked.
            _close(proxy, streams)
            continue
        if not (pid := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (listener, child_ended, wake, proxy, *proxies.values()):
                inherited.close()
            return streams, request
        proxies[pid] = proxy
        for stream in streams:
            os.close(stream)
        _tell(proxy, pid)


def _close(proxy, streams):
    proxy.close()
    for stream in streams:
        os.close(stream)


def _report_endings(proxies):
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if proxy := proxies.pop(ended[0], None):
                with proxy:
                    _tell(proxy, os.waitstatus_to_exitcode(ended[1]))


def _tell(proxy, number):
    with suppress(OSError):
        proxy.sendall(number.to_bytes(4, signed=True))


def become(streams, command, folder, environment, umask, proxy_pid):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # What Python knows of the old streams, such as whether they can seek, does not hold for these.
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(folder)
    os.umask(umask)
    os.environb.clear()
    os.environb.update(environment)
    parents = psutil.Process.parents  # Sidecar looks for Claude among its ancestors, which are now the proxy's.
    psutil.Process.parents = lambda self: parents(psutil.Process(proxy_pid) if self.pid == os.getpid() else self)
    sys.argv = command
    if command[0].startswith("/"):
        runpy.run_path(command[0], run_name="__main__")
    else:
        del sys.modules[command[0]]
        runpy.run_module(command[0], run_name="__main__")


def exit_code_of(streams, request):
    try:
        become(streams, *marshal.loads(request))
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main(listener):
    if 0 in select.select([0, listener], [], [])[0]:  # The tests launched nothing, as unit tests do not.
        return
    gc.disable()
    from tests.support.fork_server.preload import preload

    preload()
    gc.freeze()
    gc.enable()
    code = exit_code_of(*serve(listener))
    # Python's own way out, less the unloading of every module.
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
