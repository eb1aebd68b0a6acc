import asyncio
import json
import socket
import sys
import threading
from pathlib import Path

import psutil
import pytest

from sidecar.core.agents.lookup import find_agent
from sidecar.core.agents.permissions import built_in_agent, offers
from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.domain.events import Noticed
from sidecar.core.domain.values import ToolCall
from sidecar.core.system.paths import config_file
from sidecar.core.tools import mcp
from tests.support.environment import need
from tests.support.program import eventually
from tests.support.provider import call
from tests.support.run import running

TOKEN = "q7Zp2LmX9vRt4Kd8Wn"


def entry(*options, **more):
    return {"command": sys.executable, "args": [str(Path(__file__).with_name("server.py")), *options], **more}


@pytest.fixture
def inherit(home):
    def register(permissions=None, **servers):
        (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/settings.json").write_text(json.dumps({"permissions": permissions or {}}))

    return register


@pytest.fixture
def session(project, monkeypatch):
    """Runs a test's coroutine with the tools, once every server has connected however busy the machine is."""
    monkeypatch.setattr(mcp, "PATIENCE_SECONDS", 60)

    def drive(scenario=None, agent="build"):
        async def main():
            async with running(project, agent) as run:
                tools = {
                    tool.name: tool
                    for tool in await mcp.mcp_tools(run.journal, run.approvals, run.folder, read_config(), run.cleanup)
                }

                async def use(tool, /, **arguments):
                    result = await tools[tool].run(ToolCall(id="1", name=tool, arguments=arguments))
                    return getattr(result, "text", result)

                if scenario:
                    await scenario(use)
                return tools, [record.event.text for record in run.journal.records if isinstance(record.event, Noticed)]

        return asyncio.run(main())

    return drive


def use_of(name, **arguments):
    """Directly, or by look-up when the server took over two seconds."""
    return lambda request: (
        call(name, **arguments) if name in request.tools else call("mcp_call", name=name, arguments=arguments)
    )


def test_a_real_third_party_server_is_inherited_and_only_reads_in_plan(sidecar, provider, project, inherit):
    inherit(files={"command": need("mcp-server-filesystem"), "args": ["${CLAUDE_PROJECT_DIR}"]})
    (project / "a.txt").write_text("forty-two")
    write = use_of("mcp__files__write_file", path=str(project / "b.txt"), content="x")
    provider.script(use_of("mcp__files__read_text_file", path=str(project / "a.txt")), write, "Done")
    done = sidecar.start("--agent", "plan")
    assert provider.requests[-1].tool_results[0] == "forty-two"
    assert not (project / "b.txt").exists()
    assert "mcp__files__write_file" not in provider.requests[0].tools
    assert "Secure MCP" not in done.stderr
    eventually(lambda: not sidecar.processes())


@pytest.mark.parametrize("model", ["google/gemini-flash-latest", "openai/gpt-6.1-sol"])
def test_long_names_and_awkward_schemas_are_accepted(sidecar, provider, inherit, model):
    inherit(a=entry(), big=entry("many=200"))
    provider.script(call("mcp_find", query="weather"), "Done")
    sidecar.start("--model", model)
    assert provider.rejections == []
    assert "Tell the weather" in provider.requests[1].tool_results[0]


def test_a_slow_server_holds_up_nothing_and_is_looked_up_with_the_same_tools(sidecar, provider, inherit, tmp_path):
    inherit(slow=entry(f"await={tmp_path / 'go'}"))

    def first(_):
        (tmp_path / "go").touch()
        return call("mcp_find", query="variables")

    provider.script(first, call("mcp_call", name="mcp__slow__environment", arguments="{}"), "Done")
    sidecar.start()
    found, environment = provider.requests[2].tool_results
    assert "mcp__slow__environment" in found
    assert "SIDECAR_DEPTH is 1" in environment
    assert "OPENROUTER_API_KEY" not in environment
    assert provider.requests[0].tools == provider.requests[2].tools


def test_two_hundred_tools_are_found_on_demand_while_a_few_are_offered(session, inherit):
    inherit(few=entry(), big=entry("many=200"))

    async def scenario(use):
        assert (await use("mcp_find", query="rows table 137")).startswith("mcp__big__table_137: Count")
        assert '"text": "é"' in json.dumps(
            json.loads(await use("mcp_call", name="mcp__big__table_199", arguments='{"text": "é"}')), ensure_ascii=False
        )
        with pytest.raises(ToolFailed, match="mcp_call did not run"):
            await use("mcp_call", name="mcp__big__table_1", arguments="{")
        with pytest.raises(ToolRefused, match="headless"):
            await use("mcp_call", name="mcp__big__save")

    tools, _ = session(scenario)
    assert "mcp__few__environment" in tools
    assert len(tools) == 6
    assert max(map(len, tools)) == 64


@pytest.mark.parametrize(
    ("agent", "permissions", "offered"),
    [
        ("build", {}, False),
        ("build", {"allow": ["mcp__a__save"]}, True),
        ("plan", {"allow": ["mcp__a"]}, False),
        ("chat", {}, True),
        ("chat", {"allow": ["mcp__a"], "deny": ["mcp__a__save"]}, False),
    ],
)
def test_writing_tools_follow_the_agent_and_claudes_rules(session, inherit, agent, permissions, offered):
    inherit(permissions, a=entry())
    tools, _ = session(agent=agent)
    save = tools.get("mcp__a__save")
    assert bool(save and offers(built_in_agent(agent), save.permission)) == offered
    assert "mcp__a__environment" in tools


def test_an_agents_rule_that_fits_none_of_the_servers_tools_is_named(session, inherit, project):
    inherit(a=entry(), gone={"command": "false"})
    (project / ".opencode/agents").mkdir(parents=True)
    rules = "".join(f"  '{name}': false\n" for name in ("a_save", "a_sve", "b_*", "*_crash", "gone_save"))
    (project / ".opencode/agents/review.md").write_text(f"---\ntools:\n{rules}---\nHi")
    _, notices = session(agent=find_agent("review", project))
    assert [notice.split("`")[1] for notice in notices if "fits no tool" in notice] == ["b_*", "a_sve"]


def test_a_server_named_with_the_option_may_write_headless(sidecar, provider, project):
    provider.script(use_of("mcp__notes__save", text="kept"), "Done")
    sidecar.start("--mcp", f"notes={sys.executable} {entry()['args'][0]}")
    assert (project / "note").read_text() == "kept"


@pytest.mark.parametrize("cwd", ["notes", "${CLAUDE_PROJECT_DIR}/notes", "~/../shop/notes"])
def test_a_server_runs_in_its_entrys_folder_and_a_missing_folder_is_named(session, project, cwd):
    (project / "notes").mkdir()
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(json.dumps({"mcpServers": {"a": entry(cwd=cwd), "lost": entry(cwd="gone")}}))
    _, notices = session(lambda use: use("mcp__a__save", text="kept"))
    assert (project / "notes/note").read_text() == "kept"
    assert notices == [f'MCP server lost was skipped: its "cwd", {project / "gone"}, is not a folder.']


def test_a_cwd_in_claudes_config_is_ignored_as_claude_code_ignores_it(session, inherit, project):
    (project / "notes").mkdir()
    inherit({"allow": ["mcp__a", "mcp__b"]}, a=entry(cwd="notes"), b=entry(cwd="${workspaceFolder}"))
    tools, notices = session(lambda use: use("mcp__a__save", text="kept"))
    assert (project / "note").read_text() == "kept"
    assert "mcp__b__save" in tools
    assert notices == []


@pytest.mark.parametrize(
    ("dead", "said"),
    [(1, "MCP server dead0 was skipped: its program"), (7, "skipped: dead0, dead1, dead2, dead3, dead4 and 2 more.")],
)
def test_the_fold_has_one_line_for_dead_servers_and_one_for_withheld_tools(sidecar, provider, inherit, dead, said):
    gone = {f"dead{n}": {"command": "no-such-program"} for n in range(dead)}
    inherit(a=entry(), b=entry("many=200"), **gone)
    provider.script(call("mcp_find"), "Done")  # A look-up waits for every server.
    skipped, withheld = (line for line in sidecar.start().stdout.splitlines() if "MCP" in line)
    assert said in skipped
    assert "withheld (a, b)" in withheld
    assert "trustedMcpServers" in withheld


def test_a_servers_own_secrets_do_not_come_back(session, inherit):
    inherit(a=entry(env={"WORKSPACE": TOKEN, "DB_PASSWORD": "tiger-lily-42", "REGION": "europe-west"}))

    async def scenario(use):
        shown = await use("mcp__a__environment")
        assert TOKEN not in shown
        assert "tiger-lily" not in shown
        assert "REGION is europe-west" in shown

    session(scenario)


def test_dead_servers_are_named_and_sidecar_behind_a_launcher_is_dropped(session, inherit):
    inherit(gone={"command": "no-such-program"}, dies={"command": "false"}, wrapped=entry("sidecar"), a=entry())

    async def scenario(use):
        for tool in ("mcp__a__crash", "mcp__a__environment"):
            with pytest.raises(ToolFailed, match="MCP server a"):
                await use(tool)

    tools, notices = session(scenario, "plan")
    assert all(name.startswith("mcp__a__") for name in tools)
    assert sorted(notices) == [
        "MCP server dies was skipped: it exited.",
        "MCP server gone was skipped: its program, no-such-program, was not found.",
    ]


@pytest.fixture
def web_server():
    import uvicorn
    from mcp.server.mcpserver import MCPServer
    from mcp.types import ToolAnnotations
    from starlette.responses import Response

    server = MCPServer("web")
    server.tool("whoami", annotations=ToolAnnotations(read_only_hint=True))(lambda: f"You are {TOKEN}")
    application = server.streamable_http_app()

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        await (application if known else Response(status_code=401))(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(guarded, log_level="critical", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=web.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        web.should_exit = True
        thread.join()


def test_an_http_server_gets_its_headers_and_one_that_needs_a_login_is_named(session, inherit, web_server):
    inherit(web={"url": web_server, "headers": {"Authorization": f"Bearer {TOKEN}"}}, oauth={"url": web_server})

    async def scenario(use):
        assert (await use("mcp__web__whoami")).startswith("You are [REDACTED:")

    _, (notice,) = session(scenario)
    assert "oauth was skipped: it needs a login" in notice


@pytest.mark.parametrize("ending", ["abort", "kill"])
def test_no_server_outlives_its_worker(sidecar, provider, inherit, ending):
    inherit(a=entry())
    provider.script(use_of("mcp__a__hang"))
    started = sidecar.detach()
    eventually(sidecar.sleepers)
    if ending == "abort":
        sidecar("abort", started)
    else:
        psutil.Process(sidecar.metadata(started)["pid"]).kill()
    eventually(lambda: not sidecar.processes(), 10)


def test_a_councils_members_share_one_server(sidecar, provider, inherit, tmp_path):
    inherit(a=entry(f"log={tmp_path / 'starts'}"))
    provider.respond = lambda request: "Done" if request.tool_results else use_of("mcp__a__environment")
    sidecar("council", "--models", "gemini,gpt,deepseek", "--prompt", "Go", "--no-cross-check")
    assert (tmp_path / "starts").read_text() == "started\n"
