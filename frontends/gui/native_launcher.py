"""Starting the process that shows the page in a web view."""

import json
import subprocess

from sidecar.core.system import python_module


def start_web_view(url: str, position: str) -> subprocess.Popen[bytes]:
    """In a child, since a missing library aborts the whole process. It lives until its stdin closes."""
    web_view = subprocess.Popen(
        python_module("sidecar.frontends.gui.native_window"),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        bufsize=0,
    )
    assert web_view.stdin
    web_view.stdin.write(json.dumps([url, position]).encode() + b"\n")
    return web_view
