"""One window: who is looking at it, and when it counts as closed."""

import asyncio
import json
import secrets
import subprocess
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sidecar.core.api import Sidecar

LOOK_SECONDS = 0.5
RELOAD_SECONDS = 5  # Enough for a page to come back.
WEB_VIEW_SECONDS = 30  # One that has shown nothing by then gives way to the browser.
TICKET_SECONDS = 120
SLEPT_SECONDS = 5  # So long between two looks means that the machine slept.


@dataclass
class Window:
    origin: str
    token: str = field(repr=False)
    url: str = field(repr=False)
    owns: str | None  # The session that it was opened for, if that depends on it.
    cwd: str | None
    on_screen: bool
    web_view: subprocess.Popen[bytes] | None
    closed: bool = False

    def __post_init__(self) -> None:
        self.leases = Sidecar(actor="gui").window_leases()
        self._pages, self._ever_seen, self._last_seen = 0, False, time.monotonic()
        self.last_arrival = 0.0  # When a page last connected.
        self._tickets: dict[str, float] = {}

    @contextmanager
    def page(self) -> Iterator[None]:
        """Held for as long as a page is connected."""
        self._pages, self._ever_seen, self.last_arrival = self._pages + 1, True, time.monotonic()
        try:
            yield
        finally:
            self._pages, self._last_seen = self._pages - 1, time.monotonic()

    def redeem(self, ticket: str) -> bool:
        return time.monotonic() < self._tickets.pop(ticket, 0)

    async def until_closed(self) -> None:
        if self.on_screen and not self.web_view:
            self._open_browser()
        looked = time.monotonic()
        while not self.closed:
            await asyncio.sleep(LOOK_SECONDS)
            if self.leases.sessions:
                await asyncio.to_thread(self.leases.release_ended)
            before, looked = looked, time.monotonic()
            if looked - before > SLEPT_SECONDS:  # Some systems' clocks run on in sleep, when no page could come back.
                self._last_seen = looked
            unseen = 0 if self._pages else looked - self._last_seen
            if self.web_view:
                self._look_at_web_view(self.web_view.poll(), unseen)
            if self.owns and not self.leases.sessions and unseen > RELOAD_SECONDS:
                return
            if unseen > self.leases.grace_seconds and not self.leases.watched_elsewhere():
                return

    def ask_before_closing(self, asks: bool) -> None:
        """For the web view's own close button, of which the page never hears."""
        if (web_view := self.web_view) and web_view.stdin:
            with suppress(OSError, ValueError):  # It has just closed.
                web_view.stdin.write(json.dumps(asks).encode() + b"\n")

    def close_web_view(self) -> None:
        if web_view := self.web_view:
            self.web_view = None
            assert web_view.stdin
            web_view.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                web_view.wait(2)
            web_view.kill()

    def _look_at_web_view(self, exit_code: int | None, unseen: float) -> None:
        if exit_code == 0 or (exit_code and self._ever_seen):
            self.closed = True
        elif not self._ever_seen and (exit_code or unseen > WEB_VIEW_SECONDS):
            self.close_web_view()
            self._open_browser()

    def _open_browser(self) -> None:
        """Any process can read a browser's arguments, so they hold a ticket that works once, and not the token."""
        ticket = secrets.token_urlsafe(32)
        self._tickets[ticket] = time.monotonic() + TICKET_SECONDS
        threading.Thread(target=webbrowser.open, args=[f"{self.origin}/enter/{ticket}"], daemon=True).start()
