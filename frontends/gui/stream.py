"""A page's one lasting request. It carries a session's news as lines of JSON, and shows that the page is open."""

import asyncio
import json
import time
from collections.abc import AsyncIterator

from starlette.requests import Request

from sidecar.core.commands.attendance import mark_watched
from sidecar.core.errors import Refused
from sidecar.core.queries.chat import Json
from sidecar.core.queries.follow_window import Feed
from sidecar.frontends.gui.markup import render
from sidecar.frontends.gui.window import Window

WAIT_SECONDS = 1


async def stream(request: Request, window: Window) -> AsyncIterator[str]:
    with window.page():
        try:
            prefix = request.query_params.get("session")
            feed = await asyncio.to_thread(Feed, prefix) if prefix else None
            yield json.dumps({"session": feed and feed.session.id}) + "\n"
            marked = 0.0
            while not await request.is_disconnected():
                if feed is None:
                    await asyncio.sleep(WAIT_SECONDS)
                    continue
                if line := await asyncio.to_thread(_next_line, feed):
                    yield line
                session = feed.session
                borrowed = session.mode == "interactive" and session.id not in window.attendance.sessions
                if session.running and borrowed and time.monotonic() - marked > WAIT_SECONDS:
                    mark_watched(session.id)
                    marked = time.monotonic()
        except Refused as error:
            yield json.dumps({"error": str(error)}) + "\n"


def _next_line(feed: Feed) -> str | None:
    news = feed.wait(WAIT_SECONDS)
    for own in news.values():
        with_markup([*own.get("entries", ()), *filter(None, [own.get("live")])])
        if fold := own.get("state", {}).get("fold"):
            own["state"]["foldHtml"] = _fold_html(fold)
    return json.dumps({"news": news}) + "\n" if news else None


def _fold_html(fold: str) -> str:
    """Without the header, which the toolbar shows."""
    return render(fold.partition("\n---\n")[2])


def with_markup(entries: list[Json]) -> list[Json]:
    for entry in entries:
        if entry["kind"] == "reply":
            entry["html"] = render(entry["text"])
    return entries
