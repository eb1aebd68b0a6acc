"""The native window: a plain frame around the page, with no bridge to it."""

import json
import os
import sys

import webview

from sidecar.core.system import system

WIDTH, CENTERED_WIDTH, CENTERED_HEIGHT = 560, 760, 820
MARGIN = 48  # Leaves room for a menu bar and a dock or task bar.
ABOUT_THE_DRAFT = "You have a message that is not sent. Close the window and lose it?"


def frame(position: str, screen_width: int, screen_height: int) -> tuple[int, int, int, int]:
    """Left, top, width and height, from the screen's corner."""
    tallest = screen_height - 2 * MARGIN
    if position == "wide":
        return 0, MARGIN, screen_width, tallest
    if position == "center":
        width, height = min(CENTERED_WIDTH, screen_width), min(CENTERED_HEIGHT, tallest)
        return (screen_width - width) // 2, (screen_height - height) // 2, width, height
    width = min(WIDTH, screen_width)
    return 0 if position == "left" else screen_width - width, MARGIN, width, tallest


def main() -> None:
    url, position = json.loads(sys.stdin.readline())
    if system.is_root():
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # Chromium's sandbox refuses to start as root.
    webview.settings["ALLOW_FILE_URLS"] = False
    screen = webview.screens[0]
    x, y, width, height = frame(position, screen.width, screen.height)
    window = webview.create_window(
        "Sidecar",
        url,
        screen=screen,
        x=x,
        y=y,
        width=width,
        height=height,
        min_size=(420, 480),
        text_select=True,
        zoomable=True,
    )
    assert window

    def follow_the_server() -> None:
        """Each line says whether closing would lose a draft."""
        for line in sys.stdin:
            window.confirm_close = json.loads(line)
        os._exit(0)

    webview.start(follow_the_server, localization={"global.quitConfirmation": ABOUT_THE_DRAFT})


if __name__ == "__main__":
    main()
    os._exit(0)  # Qt can crash while Python tears it down, which would read as a window that never worked.
