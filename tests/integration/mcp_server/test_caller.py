import json
import threading
from pathlib import Path

import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.system import system
from sidecar.frontends.mcp.caller import McpCaller
from tests.integration.mcp_server.client import connect
from tests.support.provider import call
from tests.support.transcripts import Transcript


def project_of(server, **arguments):
    return Path(server.json("status", taskId=server.start(**arguments))["project"])


def cowork_session(home, process, prompt):
    folder = system.desktop_dirs()[0] / "local-agent-mode-sessions" / "account" / "team" / f"local_{process}"
    path = folder / ".claude" / "projects" / f"-sessions-{process}" / f"{process}.jsonl"
    transcript = Transcript(home, f"/sessions/{process}", process, path=path).prompt(prompt)
    folder.with_suffix(".json").write_text(json.dumps({"cliSessionId": process, "cwd": f"/sessions/{process}"}))
    return transcript


def test_the_parent_is_the_conversation_that_made_the_call_even_if_it_is_written_late(sidecar, provider, home, project):
    caller = Transcript(home, project).turn("Why is the cart slow?", "A loop.")
    other = Transcript(home, project).turn("Plan my holiday", "Gladly.")

    def write_late():
        caller.prompt("Ask Gemini about the loop").call("mcp__sidecar__sidecar_start", {}, "toolu_late")

    with connect(sidecar, env={"CLAUDE_CODE_SESSION_ID": other.session_id}) as server:
        server("list")
        threading.Timer(0.2, write_late).start()
        server.start(tool_use_id="toolu_late")
        sent = provider.wait_for(1).text
        assert "Ask Gemini about the loop" in sent
        assert "holiday" not in sent

        refusal = server("start", prompt="Look", fails=True)
        assert caller.session_id in refusal
        assert other.session_id in refusal
        server.start(parentSession=other.session_id)
        assert "holiday" in provider.wait_for(2).text
        server.start(includeContext=False)
        assert "Gladly" not in provider.wait_for(3).text
        assert "A loop" not in provider.requests[2].text


def test_the_project_is_the_argument_then_the_clients_root(sidecar, home, project, tmp_path):
    root = tmp_path.resolve() / "my 項目"
    (root / "api").mkdir(parents=True)
    with connect(sidecar, roots=[home, root], env={"CLAUDE_PROJECT_DIR": str(project)}) as server:
        assert project_of(server) == root
        assert project_of(server, project="api") == root / "api"
        assert project_of(server, project=str(project)) == project


@pytest.mark.parametrize("place", ["/", "~"])
def test_started_in_the_root_or_home_a_session_gets_an_empty_folder(sidecar, provider, home, place):
    provider.script(call("write", path="notes.md", content="Notes"), "I wrote the notes.")
    started_in = Path(place).expanduser()
    with connect(sidecar, cwd=started_in, env={"CLAUDE_PROJECT_DIR": str(started_in)}) as server:
        task = server.start(agent="build")
        server("wait", taskIds=[task])
        folder = Path(server.json("status", taskId=task)["project"])
        assert [row["id"] for row in server.json("list")] == [task]
    assert folder.name == task
    assert [file.name for file in folder.iterdir()] == ["notes.md"]


@pytest.mark.parametrize("spelling", ["C#", "C%23"])
def test_a_root_is_read_whole_and_one_that_is_not_there_is_passed_over(project, spelling):
    for name in ("C", "C#"):
        (project / name).mkdir()
    roots = ["file:////server/share", f"{project.as_uri()}/{spelling}"]
    assert McpCaller(roots=roots).project(None) == project / "C#"


def test_the_project_falls_to_claudes_variable_then_the_working_folder(project, tmp_path, home, monkeypatch):
    monkeypatch.chdir(project)
    assert McpCaller().project(None) == project
    assert McpCaller("claude-ai").project("") is None
    assert McpCaller().project("~") == home.resolve()
    for named, words in [("shop", "absolute path"), ("/sessions/brave-owl/mnt", "Cowork's sandbox")]:
        with pytest.raises(Refused, match=words):
            McpCaller("claude-ai").project(named)
    (named := tmp_path.resolve() / "other").mkdir()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(named))
    assert McpCaller().project(None) == named


@pytest.mark.parametrize("name", ["claude-ai", "local-agent-mode-sidecar"])
def test_cowork_is_known_by_its_name(sidecar, provider, home, name):
    cowork_session(home, "brave-owl", "Draft the market report")
    with connect(sidecar, name=name) as server:
        assert "Client: cowork" in server("wait", taskIds=[server.start()])
    assert "Draft the market report" in provider.requests[0].text
    assert McpCaller(name).wait_seconds(None) == McpCaller(name).wait_seconds(600) < 60


def test_a_cowork_process_picks_its_own_session(server, provider, home):
    cowork_session(home, "brave-owl", "Draft the market report")
    cowork_session(home, "calm-fox", "Plan my holiday")
    assert "Client: cowork" in server("wait", taskIds=[server.start(coworkProcess="brave-owl")])
    assert "market report" in provider.requests[0].text
    assert "holiday" not in provider.requests[0].text
