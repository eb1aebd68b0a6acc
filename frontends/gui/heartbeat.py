"""A page's connection, with the heartbeat that tells whether the page is still behind it."""

import asyncio
import json
import time
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

BEAT_SECONDS = 5
MISSED_BEATS = 3
ASLEEP_SECONDS = 12 * 3600
TAB_CLOSED = 1001  # The WebSocket code for "going away".


class Heartbeat:
    def __init__(self, socket: WebSocket, grace_seconds: float) -> None:
        self.connected = True
        self._socket, self._left, self._heard = socket, False, time.monotonic()
        self._beat_seconds = min(BEAT_SECONDS, grace_seconds / 6)

    async def send(self, text: str) -> None:
        if self.connected:
            with suppress(WebSocketDisconnect, RuntimeError):  # It has just closed, which `listen` will hear.
                await self._socket.send_text(text)

    async def beat(self) -> None:
        """The page answers each. It needs no timer for that, and timers are what a background tab is short of."""
        while self.connected:
            await asyncio.sleep(self._beat_seconds)
            await self.send(json.dumps({"beat": True}))

    async def listen(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            self._heard = time.monotonic()
        self.connected = False
        # A tunnel that gives up on a sleeping laptop closes the connection too, but only after a silence.
        self._left = message.get("code") == TAB_CLOSED or not self._silent

    def has_page(self, last_arrival: float) -> bool:
        """A silent page may be asleep, so it counts until it is replaced by one that connects later."""
        if self._left:
            return False
        return not self._silent or (last_arrival <= self._heard and time.monotonic() - self._heard < ASLEEP_SECONDS)

    @property
    def _silent(self) -> bool:
        return time.monotonic() - self._heard > MISSED_BEATS * self._beat_seconds
