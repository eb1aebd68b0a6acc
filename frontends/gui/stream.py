"""A page's WebSocket. It carries a session's news as JSON, and shows that the page is open.

A lasting HTTP request would do too, but a browser allows all its tabs only six of those to one address.
"""

import asyncio
import json
import time
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from sidecar.core.commands.attendance import mark_watched
from sidecar.core.errors import Refused
from sidecar.core.queries.chat import Json
from sidecar.core.queries.follow_window import Feed
from sidecar.frontends.gui.guard import PROTOCOL
from sidecar.frontends.gui.markup import render
from sidecar.frontends.gui.window import Window

WAIT_SECONDS = 1


async def stream(socket: WebSocket, window: Window) -> None:
    await socket.accept(PROTOCOL)
    with window.page(), suppress(WebSocketDisconnect):
        gone = asyncio.ensure_future(socket.receive())  # A page sends nothing, so this ends when it leaves.
        try:
            prefix = socket.query_params.get("session")
            feed = await asyncio.to_thread(Feed, prefix) if prefix else None
            await socket.send_text(json.dumps({"session": feed and feed.session.id}))
            marked = 0.0
            while feed and not gone.done():
                if (news := await asyncio.to_thread(_next_news, feed)) and not gone.done():
                    await socket.send_text(news)
                session = feed.session
                borrowed = session.mode == "interactive" and session.id not in window.attendance.sessions
                if session.running and borrowed and time.monotonic() - marked > WAIT_SECONDS:
                    mark_watched(session.id)
                    marked = time.monotonic()
        except Refused as error:
            await socket.send_text(json.dumps({"error": str(error)}))
        await gone


def _next_news(feed: Feed) -> str | None:
    news = feed.wait(WAIT_SECONDS)
    for own in news.values():
        with_markup([*own.get("entries", ()), *filter(None, [own.get("live")])])
        if fold := own.get("state", {}).get("fold"):
            own["state"]["foldHtml"] = _fold_html(fold)
    return json.dumps({"news": news}) if news else None


def _fold_html(fold: str) -> str:
    """Without the header, which the toolbar shows."""
    return render(fold.partition("\n---\n")[2])


def with_markup(entries: list[Json]) -> list[Json]:
    for entry in entries:
        if entry["kind"] == "reply":
            entry["html"] = render(entry["text"])
    return entries
