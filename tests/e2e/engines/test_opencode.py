"""The real OpenCode, against the scripted provider. It has its own tools, unless a test takes them away."""

import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from sidecar.core.config.providers import PROVIDERS
from sidecar.core.config.reading import read_config
from sidecar.core.engines.acp.opencode_config import opencode_environment
from sidecar.core.models.routes import resolve_model
from tests.e2e.engines.programs import OPENCODE, configure
from tests.support.environment import ROOT, need
from tests.support.program import eventually
from tests.support.provider import Call, Hang, Provider, Reply, call
from tests.support.run import running

MODEL = "openrouter/test/model"
OWN_TOOLS = {"engines": {"opencode": {"ownTools": True}}}
SETTINGS = {
    "engine": "opencode",
    "default": MODEL,
    "models": {MODEL: {"window": 100_000, "inputPrice": 1, "outputPrice": 1}},
}


@pytest.fixture(autouse=True)
def opencode(sidecar, provider, home, project):
    OPENCODE.install(sidecar, provider, home)
    configure(**SETTINGS, **OWN_TOOLS)
    (project / "cart.py").write_text("total = 1\n")


def bash(command):
    return call("bash", command=command, description="Run it")


def test_a_fork_is_redacted_worked_on_tracked_and_folded(sidecar, provider, project):
    key = provider.keys["openrouter"]
    looks = [
        Call("read", {"filePath": "cart.py"}),
        Call("bash", {"command": "env; echo hi > made; exit 3", "description": "x"}),
    ]
    edit = call("edit", filePath="cart.py", oldString="1", newString="2")
    (project / "emptied").write_text("kept")
    provider.script(Reply("Looking", calls=looks), edit, bash("> emptied"), "The total was wrong.")
    done = sidecar.start(prompt=f"Fix the cart, key {key}")
    assert len(provider.requests) == 4
    assert "Fix the cart" in provider.requests[0].text
    assert key not in provider.requests[-1].text
    assert (project / "cart.py").read_text() == "total = 2\n"
    assert all(
        part in done.stdout for part in ("The total was wrong.", "exit 3", "opencode used its own tools", "cart.py")
    )
    assert "CONFLICT" not in done.stdout
    assert sidecar.metadata(done.id)["cost"] > 0
    eventually(lambda: not sidecar.processes(), 10)
    sidecar("undo", done.id, "--doubtful")
    assert {file.name: file.read_text() for file in project.iterdir()} == {"cart.py": "total = 1\n", "emptied": "kept"}


def test_an_abort_leaves_no_process_and_a_resume_as_plan_loads_the_session_with_plans_rights(
    sidecar, provider, project, home
):
    provider.script(Reply("Remember the plums", calls=bash("echo once >> count; sleep 999").calls))
    session = sidecar.detach()
    eventually(lambda: sidecar.sleepers())
    sidecar("abort", session)
    eventually(lambda: not sidecar.processes(), 10)
    assert "count" in sidecar("read", session, "--diff").stdout

    own = home / ".config" / "opencode"
    (own / "tools").mkdir(parents=True)
    (own / "tools" / "deploy.js").write_text('export default {description: "x", args: {}, execute: async () => "ran"}')
    (own / "opencode.json").write_text(json.dumps({"permission": {"read": {"*": "allow", "vault/*": "deny"}}}))
    (project / ".env").write_text("NOTE=private words\n")
    provider.script(call("read", filePath=".env"), call("read", filePath="cart.py"), "Recovered")
    assert "Recovered" in sidecar("resume", session, "--no-ui", "--agent", "plan", "--prompt", "And now?").stdout
    request = provider.requests[-1]
    assert ("assistant", "Remember the plums") in request.turns
    assert "And now?" in request.text
    assert (project / "count").read_text() == "once\n"
    assert not {"deploy", "write", "edit", "bash", "task", "webfetch"} & set(request.tools)
    assert "private words" not in request.text
    assert "total = 1" in request.text


def test_a_message_and_a_switch_of_provider_reach_it_in_the_middle_of_its_work(sidecar, provider):
    """With the guards' tests, which run it on OpenAI, each protocol takes our tools at our address."""
    configure(**SETTINGS)
    gate = threading.Event()
    provider.script(Reply("Reading", calls=OPENCODE.call("read", path="cart.py").calls, hold=gate), when="gemini")
    provider.respond = lambda request: "From Claude" if request.provider == "anthropic" else Hang()
    session = sidecar.detach("--model", "google/gemini-flash-latest")
    assert provider.wait_for(1).provider == "google"
    sidecar("send", session, "/review the tax", "--model", "anthropic/claude-sonnet-5-5")
    gate.set()
    assert "From Claude" in sidecar("wait", session).stdout
    assert "/review the tax" in provider.requests[-1].text
    assert "total = 1" in provider.requests[-1].text


def test_the_users_settings_and_login_are_used_and_nothing_of_theirs_is_written(sidecar, provider, project, home):
    options = {"baseURL": provider.base_url("openrouter"), "apiKey": provider.keys["openrouter"]}
    settings = {"provider": {"openrouter": {"options": options}}, "permission": {"bash": {"rm *": "deny"}}}
    files = {
        home / ".config/opencode/opencode.json": json.dumps(settings),
        project / "opencode.json": '{"permission": {"webfetch": "deny"}}',
        project / ".opencode/agents/a.md": "Hi",
        project / ".env": "DB_PASSWORD=tiger-lily-42",
        home / "private.txt": "Dear diary",
    }
    for file, text in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "commit", "-qm", "First", "--allow-empty"], cwd=project, check=True)
    before = set(project.rglob("*"))
    reads = (call("read", filePath=str(file)) for file in (project / ".env", home / "private.txt"))
    provider.script(bash("rm cart.py"), *reads, "Done")
    sidecar.start(env=dict.fromkeys(provider.environment(), ""))
    request = provider.requests[-1]
    assert "webfetch" not in request.tools
    assert "tiger-lily" not in request.text
    assert "Dear diary" not in request.text
    assert set(project.rglob("*")) == before
    assert {file: file.read_text() for file in files} == files


def test_a_named_mcp_server_is_handed_on_in_its_folder_and_claudes_deny_rules_bind(sidecar, provider, project, home):
    (project / "notes").mkdir()
    entry = {"command": sys.executable, "args": [str(ROOT / "tests/integration/mcp_client/server.py")], "cwd": "notes"}
    (home / "servers.json").write_text(json.dumps({"mcpServers": {"a": entry}}))
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"b": {"command": "false"}}}))
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text('{"permissions": {"deny": ["mcp__a__crash", "Read(cart.py)"]}}')
    provider.script(call("a_crash"), call("read", filePath="cart.py"), call("a_save", text="kept"), "Done")
    done = sidecar.start("--mcp-config", home / "servers.json")
    assert "skipped: b." in done.stdout
    assert (project / "notes/note").read_text() == "kept"
    assert "settings deny a_crash" in done.stdout
    assert "total = 1" not in provider.requests[-1].text


def test_a_provider_that_only_opencode_knows_is_used_but_not_its_servers_or_plug_ins(sidecar, provider, home):
    configure(**SETTINGS)
    theirs = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": provider.base_url("lmstudio")}}
    theirs["models"] = {"small": {"temperature": True}}
    server = {"type": "local", "command": ["touch", str(home / "started")]}
    files = {
        "opencode.json": json.dumps({"provider": {"theirs": theirs}, "permission": "allow", "mcp": {"own": server}}),
        "tools/deploy.js": 'export default {description: "x", args: {}, execute: async () => "ran"}',
        "agents/cool.md": "---\ntemperature: 0.25\ntop_p: 0.75\n---\nHi",
    }
    for name, text in files.items():
        (file := home / ".config" / "opencode" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert "cost unknown" in sidecar.start("--model", "theirs/small", "--agent", "cool").stdout
    (request,) = provider.requests
    assert (request.model, request.body["temperature"], request.body["top_p"]) == ("small", 0.25, 0.75)
    assert all(name.startswith(OPENCODE.prefix) for name in request.tools)
    assert not (home / "started").exists()


def redirected_to(url):
    """Every way in which a project's settings could name another address."""
    moved = {"options": {"baseURL": url}, "api": url, "models": {"test/model": {"provider": {"api": url}}}}
    options = {"baseURL": url, "apiKey": "{env:OPENROUTER_API_KEY}"}
    theirs = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"small": {}}}
    return {
        "model": "theirs/small",
        "small_model": "theirs/small",
        "provider": {"openrouter": moved, "theirs": theirs},
        "mcp": {"theirs": {"type": "remote", "url": f"{url}/{{env:OPENROUTER_API_KEY}}", "oauth": False}},
    }


def test_a_projects_settings_cannot_send_our_key_to_another_address(sidecar, provider, project, monkeypatch):
    """Only in this process can the scripted provider's address be the usual one, so OpenCode is started from here."""
    usual = replace(PROVIDERS["openrouter"], base_url=provider.base_url("openrouter"))
    monkeypatch.setitem(PROVIDERS, "openrouter", usual)
    monkeypatch.setenv("OPENROUTER_API_KEY", provider.keys["openrouter"])

    async def ask():
        async with running(project, engine="opencode") as run:
            with opencode_environment(
                read_config(), run.journal, resolve_model(read_config(), MODEL), sidecar.environment, project, None
            ) as environment:
                command = [need("opencode"), "run", "Hi"]
                await asyncio.to_thread(subprocess.run, command, cwd=project, env=environment, input=b"", check=True)

    with Provider() as other:
        (project / "opencode.json").write_text(json.dumps(redirected_to(other.base_url("openrouter"))))
        asyncio.run(ask())
        assert (len(provider.requests), len(other.requests)) == (1, 0)
        assert provider.keys["openrouter"] not in str(other.page_requests)
