import json
import os

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import McpChoice
from sidecar.core.hosts.claude.inherited_servers import find_servers
from sidecar.core.hosts.mcp_servers import named_servers, parse_mcp_options, save_named_servers
from sidecar.core.system import system
from sidecar.core.system.paths import config_file, session_dir
from tests.support.run import forked


def write(file, **document):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document))


def commands(**names):
    return {name: {"command": command} for name, command in names.items()}


def found(project, **fields):
    servers, notices = find_servers(read_config().settings, "00000000", forked(project, **fields))
    return {server.name: server.entry.get("command") for server in servers}, notices


def test_every_scope_is_inherited_from_a_subfolder_and_the_nearest_wins(home, project):
    (project / ".git").mkdir()
    (project / "src").mkdir()
    local = {"mcpServers": commands(c="local"), "hasTrustDialogAccepted": True, "disabledMcpServers": ["off"]}
    write(home / ".claude.json", mcpServers=commands(a="user", b="user", off="user"), projects={str(project): local})
    write(project / ".mcp.json", mcpServers=commands(b="project", c="project", no="project", new="project"))
    write(project / ".claude/settings.local.json", enabledMcpjsonServers=["b", "c"], disabledMcpjsonServers=["no"])
    write(config_file(), mcpServers=commands(d="ours"))
    servers, (notice,) = found(project / "src")
    assert servers == {"a": "user", "b": "project", "c": "local", "d": "ours"}
    assert "new" in notice
    assert "approved" in notice


def test_claudes_records_for_two_spellings_of_a_project_both_count(home, project):
    trusted = {"hasTrustDialogAccepted": True, "disabledMcpServers": ["off"]}
    used = {"hasTrustDialogAccepted": False, "mcpServers": commands(a="1", off="2"), "enabledMcpjsonServers": ["b"]}
    write(home / ".claude.json", projects={str(project): trusted, f"{project.as_posix()}/": used})
    write(project / ".mcp.json", mcpServers=commands(b="3"))
    assert found(project) == ({"a": "1", "b": "3"}, [])


def test_a_project_cannot_approve_its_own_servers(project):
    write(project / ".mcp.json", mcpServers=commands(a="project"))
    write(project / ".claude/settings.json", enableAllProjectMcpServers=True)
    assert found(project)[0] == {}


def test_no_mcp_leaves_only_the_named_servers_and_any_can_be_excluded(home, project):
    write(home / ".claude.json", mcpServers=commands(a="user", b="user"))
    save_named_servers("00000000", parse_mcp_options(["mine=run it"], None))
    assert found(project, mcp=McpChoice(inherit=False))[0] == {"mine": "run"}
    assert found(project, mcp=McpChoice(excluded=("A", "mine")))[0] == {"b": "user"}
    assert os.name == "nt" or (session_dir("00000000") / "mcp.json").stat().st_mode & 0o077 == 0
    assert named_servers("11111111") == {}


def test_cowork_inherits_desktops_servers(home, project):
    write(home / ".claude.json", mcpServers=commands(a="code"))
    write(system.desktop_dirs()[0] / "claude_desktop_config.json", mcpServers=commands(b="desktop"))
    assert found(project, client="cowork")[0] == {"b": "desktop"}


def test_variables_expand_as_in_claude(home, project, monkeypatch):
    monkeypatch.setenv("SET", "yes")
    words = ["${SET}", "${UNSET:-default}", "${UNSET}", "$SET", "{env:SET}"]
    write(home / ".claude.json", mcpServers={"a": {"command": "x", "args": words}})
    (server,), _ = find_servers(read_config().settings, "00000000", forked(project))
    assert server.entry["args"] == ["yes", "default", "${UNSET}", "$SET", "yes"]
    assert not server.trusted


@pytest.mark.parametrize(
    ("line", "is_ours"),
    [
        ("/opt/bin/sidecar mcp", True),
        ("uvx --from git+https://example.com/x claude-sidecar mcp", True),
        ("npx -y claude-sidecar@latest mcp", True),
        ("node /lib/bin/sidecar.js mcp", True),
        ("python -m sidecar.frontends.cli.main mcp", True),
        ("cmd /c C:\\bin\\sidecar.exe mcp", True),
        ("mcp-server-filesystem /code/sidecar", False),
    ],
)
def test_sidecar_is_not_inherited_under_any_name(home, project, line, is_ours):
    command, *arguments = line.split()
    write(home / ".claude.json", mcpServers={"helper": {"command": command, "args": arguments}})
    assert bool(found(project)[0]) != is_ours


def test_a_broken_file_or_entry_is_named_and_the_rest_go_on(home, project):
    write(home / ".claude.json", mcpServers={"bad": {"args": []}, **commands(good="user")})
    (project / ".mcp.json").write_text("{")
    servers, notices = found(project)
    assert servers == {"good": "user"}
    assert ".mcp.json" in notices[0]
    assert "bad" in notices[1]


def test_no_server_starts_while_claudes_rules_cannot_be_read(home, project):
    write(home / ".claude.json", mcpServers=commands(a="user"))
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text("{")
    servers, (notice,) = found(project)
    assert servers == {}
    assert "settings.json" in notice


def test_both_formats_and_the_option_give_the_same_servers(tmp_path):
    claude, opencode = tmp_path / "claude.json", tmp_path / "opencode.jsonc"
    write(claude, mcpServers={"a": {"command": "run", "args": ["x y"]}, "b": {"url": "https://h/mcp?k=v"}})
    opencode.write_bytes(
        b'\xef\xbb\xbf{"mcp": { // Mine\r\n"a": {"type": "local", "command": ["run", "x y"],},\r\n'
        b'/* b */ "b": {"type": "remote", "url": "https://h/mcp?k=v"}}}'
    )
    typed = parse_mcp_options(["a=run 'x y'", "b=https://h/mcp?k=v"], None)
    assert parse_mcp_options([], claude) == parse_mcp_options([], opencode) == typed


@pytest.mark.parametrize("spec", ["name", "=run", "a=", "a=run 'open", "a=ftp://host", "https://h/mcp?k=v"])
def test_a_bad_option_is_refused(spec):
    with pytest.raises(Refused, match="--mcp"):
        parse_mcp_options([spec], None)


@pytest.mark.parametrize(
    ("text", "why"), [("{\n\nx", "line 3"), ("{}", "mcpServers"), ('{"mcp": {"a": {}}}', "server a")]
)
def test_a_bad_file_is_refused(tmp_path, text, why):
    (tmp_path / "f.json").write_text(text)
    with pytest.raises(Refused, match=why):
        parse_mcp_options([], tmp_path / "f.json")
