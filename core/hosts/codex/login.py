"""Whether Codex is there and logged in. The program is asked, and its files are never opened."""

import json
import re
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from typing import Literal

from sidecar.core.config.engine_programs import CODEX, KNOWN, known_command
from sidecar.core.config.json_files import Document, table_in
from sidecar.core.domain.errors import Refused
from sidecar.core.version import VERSION

# An older one would ignore, without a word, the settings that switch its own tools off.
OLDEST = (0, 177)
ANSWER_SECONDS = 20
CLIENT = {"name": "sidecar", "title": "Sidecar", "version": VERSION}
# Unlike `account/read`, this needs no network, and tells nothing about the person.
LOGIN_QUESTION = ("getAuthStatus", {"includeToken": False, "refreshToken": False})
UPDATE = f"Update it with `npm install -g {KNOWN[CODEX].package}@latest`, or in the way that you installed it."


@dataclass(frozen=True)
class CodexLogin:
    state: Literal["ready", "logged out", "too old", "not installed", "failed"]
    detail: str  # A sentence on whose account it uses, or else the cause and the fix.
    version: str | None = None
    on_plan: bool = False  # A subscription pays, so its use has no price.

    @property
    def ready(self) -> bool:
        return self.state == "ready"


def codex_login() -> CodexLogin:
    """Blocks for about half a second, while the program starts and answers."""
    try:
        command = known_command(CODEX)
    except Refused as error:
        return CodexLogin("not installed", str(error))
    try:
        return login_from(*_ask(command))
    except OSError as error:
        return CodexLogin("failed", f"{command[0]} could not be asked about its login: {error}. {UPDATE}")


def login_from(hello: Document, answer: Document) -> CodexLogin:
    """From the app server's answers to `initialize` and `LOGIN_QUESTION`."""
    found = re.search(r"/((\d+)\.(\d+)\S*)", str(hello.get("userAgent")))
    version = found[1] if found else None
    if not found or (int(found[2]), int(found[3])) < OLDEST:
        needed = ".".join(map(str, OLDEST))
        return CodexLogin("too old", f"Codex {version} is too old: Sidecar needs {needed} or later. {UPDATE}", version)
    method = answer.get("authMethod") if answer.get("requiresOpenaiAuth") else None
    if str(method).startswith(("chatgpt", "personalAccessToken")):
        return CodexLogin(
            "ready", "Codex is logged in with ChatGPT, so its use counts against that plan.", version, True
        )
    if method:
        return CodexLogin("ready", "Codex is logged in with a key, so its use is billed.", version)
    if answer.get("requiresOpenaiAuth") is False:
        return CodexLogin("ready", "Codex uses a provider from its own settings.", version)
    return CodexLogin("logged out", "Codex is not logged in. Run `codex login`.", version)


def _ask(command: list[str]) -> tuple[Document, Document]:
    pipe, away = subprocess.PIPE, tempfile.gettempdir()  # Away from any project's settings.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=away) as process:
        give_up = threading.Timer(ANSWER_SECONDS, process.terminate)
        give_up.start()
        try:
            return _request(process, "initialize", {"clientInfo": CLIENT}), _request(process, *LOGIN_QUESTION)
        finally:
            give_up.cancel()
            process.terminate()


def _request(process: subprocess.Popen[bytes], method: str, params: Document) -> Document:
    assert process.stdin
    assert process.stdout
    process.stdin.write(json.dumps({"id": method, "method": method, "params": params}).encode() + b"\n")
    process.stdin.flush()
    for line in process.stdout:
        if line.startswith(b"{") and (message := json.loads(line)).get("id") == method:
            return table_in(message, "result")
    raise OSError("it gave no answer, as happens when it is too old or its config.toml has a fault")
