"""The two ways to put the page on screen: a web view of our own, and the default browser."""

import json
import subprocess
from importlib.util import find_spec

from sidecar.core.system import python_module, system


def has_web_view() -> bool:
    return system.has_web_view or any(map(find_spec, ("qtpy", "gi")))


def can_show() -> bool:
    return system.has_display() and (has_web_view() or _has_browser())


def _has_browser() -> bool:
    import webbrowser

    try:
        return bool(webbrowser.get())
    except webbrowser.Error:
        return False


def start_shell(url: str, position: str) -> subprocess.Popen[bytes]:
    """In a child, since a missing library aborts the whole process. It lives until its stdin closes."""
    shell = subprocess.Popen(
        python_module("sidecar.frontends.gui.shell"), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0
    )
    assert shell.stdin
    shell.stdin.write(json.dumps([url, position]).encode() + b"\n")
    return shell
