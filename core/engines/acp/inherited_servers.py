"""Handing the session's MCP servers on to an engine that uses its own tools."""

import sys

from acp.schema import EnvVariable, HttpHeader, HttpMcpServer, McpServerStdio, SseMcpServer

from sidecar.core.agents.permissions import offers
from sidecar.core.config.json_files import Document
from sidecar.core.config.user_config import Config
from sidecar.core.hosts.claude.inherited_servers import find_servers
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.mcp_client.notices import UnmatchedRules, skipped_line
from sidecar.core.tools.mcp_client.secrets import withheld_variables

McpServer = HttpMcpServer | SseMcpServer | McpServerStdio

_IN_FOLDER = (
    "import os, shutil, subprocess, sys; _, folder, program, *words = sys.argv; os.chdir(folder);"
    " sys.exit(subprocess.call([shutil.which(program) or program, *words]))"
)


async def servers_to_hand_on(config: Config, journal: Journal, route: Route, transports: Document) -> list[McpServer]:
    """The protocol does not say which of a server's tools only read, so all count as writing."""
    servers, notices = find_servers(config.settings, journal.id, journal.fork)
    given: list[McpServer] = []
    blanks = dict.fromkeys([*withheld_variables(config), *filter(None, [route.key_name])], "")
    for server in servers:
        entry, kind = server.entry, server.entry["type"]
        if not offers(journal.run.agent, "mcp_write") or (journal.run.mode == "headless" and not server.trusted):
            notices.append(f"MCP server {server.name} was skipped: this engine cannot keep it to reading.")
        elif kind == "stdio":
            command, *arguments = _command_line(entry)
            variables = [EnvVariable(name=name, value=value) for name, value in (blanks | entry["env"]).items()]
            given.append(McpServerStdio(name=server.name, command=command, args=arguments, env=variables))
        elif transports.get(kind):
            headers = [HttpHeader(name=name, value=value) for name, value in entry["headers"].items()]
            remote = HttpMcpServer if kind == "http" else SseMcpServer
            given.append(remote(name=server.name, url=entry["url"], headers=headers))
        else:
            notices.append(f"MCP server {server.name} was skipped: this engine takes no {kind} servers.")
    for notice in notices:
        await journal.notice(notice)
    if skipped := {server.name for server in servers} - {each.name for each in given}:
        await journal.notice(skipped_line(skipped, journal.id), in_fold=True)
    await UnmatchedRules(journal, (server.name for server in servers)).report()
    return given


def _command_line(entry: Document) -> list[str]:
    """The protocol cannot give a server a working folder, so a small launcher goes there first."""
    launcher = [sys.executable, "-I", "-c", _IN_FOLDER, entry["cwd"]] if "cwd" in entry else []
    return [*launcher, entry["command"], *entry["args"]]
