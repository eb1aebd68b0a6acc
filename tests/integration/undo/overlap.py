"""Doing something while a sidecar's command runs, with no sleeping and no luck."""

import asyncio
import inspect
import os
import signal
import tempfile
from pathlib import Path

from sidecar.core.runtime.tracking import tracker
from sidecar.core.store.store import open_store
from tests.support.program import eventually
from tests.support.provider import call


def _held(command, folder):
    """The command, made to say when it has done its work, and then to wait until it is told to end."""
    return f"{command}\ntouch {folder}/ready; until [ -e {folder}/go ]; do sleep 0.01; done"


class Commands:
    """Whether a command counts as brief or slow is set here, and not by the load on the machine."""

    def __init__(self, loop, monkeypatch, folder):
        self._loop, self._monkeypatch, self._folder = loop, monkeypatch, folder

    def brief(self, hand, command, meanwhile=None):
        return self._run(600, hand, command, meanwhile)

    def slow(self, hand, command, meanwhile=None):
        return self._run(0, hand, command, meanwhile)

    def killed(self, sidecar, provider, command, meanwhile=lambda: None):
        """Returns the id of a real session whose worker was killed during the command."""
        signs = Path(tempfile.mkdtemp(dir=self._folder))
        provider.script(call("bash", command=_held(command, signs)))
        session_id = sidecar.detach()
        eventually((signs / "ready").exists)
        meanwhile()
        os.kill(open_store().session(session_id).pid, signal.SIGKILL)
        eventually(lambda: not open_store().session(session_id).running)
        return session_id

    def _run(self, moment, hand, command, meanwhile):
        """`meanwhile` runs in a thread, or is awaited if it is a coroutine function."""
        self._monkeypatch.setattr(tracker, "MOMENT_SECONDS", moment)
        if meanwhile is None:
            return hand("bash", None, command=command)
        signs = Path(tempfile.mkdtemp(dir=self._folder))

        async def both():
            running = asyncio.create_task(hand.call("bash", None, command=_held(command, signs)))
            while not ((signs / "ready").exists() or running.done()):
                await asyncio.sleep(0.005)
            try:
                await (meanwhile() if inspect.iscoroutinefunction(meanwhile) else asyncio.to_thread(meanwhile))
            finally:
                (signs / "go").touch()
            return await running

        return self._loop.run(both())

    async def brief_meanwhile(self, hand, command):
        """For use within another session's slow command."""
        self._monkeypatch.setattr(tracker, "MOMENT_SECONDS", 600)
        await hand.call("bash", None, command=command)
        self._monkeypatch.setattr(tracker, "MOMENT_SECONDS", 0)
