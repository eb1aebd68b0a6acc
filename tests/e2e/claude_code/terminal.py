"""The real Claude Code in a terminal of its own, with a scripted model behind it."""

import json
import subprocess
import uuid
from collections import deque
from contextlib import suppress
from pathlib import Path

import psutil

from sidecar.core.hosts.claude.inbox import Inbox
from tests.support.environment import CLAUDE_OFFLINE, need
from tests.support.program import eventually

OFFLINE = CLAUDE_OFFLINE | {"CLAUDE_CODE_MAX_RETRIES": "0"}


def skip_first_run_questions(home, project, key):
    file = home / ".claude.json"
    answers = {
        "hasCompletedOnboarding": True,
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
        "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []},
    }
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | answers))


class Claude:
    """Claude's scripted model. Requests with no tools are side requests, such as for a title."""

    def __init__(self, provider):
        self.provider, self._steps = provider, deque()
        self.otherwise = "Noted."
        provider.respond = self._respond

    def _respond(self, request):
        if not request.tools:
            return "A title"
        return self._steps.popleft() if self._steps else self.otherwise

    def script(self, *steps):
        self._steps.extend(steps)

    @property
    def requests(self):
        return [request for request in self.provider.requests if request.tools]

    def hears(self, text):
        """The first request that holds the text, once there is one."""
        return eventually(lambda: next((request for request in self.requests if text in request.text), None))


class Terminal:
    def __init__(self, project, environment, *options):
        self._home, self._environment = Path(environment["HOME"]), environment | OFFLINE
        self._socket = f"{uuid.uuid4().hex[:8]}.tmux"  # Relative to the home, since a socket's path must be short.
        claude = [need("claude"), "--permission-mode", "default", *options, "--allowedTools", "Bash,Write,mcp__sidecar"]
        self._tmux("new-session", "-d", "-x", "200", "-y", "100", "-c", str(project), *claude)
        self.pid = int(self._tmux("display-message", "-p", "#{pane_pid}"))
        self.shows("❯")

    @property
    def conversation(self):
        """The id of the one that is open, once its hook listens."""
        return eventually(lambda: Inbox(self._environment["SIDECAR_DATA_DIR"]).presence(self.pid)).conversation

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-")

    def shows(self, text):
        try:
            eventually(lambda: text in self.screen)
        except AssertionError:
            raise AssertionError(f"The screen never showed {text!r}:\n{self.screen}") from None

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)
        eventually(lambda: text in self.screen.rpartition("❯")[2] or f"❯\u00a0{text}" in self.screen)
        self.press("Enter")

    def press(self, key):
        self._tmux("send-keys", key)

    def close(self):
        with suppress(subprocess.CalledProcessError):
            self._tmux("kill-server")
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            eventually(lambda: process.status() == psutil.STATUS_ZOMBIE)

    def _tmux(self, *arguments):
        command = [need("tmux"), "-u", "-f", "/dev/null", "-S", self._socket, *arguments]
        options = {"cwd": self._home, "env": self._environment, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, **options, capture_output=True, encoding="utf-8", check=True).stdout
