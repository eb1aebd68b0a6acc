"""Chromium and a virtual screen, for the window's tests and its benchmark."""

import os
import re
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

from tests.support.environment import need, scratch_environment
from tests.support.program import eventually

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Window:
    """A command that has printed a window's address, for want of a display."""

    def __init__(self, command):
        self.command, said = command, ""
        while "http://127.0.0.1" not in said or "#token=" not in said:
            line = command.stderr.readline()
            assert line, said
            said += line
        self.url = re.search(r"http://\S+#token=\S+", said)[0]
        address = urlsplit(self.url)
        place = parse_qs(address.fragment)
        self.origin, self.port = f"http://{address.netloc}", address.port
        self.token, self.id = place["token"][0], place.get("session", [None])[0]

    def ending(self):
        """The waiting command's exit code and output."""
        stdout, _ = self.command.communicate(timeout=60)
        return self.command.returncode, stdout


def processes_of(sidecar, module):
    found = []
    for process in sidecar.processes():
        with suppress(Exception):
            found += [process] if f"sidecar.frontends.gui.{module}" in process.cmdline() else []
    return found


def launch_chromium(playwright, home):
    return playwright.chromium.launch(
        executable_path=need("chromium-headless-shell"), args=OFFLINE, env=scratch_environment(home)
    )


@contextmanager
def virtual_screen():
    """Yields the variables that put a native window on it, and let Playwright in."""
    reader, writer = os.pipe()
    command = [need("Xvfb"), "-displayfd", str(writer), "-screen", "0", "1440x900x24", "-nolisten", "tcp"]
    with (
        subprocess.Popen(command, pass_fds=[writer], env={}, stderr=subprocess.DEVNULL) as screen,
        os.fdopen(reader) as said,
    ):
        os.close(writer)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        try:
            yield {
                "DISPLAY": f":{said.readline().strip()}",
                "QTWEBENGINE_REMOTE_DEBUGGING": f"127.0.0.1:{port}",
                "QTWEBENGINE_CHROMIUM_FLAGS": " ".join(OFFLINE),
            }
        finally:
            screen.terminate()


def native_page(playwright, screen):
    from playwright.sync_api import Error

    def attach():
        with suppress(Error):
            address = f"http://{screen['QTWEBENGINE_REMOTE_DEBUGGING']}"
            browser = playwright.chromium.connect_over_cdp(address, no_defaults=True, timeout=5000)  # Early tries hang.
            if pages := [page for page in browser.contexts[0].pages if "#token=" in page.url]:
                return pages[0]
            browser.close()
        return None

    return eventually(attach)
