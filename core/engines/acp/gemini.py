"""Gemini CLI as an engine. Our settings for it are those of the empty folder that it runs in."""

import json
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from acp.schema import HttpMcpServer

from sidecar.core.config.json_files import Document, read_json
from sidecar.core.domain.wording import Command, Message
from sidecar.core.engines.acp.inherited_servers import McpServer
from sidecar.core.engines.acp.known_agent import KnownAgentSession
from sidecar.core.engines.acp.session import with_our_key
from sidecar.core.engines.acp.tool_server import LONGEST_CALL_MS
from sidecar.core.engines.outside.session import SERVER
from sidecar.core.models.routes import Route
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import make_private

_WITH_OUR_TOOLS = {
    "context": {"includeDirectoryTree": False, "fileName": "no-such-file", "memoryBoundaryMarkers": []},
    "skills": {"enabled": False},
    "hooksConfig": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "general": {"enableAutoUpdate": False, "plan": {"enabled": False}},
    "model": {"disableLoopDetection": True, "skipNextSpeakerCheck": True},  # Sidecar watches for loops itself.
}
_SETTINGS = ".gemini/settings.json"
_ONLY_OUR_SERVER = ("--allowed-mcp-server-names", SERVER, "--extensions", "none", "--approval-mode", "default")


class GeminiSession(KnownAgentSession):
    def _command(self) -> list[str]:
        return [*super()._command(), *(_ONLY_OUR_SERVER if self.toolbox else ())]

    @asynccontextmanager
    async def _environment(self) -> AsyncIterator[dict[str, str]]:
        environment = with_our_key(self.route)
        if self.route.key:
            environment["GEMINI_API_KEY"] = self.route.key
            # It fills an unset variable from `~/.gemini/.env` or `~/.env`, whose address is not for our key.
            environment.setdefault("GOOGLE_GEMINI_BASE_URL", "")
        if not self.toolbox:
            yield environment
            return
        ours = {"GEMINI_SYSTEM_MD": str(self._instructions_file()), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        ours["GEMINI_CLI_HOME"] = str(_with_only_login_and_settings(self.stand_in_home()))
        allowed = [f"mcp_{SERVER}_{tool.name}" for tool in self.toolbox.offered]
        settings = _WITH_OUR_TOOLS | {
            "mcpServers": {SERVER: _entry(await self._serve_tools())},
            "tools": {"core": allowed, "useRipgrep": False},  # It denies whatever is not on this list.
        }
        file = make_private(self.folder / ".gemini") / "settings.json"
        write_atomically(file, json.dumps(settings).encode(), 0o600)
        try:
            yield environment | ours | {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_SANDBOX": "false"}
        finally:
            file.unlink()

    async def _servers(self) -> list[McpServer]:
        """Ours is in its settings, since one that comes over ACP cuts a call off after ten minutes."""
        return [] if self.toolbox else await super()._servers()

    async def _choose_model(self, route: Route) -> bool:
        """It takes any name, but where it has no access to previews it lets an older model answer for one."""
        has_previews = any("pro-preview" in model for model in self._listed())
        return (has_previews or "preview" not in route.model_id) and await super()._choose_model(route)

    def _cannot_use(self, route: Route) -> str:
        return f"Gemini CLI cannot use {route.model_id} with its present login. It lists {', '.join(self._listed())}."

    def _listed(self) -> list[str]:
        return [str(model.get("modelId")) for model in self._models.get("availableModels", ())]

    def _how_to_log_in(self) -> str:
        return Message("Run ", Command("setup"), " to save a Google key, or run `gemini` once to log in.")


def _with_only_login_and_settings(stand_in: Path) -> Path:
    """No setting keeps Gemini CLI from sending the GEMINI.md in its home."""
    theirs = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute()
    settings = read_json(theirs / _SETTINGS, with_comments=True)
    settings.pop("context", None)  # It may name more folders whose GEMINI.md is sent.
    make_private(stand_in / ".gemini")
    write_atomically(stand_in / _SETTINGS, json.dumps(settings).encode(), 0o600)
    for file in (theirs / ".env", *theirs.glob(".gemini/*")):
        link = stand_in / file.relative_to(theirs)
        if file.is_file() and file.suffix.lower() != ".md" and not link.exists():
            try:
                link.symlink_to(file)
            except OSError:  # Windows allows links only in Developer Mode.
                shutil.copy(file, link)
    return stand_in


def _entry(server: HttpMcpServer) -> Document:
    headers = {header.name: header.value for header in server.headers}
    return {"httpUrl": server.url, "headers": headers, "trust": True, "timeout": LONGEST_CALL_MS}
