"""Sidecar's entries in Claude: the MCP server in Claude Code and Desktop, and the plug-in."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from sidecar.core.config.json_files import read_json
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.claude.config_files import claude_config_file, editing
from sidecar.core.hosts.claude.plugin import Plugin
from sidecar.core.hosts.installation import program
from sidecar.core.system import system
from sidecar.core.system.paths import typed_path

type State = Literal["registered", "outdated", "unregistered", "not installed", "failed"]

SERVER_NAME = "sidecar"
# Desktop starts the server without the user's shell, and it must use the same files as the command line.
_FOLDER_VARIABLES = ("SIDECAR_CONFIG_DIR", "SIDECAR_ENV_DIR", "SIDECAR_DATA_DIR", "CLAUDE_CONFIG_DIR", "XDG_DATA_HOME")
# Command lines, a word to a line.
_NODE_TOOL = r"\bnpx(\.cmd)?\n(-.+\n)*claude-sidecar(@.+)?\n(sidecar\n)?mcp$"
_WAYS_TO_RUN_SIDECAR = (
    r"\n-m\nsidecar\.frontends\.cli\.main\nmcp$",
    r"^(cmd\n/c\n)?(.*/)?(claude-)?sidecar(\.exe|\.cmd)?\nmcp$",
    r"\bclaude-sidecar\b(.*/sidecar\.js|.*\nsidecar)\nmcp$",
    _NODE_TOOL,
)


@dataclass(frozen=True)
class Registration:
    name: str
    file: str
    state: State
    error: str | None = None


class RegistrationTarget(Protocol):
    name: str
    file: Path

    def state(self) -> State: ...

    def add(self) -> None: ...

    def remove(self) -> None: ...


def registrations(change: Callable[[RegistrationTarget], None] = lambda _: None) -> list[Registration]:
    """The state of each place, after any change. One that fails does not hold up the others."""
    folder = next(filter(Path.is_dir, system.desktop_dirs()), None)
    desktop = _Client("Claude Desktop", (folder or system.desktop_dirs()[0]) / "claude_desktop_config.json")
    found = []
    for place in (_Client("Claude Code", claude_config_file()), desktop, Plugin(_folder_variables())):
        state: State = "not installed"
        problem = None
        try:
            if folder or place is not desktop:
                change(place)
                state = place.state()
        except Refused as error:
            state, problem = "failed", str(error)
        except OSError as error:
            state, problem = "failed", f"Cannot use {place.file}: {error.strerror}."
        found.append(Registration(place.name, str(place.file), state, problem))
    return found


@dataclass
class _Client:
    name: str
    file: Path

    def state(self) -> State:
        document = read_json(self.file)
        entry = self._servers(document).get(SERVER_NAME)
        if _node_entries(document):
            return "outdated"
        if entry is None or not _is_sidecar(entry):
            return "unregistered"
        return "registered" if _words(entry) == [*program(), "mcp"] else "outdated"

    def add(self) -> None:
        with editing(self.file) as document:
            servers = self._servers(document)
            old = servers.get(SERVER_NAME) or {}
            if old and not _is_sidecar(old):
                raise Refused(f'{self.file} has another MCP server named "{SERVER_NAME}". Rename that one.')
            for scope, name in _node_entries(document):
                del scope[name]
            command, *arguments = program()
            before = old["env"] if isinstance(old.get("env"), dict) else {}
            variables = {name: before[name] for name in before if name not in _FOLDER_VARIABLES} | _folder_variables()
            servers[SERVER_NAME] = old | {"command": command, "args": [*arguments, "mcp"], "env": variables}
            document["mcpServers"] = servers

    def remove(self) -> None:
        if self.file.exists():
            with editing(self.file) as document:
                for scope, name in _node_entries(document):
                    del scope[name]
                if _is_sidecar((servers := self._servers(document)).get(SERVER_NAME)):
                    del servers[SERVER_NAME]

    def _servers(self, document: dict[str, Any]) -> dict[str, Any]:
        servers = document.get("mcpServers")
        if servers is not None and not isinstance(servers, dict):
            raise Refused(f"In {self.file}, mcpServers must be an object, in {{ }}. Correct it.")
        return {} if servers is None else servers


def _folder_variables() -> dict[str, str]:
    return {name: str(typed_path(os.environ[name]).absolute()) for name in _FOLDER_VARIABLES if os.getenv(name)}


def _words(entry: object) -> list[str]:
    match entry:
        case {"command": str(command), "args": list(arguments)}:
            return [command, *map(str, arguments)]
    return []


def _is_sidecar(entry: object) -> bool:
    """Any copy of ours, or the Node tool. Another program's arguments may well hold both `sidecar` and `mcp`."""
    return any(re.search(pattern, _command_line(entry)) for pattern in _WAYS_TO_RUN_SIDECAR)


def _command_line(entry: object) -> str:
    """A word to a line, since a path may hold spaces."""
    return "\n".join(_words(entry)).replace("\\", "/")


def _node_entries(document: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Where `npx` starts the Node tool, under any name. An entry in a project's scope would hide ours there."""
    projects = document.get("projects")
    holders = [document, *(projects.values() if isinstance(projects, dict) else ())]
    scopes = [holder.get("mcpServers") for holder in holders if isinstance(holder, dict)]
    return [
        (scope, name)
        for scope in scopes
        if isinstance(scope, dict)
        for name, entry in scope.items()
        if re.search(_NODE_TOOL, _command_line(entry))
    ]
