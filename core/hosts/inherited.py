"""Which MCP servers a session gets: Claude's from every scope, config.json's, and those named at its start."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sidecar.core.config.settings import load_settings
from sidecar.core.errors import Refused
from sidecar.core.events import Forked
from sidecar.core.hosts.mcp_servers import Entry, named_servers, normalised, read_config
from sidecar.core.paths import claude_dir, repository_root
from sidecar.core.system import desktop_dirs

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}")
_STARTS_SIDECAR = re.compile(
    r"(?:^|[\s/\\\"'])(?:claude[-_])?sidecar(?:[.@=\[]\S*)?[\"']?\s+mcp(?![^\s\"'])", re.IGNORECASE
)


@dataclass(frozen=True)
class Server:
    name: str
    entry: Entry  # With its variables expanded.
    trusted: bool  # The user named it to Sidecar, so a headless session may use its writing tools.


def find_servers(session_id: str, fork: Forked) -> tuple[list[Server], list[str]]:
    """The servers, and a notice for each thing that had to be skipped."""
    settings, notices = load_settings(), list[str]()
    entries, named = {}, named_servers(session_id)
    if fork.mcp.inherit:
        named = dict(settings.mcp_servers) | named
        claude = _ClaudeConfig(Path(fork.project), notices)
        entries = claude.desktop_servers() if fork.client == "cowork" else claude.code_servers()
        notices += (
            f"MCP server {name} was skipped: it is in .mcp.json, and has not been approved in Claude Code."
            for name in claude.unapproved
            if name not in (*entries, *named, *fork.mcp.excluded)
        )
    excluded = {"sidecar", *(name.lower() for name in fork.mcp.excluded)}
    servers = []
    for name, raw in (entries | named).items():
        if name.lower() in excluded:
            continue
        try:
            entry = _expanded(normalised(raw), {**os.environ, "CLAUDE_PROJECT_DIR": fork.workdir})
        except ValueError as error:
            notices.append(f"MCP server {name} was skipped: {error}.")
            continue
        command = " ".join([entry.get("command", ""), *entry.get("args", ())])
        if not (entry.get("disabled") or _STARTS_SIDECAR.search(command)):
            servers.append(Server(name, entry, name in named or name in settings.trusted_mcp_servers))
    return servers, notices


def _expanded(value: Any, variables: dict[str, str]) -> Any:
    """As in Claude Code, a `${NAME}` that is unset and has no default stays as it is written."""

    def replacement(match: re.Match[str]) -> str:
        if match[3]:
            return variables.get(match[3], "")
        return variables.get(match[1], match[0]) if match[2] is None else variables.get(match[1]) or match[2]

    if isinstance(value, dict):
        return {key: _expanded(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, variables) for item in value]
    return _VARIABLE.sub(replacement, value) if isinstance(value, str) else value


class _ClaudeConfig:
    def __init__(self, project: Path, notices: list[str]) -> None:
        self._project, self._notices = project, notices
        self.unapproved: list[str] = []

    def desktop_servers(self) -> dict[str, Any]:
        files = (folder / "claude_desktop_config.json" for folder in desktop_dirs())
        return next((_object(self._read(file), "mcpServers") for file in files if file.exists()), {})

    def code_servers(self) -> dict[str, Any]:
        """Local scope wins over the project's, and that over the user's."""
        state = self._read((claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json")
        projects = _object(state, "projects")
        root = repository_root(self._project) or self._project
        local = _object(projects, root.as_posix()) or _object(projects, str(root))
        shared = dict(self._project_servers(projects, local, root))
        servers = _object(state, "mcpServers") | shared | _object(local, "mcpServers")
        return {name: entry for name, entry in servers.items() if not _lists(local, "disabledMcpServers", name)}

    def _project_servers(
        self, projects: dict[str, Any], local: dict[str, Any], root: Path
    ) -> Iterator[tuple[str, Any]]:
        places = (self._project, *self._project.parents)
        servers: dict[str, Any] = {}
        for place in reversed(places):
            servers |= _object(self._read(place / ".mcp.json"), "mcpServers")
        if not servers:
            return
        files = [claude_dir() / "settings.json"]
        for place in dict.fromkeys((root, self._project)):
            files += (place / ".claude" / "settings.json", place / ".claude" / "settings.local.json")
        choices = [local, *map(self._read, files)]
        trusted = any(_object(projects, place.as_posix()).get("hasTrustDialogAccepted") is True for place in places)
        enable_all = [
            choice["enableAllProjectMcpServers"] for choice in choices if "enableAllProjectMcpServers" in choice
        ]
        for name, entry in servers.items():
            if any(_lists(choice, "disabledMcpjsonServers", name) for choice in choices):
                continue
            enabled = enable_all[-1:] == [True] or any(_lists(c, "enabledMcpjsonServers", name) for c in choices)
            if trusted and enabled:
                yield name, entry
            else:
                self.unapproved.append(name)

    def _read(self, file: Path) -> dict[str, Any]:
        try:
            return read_config(file)
        except Refused as error:
            self._notices.append(f"Some MCP servers may be missing. {error}")
            return {}


def _object(document: dict[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def _lists(document: dict[str, Any], key: str, name: str) -> bool:
    return isinstance(document.get(key), list) and name in document[key]
