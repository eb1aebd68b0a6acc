"""A window's own process. It gives its address and starts the web view before it loads anything heavy."""

import gc
import json
import os
import secrets
import socket
import sys


def main(place: str, position: str, owns: str | None, cwd: str | None, show: bool) -> None:
    gc.disable()  # Imports make no garbage.
    listener = socket.create_server(("127.0.0.1", 0))
    # asyncio sets this only on sockets that it made. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    token = f"sidecar_win_{secrets.token_urlsafe(32)}"
    url = f"{origin}/#token={token}&{place}"  # A browser sends the fragment to nobody.
    print(url, flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    from sidecar.core.system.display import has_web_view
    from sidecar.frontends.gui.native_launcher import start_web_view

    web_view = start_web_view(url, position) if show and has_web_view() else None

    from sidecar.frontends.gui.server import serve
    from sidecar.frontends.gui.window import Window

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    serve(listener, Window(origin, token, url, owns, cwd, show, web_view))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
    os._exit(0)  # A thread that still waits for a provider must not keep a closed window alive.
