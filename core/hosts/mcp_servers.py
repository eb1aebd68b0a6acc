"""MCP server entries: reading them in Claude's or OpenCode's format, and keeping those named for a session."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sidecar.core.config.json_files import read_json
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option
from sidecar.core.system import system
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import exists, make_private, session_dir

Entry = dict[str, Any]  # In Claude's format, with its variables not yet expanded.


def parse_mcp_options(specs: Sequence[str], config_file: Path | None) -> dict[str, Entry]:
    """The servers of `--mcp-config`, then those of `--mcp`."""
    servers = _from_file(config_file) if config_file else {}
    for spec in specs:
        name, _, target = (part.strip() for part in spec.partition("="))
        if not target or not re.fullmatch(r"[\w .@-]+", name):
            raise Refused(
                Option("mcp"),
                " must be in format NAME=URL or NAME=COMMAND, as in ",
                Option("mcp", "docs=https://example.com/mcp"),
            )
        try:
            is_address = re.match(r"\w+://", target)
            servers[name] = normalised({"url": target} if is_address else {"command": system.words_of(target)})
        except ValueError as error:
            raise Refused(Option("mcp"), f" {name} cannot be used: {error}.") from error
    return servers


def save_named_servers(session_id: str, servers: Mapping[str, Entry]) -> None:
    """Entries can hold secrets, so they stay out of the log."""
    if servers:
        make_private(session_dir(session_id))
        write_atomically(_saved_file(session_id), json.dumps(servers).encode(), 0o600)


def named_servers(session_id: str) -> dict[str, Entry]:
    file = _saved_file(session_id)
    return json.loads(file.read_bytes()) if exists(file) else {}


def normalised(entry: Any) -> Entry:
    """One shape for both formats. Raises ValueError, saying what is wrong."""
    if not isinstance(entry, dict):
        raise ValueError("its entry must be an object, in { }")
    if str(entry.get("enabled")).lower() == "false" or str(entry.get("disabled")).lower() == "true":
        return {"disabled": True}
    if url := entry.get("url"):
        if not (isinstance(url, str) and re.match(r"(?i)https?://|\$\{|\{env:", url)):
            raise ValueError("its address must begin with http:// or https://")
        is_sse = entry.get("type") == "sse" or (entry.get("type") != "http" and url.rstrip("/").endswith("/sse"))
        return {"type": "sse" if is_sse else "http", "url": url, "headers": _table(entry, "headers")}
    command, arguments = entry.get("command"), entry.get("args") or []
    words = command if isinstance(command, list) else [command]
    if not (words and words[0] and isinstance(words[0], str) and isinstance(arguments, list)):
        raise ValueError('it needs a "url", or a "command" with any "args" as a list')
    if not isinstance(folder := entry.get("cwd") or "", str):
        raise ValueError('its "cwd" must be the path of a folder')
    return {
        "type": "stdio",
        "command": words[0].strip(),
        "args": [str(word) for word in (*words[1:], *arguments)],
        "env": _table(entry, "env") | _table(entry, "environment"),
        **({"cwd": folder} if folder else {}),
    }


def _from_file(file: Path) -> dict[str, Entry]:
    if not exists(file):
        raise Refused(Option("mcp_config"), f" file does not exist: {file}")
    document = read_json(file, with_comments=True)
    entries = document.get("mcpServers", document.get("mcp"))
    if not isinstance(entries, dict):
        raise Refused(f'{file} has no "mcpServers" (Claude\'s format) or "mcp" (OpenCode\'s) object. Add one.')
    servers = {}
    for name, entry in entries.items():
        try:
            servers[name] = normalised(entry)
        except ValueError as error:
            raise Refused(f"In {file}, the server {name} cannot be used: {error}.") from error
    return servers


def _table(entry: Entry, key: str) -> dict[str, str]:
    table = entry.get(key) or {}
    if not isinstance(table, dict):
        raise ValueError(f'its "{key}" must be an object, in {{ }}')
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in table.items()}


def _saved_file(session_id: str) -> Path:
    return session_dir(session_id) / "mcp.json"
