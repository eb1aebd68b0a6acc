"""A page's WebSocket. It carries a session's news as JSON, and shows that the page is open.

A lasting HTTP request would do too, but a browser allows all its tabs only six of those to one address.
"""

import asyncio
import json

from starlette.websockets import WebSocket

from sidecar.core.api import Sidecar
from sidecar.core.domain.errors import Refused, StoreError
from sidecar.frontends.gui.guard import PROTOCOL
from sidecar.frontends.gui.heartbeat import Heartbeat
from sidecar.frontends.gui.page_json import news_json
from sidecar.frontends.gui.window import Window
from sidecar.frontends.gui.wording import error_text
lazy from sidecar.core.results import Feed

WAIT_SECONDS = 1


async def stream(socket: WebSocket, window: Window) -> None:
    await socket.accept(PROTOCOL)
    prefix = socket.query_params.get("session")
    with window.page():
        heartbeat = Heartbeat(socket, window.leases.grace_seconds)
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(work) for work in (heartbeat.listen(), heartbeat.beat(), _tell(heartbeat, prefix))
            ]
            while heartbeat.has_page(window.last_arrival):
                if prefix and prefix not in window.leases.sessions:
                    await asyncio.to_thread(window.leases.watch, prefix)
                await asyncio.sleep(WAIT_SECONDS)
            for task in tasks:
                task.cancel()


async def _tell(heartbeat: Heartbeat, prefix: str | None) -> None:
    """After a store error it begins again, as for a new connection."""
    while True:
        try:
            return await _tell_news(heartbeat, prefix)
        except StoreError as error:
            await heartbeat.send(json.dumps({"trouble": error_text(error)}))
            await asyncio.sleep(WAIT_SECONDS)
        except Refused as error:
            return await heartbeat.send(json.dumps({"error": error_text(error)}))


async def _tell_news(heartbeat: Heartbeat, prefix: str | None) -> None:
    feed = await asyncio.to_thread(_feed, prefix) if prefix else None
    await heartbeat.send(json.dumps({"session": feed and feed.session.id}))
    while feed and heartbeat.connected:
        if news := await asyncio.to_thread(_next_news, feed):
            await heartbeat.send(news)


def _feed(prefix: str) -> Feed:
    return Sidecar(actor="gui").session(prefix).view.feed()


def _next_news(feed: Feed) -> str | None:
    news = {session_id: news_json(own) for session_id, own in feed.wait(WAIT_SECONDS).items()}
    return json.dumps({"news": news}) if news else None
