"""Whether a page can be put on screen, in a web view of our own or in the default browser."""

import webbrowser
from importlib.util import find_spec

from sidecar.core.system import system


def has_web_view() -> bool:
    return system.has_web_view or any(map(find_spec, ("qtpy", "gi")))


def can_show() -> bool:
    return system.has_display() and (has_web_view() or _has_browser())


def _has_browser() -> bool:
    try:
        return bool(webbrowser.get())
    except webbrowser.Error:
        return False
