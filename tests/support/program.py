"""The installed program, run as a user runs it."""

import io
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from sidecar.frontends.cli.entry import main
from tests.support.environment import need

_ALWAYS_LAUNCHED = {"mcp", "update"}


def eventually(condition, seconds=60):
    """The condition's value, once it is true."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "the condition never held"
        time.sleep(min(0.01 + waited / 10, 0.2))
    return value


def sleepers(home):
    """The arguments of a test's `sleep` processes. They are known by their folder: macOS hides their variables."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, IndexError):
            if process.name() in ("sleep", "sleep.exe") and Path(process.cwd()).is_relative_to(home.parent):
                found.append(process.cmdline()[-1])
    return sorted(found)


@contextmanager
def _signals_restored():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _logger_restored():
    logger = logging.getLogger("sidecar")
    level = logger.level
    try:
        with patch.multiple(logger, handlers=[], propagate=True):
            yield
    finally:
        logger.setLevel(level)


class Program:
    def __init__(self, project, environment, in_process=False):
        """With `in_process`, a command that runs to its end is not launched, which would be most of its time."""
        self.project, self.environment, self._in_process = project, dict(environment), in_process
        self._earlier = set(psutil.pids())
        self.launcher = []  # Words that go before the program's name.

    def __call__(self, *arguments, expect=0, input=None, launch=False, env=None, cwd=None):
        """Run to the end. `expect` is the exit code, or None for any; `env` adds variables; `cwd` moves."""
        if self._can_run_here(arguments) and not launch and input is None:
            code, stdout, stderr = self._run_here(arguments, env or {}, cwd or self.project)
        else:
            process = self.popen(*arguments, stdin=subprocess.PIPE, env=env, cwd=cwd)
            stdout, stderr = process.communicate(input, timeout=150)
            code = process.returncode
        assert "Traceback" not in stderr, stderr
        assert expect in (None, code), f"exit {code}\n{stderr}\n{stdout}"
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    def _can_run_here(self, arguments):
        """Signals, the working folder and the standard streams belong to the whole process, so to its main thread."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        return self._in_process and is_main_thread and not self.launcher and _ALWAYS_LAUNCHED.isdisjoint(arguments[:1])

    def _run_here(self, arguments, env, cwd):
        stdin, stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(3))
        with (
            chdir(cwd),
            _signals_restored(),
            _logger_restored(),
            patch("tempfile.tempdir", None),
            patch.dict(os.environ, self.environment | {name: str(value) for name, value in env.items()}, clear=True),
            patch.multiple(sys, argv=["sidecar", *map(str, arguments)], stdin=stdin, stdout=stdout, stderr=stderr),
            patch("gc.freeze"),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return ended.value.code, *(
            stream.buffer.getvalue().decode().replace("\r\n", "\n") for stream in (stdout, stderr)
        )

    def popen(self, *arguments, env=None, cwd=None, stdin=subprocess.DEVNULL):
        return subprocess.Popen(
            [*self.launcher, need("sidecar"), *map(str, arguments)],
            cwd=cwd or self.project,
            env=self.environment | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def start(self, *options, prompt="Check the cart", **more):
        """A headless run to its end. The result also has the session's `id`."""
        result = self("start", "--no-ui", "--prompt", prompt, *options, **more)
        result.id = result.stdout.partition("\nSession: ")[2][:8]
        return result

    def detach(self, *options, **more):
        """Start a headless session and return its id."""
        return self.start("--detach", *options, **more).stdout.strip()

    def metadata(self, session_id):
        return json.loads(self("read", session_id, "--metadata").stdout)

    def listed(self, *options):
        return json.loads(self("list", "--json", "--children", *options).stdout)

    def events(self, session_id, *types):
        events = map(json.loads, self("replay", session_id, "--json").stdout.splitlines())
        return [event for event in events if event["type"] in types or not types]

    def processes(self, where=lambda process: True):
        """Those that this test started, known by its scratch home. One that ends while `where` looks is left out."""
        found = []
        for pid in set(psutil.pids()) - self._earlier:
            with suppress(psutil.Error):
                if (process := psutil.Process(pid)).environ().get("HOME") == self.environment["HOME"]:
                    found += [process] if where(process) else []
        return found

    def sleepers(self):
        return sleepers(Path(self.environment["HOME"]))

    def close(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
