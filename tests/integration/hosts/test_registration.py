import json
import os
import subprocess
import sys
import threading
import time

import pytest
import yaml

from sidecar.core.admin.setup import register, unregister
from sidecar.core.hosts.claude.plugin import hooks_turned_off_in
from sidecar.core.hosts.claude.registration import registrations
from sidecar.core.system import system

NODE_TOOL = {"command": "npx", "args": ["-y", "claude-sidecar@latest", "mcp"]}
DOCS = {"type": "http", "url": "https://example.com/mcp"}


@pytest.fixture
def config(home):
    return home / ".claude.json"


@pytest.fixture
def skill(home):
    return home / ".claude" / "skills" / "sidecar" / "SKILL.md"


@pytest.fixture
def desktop():
    system.desktop_dirs()[0].mkdir(parents=True)
    return system.desktop_dirs()[0] / "claude_desktop_config.json"


def states(places):
    return [place.state for place in places]


def test_the_registered_command_works_with_no_path(sidecar, home, config, desktop):
    sidecar("setup", "--register")
    entry = json.loads(desktop.read_text())["mcpServers"]["sidecar"]
    assert entry == json.loads(config.read_text())["mcpServers"]["sidecar"]
    assert entry["env"] == {"SIDECAR_DATA_DIR": str(home / "data")}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "claude-ai", "version": "1"}}
    environment = sidecar.environment | {"PATH": ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([entry["command"], *entry["args"]], env=environment, cwd=home.anchor, **pipes) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "sidecar"


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"])
def test_all_else_in_the_file_is_kept_and_backed_up(config, saved):
    document = {"userID": "項目", "history": ["half \ud83d"], "at": 1767225600123, "mcpServers": {"docs": DOCS}}
    config.write_bytes(original := saved(json.dumps(document, indent=2)).encode())
    config.chmod(0o600)
    assert states(register()) == states(register()) == ["registered", "not installed", "registered"]
    assert config.with_name(".claude.json.sidecar-backup").read_bytes() == original
    assert sys.platform == "win32" or config.stat().st_mode & 0o777 == 0o600
    assert states(unregister()) == ["unregistered", "not installed", "unregistered"]
    assert json.loads(config.read_bytes()) == document


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"mcpServers": {},\n}', "line 2, column 17"),
        ("[]", "must hold a JSON object"),
        ('{"mcpServers": []}', "mcpServers must be an object"),
        ('{"mcpServers": {"sidecar": {"command": "envoy"}}}', 'another MCP server named "sidecar"'),
    ],
)
def test_a_file_that_cannot_be_changed_is_left_alone_and_the_rest_goes_on(sidecar, config, desktop, text, cause):
    config.write_text(text)
    assert cause in sidecar("setup", "--register", expect=1).stderr
    assert states(registrations())[1:] == ["registered", "registered"]
    unregister()
    assert config.read_text() == text


def test_the_node_tools_entries_and_skill_are_replaced(config, skill):
    servers = {"sidecar": NODE_TOOL | {"env": {"LOG_LEVEL": "info"}}, "second-opinion": NODE_TOOL, "docs": DOCS}
    config.write_text(json.dumps({"mcpServers": servers, "projects": {"/p": {"mcpServers": {"sidecar": NODE_TOOL}}}}))
    skill.parent.mkdir(parents=True)
    skill.write_text("The old skill")
    assert states(registrations()) == ["outdated", "not installed", "outdated"]
    register()
    document = json.loads(config.read_text())
    assert document["mcpServers"].keys() == {"sidecar", "docs"}
    assert document["mcpServers"]["sidecar"]["command"] == sys.executable
    assert document["mcpServers"]["sidecar"]["env"]["LOG_LEVEL"] == "info"
    assert document["projects"] == {"/p": {"mcpServers": {}}}
    assert "sidecar_wait" in skill.read_text()
    assert skill.with_name("SKILL.md.sidecar-backup").read_text() == "The old skill"


def test_claudes_own_config_folder_is_followed(home, config, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    register()
    assert "sidecar" in json.loads((home / "work" / ".claude.json").read_text())["mcpServers"]
    assert (home / "work" / "skills" / "sidecar" / "SKILL.md").exists()
    assert not config.exists()


def test_unregistering_creates_nothing(home, config):
    unregister()
    assert not config.exists()
    assert not (home / ".claude").exists()


def test_a_write_that_claude_is_making_is_waited_for_and_a_stale_lock_is_not(config):
    (lock := config.with_name(".claude.json.lock")).mkdir()
    threading.Timer(0.2, lambda: (config.write_text('{"numStartups": 2}'), lock.rmdir())).start()
    register()
    assert json.loads(config.read_text()).keys() == {"numStartups", "mcpServers"}
    lock.mkdir()
    os.utime(lock, (time.time() - 60,) * 2)
    assert states(unregister())[0] == "unregistered"


def test_the_skill_triggers_on_its_opening_and_is_the_guide(sidecar, skill):
    register()
    _, header, body = skill.read_text(encoding="utf-8").split("---\n", 2)
    opening = yaml.safe_load(header)["description"][:250]
    assert all(word in opening for word in ("sidecar", "fork", "Gemini", "GPT", "second opinion", "review"))
    text, _, aliases = sidecar("guide").stdout.partition("## Model aliases")
    assert text.strip() in body
    assert "[SIDECAR_CONFIG_UPDATE]" in text
    assert "| gemini | openrouter/" in aliases


@pytest.mark.parametrize(
    ("words", "is_ours"),
    [
        (["/opt/old venv/bin/sidecar", "mcp"], True),
        (["C:\\Tools\\sidecar.exe", "mcp"], True),
        (["/old/python", "-P", "-m", "sidecar.frontends.cli.main", "mcp"], True),
        (["node", "/lib/node_modules/claude-sidecar/bin/sidecar.js", "mcp"], True),
        (["envoy-sidecar", "mcp"], False),
        (["kubectl", "exec", "-c", "sidecar", "mcp"], False),
        (["node", "/home/me/sidecar/server.js", "mcp"], False),
    ],
)
def test_only_a_copy_of_sidecar_is_replaced_or_removed(config, words, is_ours):
    config.write_text(text := json.dumps({"mcpServers": {"sidecar": {"command": words[0], "args": words[1:]}}}))
    assert states(register())[0] == ("registered" if is_ours else "failed")
    unregister()
    assert (config.read_text() == text) != is_ours


def test_registering_again_drops_a_folder_that_is_no_longer_set(config, skill, home, monkeypatch):
    monkeypatch.setenv("SIDECAR_CONFIG_DIR", str(home / "old"))
    register()
    monkeypatch.delenv("SIDECAR_CONFIG_DIR")
    register()
    assert "SIDECAR_CONFIG_DIR" not in config.read_text() + (skill.parent / "hooks" / "hooks.json").read_text()


def test_a_bare_skill_is_upgraded_to_the_plugin_and_the_users_files_stay(skill):
    skill.parent.mkdir(parents=True)
    skill.write_text("Release 1.0.0's\n<!-- Written by `sidecar setup`, which replaces it. -->\n")
    (skill.parent / "notes.md").write_text("Mine")
    assert states(registrations())[2] == "outdated"
    assert states(register())[2] == "registered"
    unregister()
    assert [file.name for file in skill.parent.iterdir()] == ["notes.md"]


@pytest.mark.parametrize("setting", [{"disableAllHooks": True}, {"enabledPlugins": {"sidecar@skills-dir": False}}])
def test_a_setting_that_turns_the_hooks_off_is_found(home, project, setting):
    register()
    assert hooks_turned_off_in(project) is None
    (file := home / ".claude" / "settings.json").write_text(json.dumps(setting))
    assert hooks_turned_off_in(project) == file
