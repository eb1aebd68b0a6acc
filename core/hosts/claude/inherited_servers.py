"""Which MCP servers a session gets: Claude's from every scope, config.json's, and those named at its start."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sidecar.core.config.json_files import Document, names_in, read_json, table_in
from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.events import Forked
from sidecar.core.domain.wording import Message, Option
from sidecar.core.hosts.claude.config_files import claude_config_file
from sidecar.core.hosts.claude.permissions import claude_settings, is_trusted, project_records
from sidecar.core.hosts.claude.server_rules import forbidding_setting
from sidecar.core.hosts.mcp_servers import Entry, named_servers, normalised
from sidecar.core.system import system
from sidecar.core.system.paths import main_worktree, repository_root, typed_path

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}")
_STARTS_SIDECAR = re.compile(
    r"(?:^|[\s/\\\"'])(?:claude[-_])?sidecar(?:[.@=\[]\S*)?[\"']?\s+mcp(?![^\s\"'])", re.IGNORECASE
)


@dataclass(frozen=True)
class Server:
    name: str
    entry: Entry  # With its variables expanded.
    trusted: bool  # The user named it to Sidecar, so a headless session may use its writing tools.


class Withheld(str):
    """A notice that the model and the fold get too."""


def find_servers(settings: Settings, session_id: str, fork: Forked) -> tuple[list[Server], list[str]]:
    """The servers, and a notice for each thing that had to be skipped."""
    try:
        servers, notices = _find(settings, session_id, fork)
        # No tool may be used while Claude's deny rules cannot be read.
        scopes = claude_settings(Path(fork.project)) if servers else []
    except Refused as error:
        return [], [Message("No MCP server was started. ", error.message)]
    forbidden = {each.name: why for each in servers if (why := forbidding_setting(scopes, each.name, each.entry))}
    notices += (Withheld(f"MCP server {name} was withheld by Claude's {why}.") for name, why in forbidden.items())
    return [server for server in servers if server.name not in forbidden], notices


def _find(settings: Settings, session_id: str, fork: Forked) -> tuple[list[Server], list[str]]:
    notices = list[str]()
    entries, named = Document(), named_servers(session_id)
    if fork.mcp.inherit:
        named = dict(settings.mcp_servers) | named
        claude = _ClaudeConfig(Path(fork.project), notices)
        entries = claude.desktop_servers() if fork.client == "cowork" else claude.code_servers()
        entries = {name: _without_cwd(entry) for name, entry in entries.items()}
        notices += (
            f"MCP server {name} was skipped: it is in .mcp.json, and has not been approved in Claude Code."
            for name in claude.unapproved
            if name not in (*entries, *named, *fork.mcp.excluded)
        )
    excluded = {"sidecar", *(name.lower() for name in fork.mcp.excluded)}
    unknown = excluded - {"sidecar", *map(str.lower, entries | named)}
    notices += (
        Message(Option("exclude_mcp", name), " names no server that would be started.") for name in sorted(unknown)
    )
    servers = []
    for name, raw in (entries | named).items():
        if name.lower() in excluded:
            continue
        try:
            entry = _expanded(normalised(raw), {**os.environ, "CLAUDE_PROJECT_DIR": fork.servers_folder})
            if "cwd" in entry:
                entry["cwd"] = _folder(entry["cwd"], fork)
        except ValueError as error:
            notices.append(f"MCP server {name} was skipped: {error}.")
            continue
        command = " ".join([entry.get("command", ""), *entry.get("args", ())])
        if not (entry.get("disabled") or _STARTS_SIDECAR.search(command)):
            servers.append(Server(name, entry, name in named or name in settings.trusted_mcp_servers))
    return servers, notices


def _without_cwd(entry: Any) -> Any:
    """Claude Code ignores the field, so an entry that works there may hold anything in it."""
    return {key: value for key, value in entry.items() if key != "cwd"} if isinstance(entry, dict) else entry


def _folder(cwd: str, fork: Forked) -> str:
    folder = Path(fork.servers_folder, given := typed_path(cwd))
    if not (folder.is_dir() or Path(fork.project, given).is_dir()):  # A copy may not have been made yet.
        raise ValueError(f'its "cwd", {folder}, is not a folder')
    return str(folder)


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

    def desktop_servers(self) -> Document:
        files = (folder / "claude_desktop_config.json" for folder in system.desktop_dirs())
        return next((table_in(self._read(file), "mcpServers") for file in files if file.exists()), {})

    def code_servers(self) -> Document:
        """Local scope wins over the project's, and that over the user's."""
        state = self._read(claude_config_file())
        root = repository_root(self._project) or self._project
        root = main_worktree(root) or root
        local = project_records(state, root)
        servers = table_in(state, "mcpServers") | dict(self._approved(state, local))
        for record in local:
            servers |= table_in(record, "mcpServers")
        disabled = {name for record in local for name in names_in(record, "disabledMcpServers")}
        return {name: entry for name, entry in servers.items() if name not in disabled}

    def _approved(self, state: Document, local: list[Document]) -> Iterator[tuple[str, Any]]:
        """The project's own servers. Its files can enable them only once the user has trusted the folder."""
        places = (self._project, *self._project.parents)
        servers: Document = {}
        for place in reversed(places):
            servers |= table_in(self._read(place / ".mcp.json"), "mcpServers")
        if not servers:
            return
        choices = [*local, *(scope.settings for scope in claude_settings(self._project))]
        trusted = bool(state) and is_trusted(self._project)
        enable_all = [each["enableAllProjectMcpServers"] for each in choices if "enableAllProjectMcpServers" in each]
        for name, entry in servers.items():
            if any(name in names_in(each, "disabledMcpjsonServers") for each in choices):
                continue
            listed = any(name in names_in(each, "enabledMcpjsonServers") for each in choices)
            if trusted and (listed or enable_all[-1:] == [True]):
                yield name, entry
            else:
                self.unapproved.append(name)

    def _read(self, file: Path) -> Document:
        try:
            return read_json(file)
        except Refused as error:
            self._notices.append(f"Some MCP servers may be missing. {error}")
            return {}
