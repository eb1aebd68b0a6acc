"""Serving the page until its window closes."""

import asyncio
import logging
import mimetypes
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sidecar.core.api import Sidecar
from sidecar.core.domain.errors import Refused
from sidecar.core.system.paths import data_dir
from sidecar.frontends.gui.calls import api_routes
from sidecar.frontends.gui.guard import RequestGuard
from sidecar.frontends.gui.window import Window
from sidecar.frontends.gui.wording import error_text

logger = logging.getLogger("sidecar.window")


def serve(listener: socket.socket, window: Window) -> None:
    Sidecar(actor="gui").set_up_logging(data_dir() / "window.log")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(window, "closed", True))
    config = uvicorn.Config(
        RequestGuard(_app(window), window.token),
        log_config=None,
        lifespan="off",
        proxy_headers=False,
        ws="websockets-sansio",
        ws_ping_interval=None,
        ws_per_message_deflate=False,
    )
    try:
        if window.owns:
            window.leases.take(window.owns)
        loop = asyncio.new_event_loop()
        serving = loop.create_task(_Server(config).serve([listener]))
        serving.add_done_callback(lambda _: setattr(window, "closed", True))
        loop.run_until_complete(window.until_closed())
    except Exception:
        logger.exception("The window failed")
    finally:
        window.leases.close()
        window.close_web_view()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # A signal closes the window, which has more to do than to stop serving.


def _app(window: Window) -> Starlette:
    async def enter(request: Request) -> Response:
        if window.redeem(request.path_params["ticket"]):
            return RedirectResponse(window.url, 303)
        return PlainTextResponse("This link works only once. Run `sidecar open` for a new one.", 403)

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry can say otherwise, and modules then do not load.
    routes = [
        Route("/enter/{ticket}", enter),
        Mount("/api", routes=api_routes(window)),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes, exception_handlers={Refused: _refused, OSError: _refused, Exception: _failed})


def _refused(_: Request, error: Exception) -> Response:
    return JSONResponse({"error": error_text(error)}, 400)


def _failed(request: Request, error: Exception) -> Response:
    logger.error("%s failed", request.url.path, exc_info=error)
    return JSONResponse({"error": f"Sidecar itself failed. The traceback is in {data_dir() / 'window.log'}."}, 500)
