"""An engine's process, and the JSON-RPC messages that pass to and from it."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from acp import RequestError
from acp.connection import Connection

from sidecar.core.config.json_files import Document, table_in
from sidecar.core.domain.text import one_line
from sidecar.core.engines.base import EngineFailed
from sidecar.core.runtime.tasks import cancel, first
from sidecar.core.system.reaper import Reaper

ANSWER_SECONDS = 120  # For anything but a turn. A first start may install plug-ins.

Receiver = Callable[[str, Any, bool], Awaitable[Any]]  # The method, its parameters, and whether it needs no answer.


class Declined(EngineFailed):
    """The engine answered with an error, and lives on."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


def users_environment() -> dict[str, str]:
    """An engine's login may lie in it."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("CLAUDECODE", "CLAUDE_CODE_M"))}


class EngineProcess:
    def __init__(self, name: str, receive: Receiver) -> None:
        self.name, self._receive = name, receive
        self.cleanup = AsyncExitStack()
        self._process: asyncio.subprocess.Process | None = None
        self._last_words = b""
        self._tasks: list[asyncio.Task[Any]] = []

    async def start(self, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        reaper, pipe = Reaper(), asyncio.subprocess.PIPE
        self.cleanup.push_async_callback(cancel, self._tasks)
        self.cleanup.push_async_callback(asyncio.to_thread, reaper.reap)
        try:
            self._process = process = await asyncio.create_subprocess_exec(
                *command, cwd=folder, env=environment | reaper.mark, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise EngineFailed(f"The {self.name} engine could not start: {command[0]}: {error.strerror}.") from error
        assert process.stdin
        assert process.stderr
        self._connection = Connection(self._receive, process.stdin, process.stdout)
        self.cleanup.push_async_callback(self._hang_up)
        self.run_alongside(self._keep_last_words(process.stderr))

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def close(self) -> None:
        await self.cleanup.aclose()

    def run_alongside(self, work: Coroutine[Any, Any, None]) -> None:
        """Until the process is closed."""
        self._tasks.append(asyncio.create_task(work))

    async def request(self, method: str, params: Document, seconds: float | None = ANSWER_SECONDS) -> Document:
        try:
            async with asyncio.timeout(seconds):
                return table_in(await self.while_alive(self._connection.send_request(method, params)))
        except RequestError as error:
            words = one_line(str(error).removeprefix("Internal error: "), 500)
            details = one_line(json.dumps(error.data), 300) if words == "Internal error" and error.data else ""
            message = f"The {self.name} engine failed: {words.rstrip('.')}. {details}".strip()
            raise Declined(message, error.code) from error
        except TimeoutError as error:
            raise EngineFailed(
                f"The {self.name} engine did not answer {method}. Check its command, and that it is up to date."
            ) from error

    async def notify(self, method: str, params: Document) -> None:
        with suppress(ConnectionError):
            await self._connection.send_notification(method, params)

    async def while_alive[T](self, waiting: Awaitable[T]) -> T:
        try:
            return await first(waiting, self._died())
        except ConnectionError as error:
            with suppress(TimeoutError, ConnectionError):
                await asyncio.wait_for(self._died(), 1)
            assert self._process
            code, said = self._process.returncode, one_line(self._last_words.decode(errors="replace"), 600)
            how = "closed the connection" if code is None else f"exited with code {code}"
            raise EngineFailed(f"The {self.name} engine {how}." + (f" It said: {said}" if said else "")) from error

    async def _died(self) -> Any:
        """A child that holds its pipes would hide its end from `wait`."""
        while self.alive:
            await asyncio.sleep(0.1)
        await asyncio.sleep(0.1)  # For its last words.
        raise ConnectionError

    async def _keep_last_words(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(65536):
            kept = self._last_words + data
            # Whole lines only, since half a secret would not be recognised.
            self._last_words = kept if len(kept) <= 600 else kept[-600:].partition(b"\n")[2]

    async def _hang_up(self) -> None:
        with suppress(OSError):
            await asyncio.wait_for(self._connection.close(), 0.1)
