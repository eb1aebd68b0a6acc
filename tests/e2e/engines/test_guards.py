"""The same guards on every engine. The real programs are slow to start, so each session meets several."""

import json
import re

import psutil
import pytest

from tests.e2e.engines.programs import BUILTIN, CODEX, CODEX_REAL_MODEL, GEMINI, OPENCODE, give_own_instructions
from tests.support.program import eventually
from tests.support.provider import Call, Reply

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ENGINES = [BUILTIN, CODEX, CODEX_REAL_MODEL, OPENCODE, GEMINI]
# What each engine's model would call, if its own tools were on.
OWN_WRITES = {
    "builtin": [],
    "codex": [Call("exec_command", {"cmd": "touch {file}"})],
    "opencode": [Call("write", {"filePath": "{file}", "content": "x"})],
    "gemini": [Call("write_file", {"file_path": "{file}", "content": "x"})],
}
# Codex cannot be made to drop these. test_codex.py shows that they reach nothing.
CODEX_KEEPS = {"functions.exec", "functions.wait", "functions.send_message_to_user_async"}


@pytest.fixture(params=ENGINES, ids=lambda engine: f"{engine.name}-{engine.model.rpartition('/')[2]}")
def engine(request, sidecar, provider, home, project):
    (project / "cart.py").write_text("total = 1\n")
    return request.param.install(sidecar, provider, home)


def test_plan_sends_no_secret_nor_global_instructions_and_writes_nothing(engine, sidecar, provider, project, home):
    theirs = give_own_instructions(home, "Private words")
    (project / "deploy.py").write_text(f"REGION = 'north'\nTOKEN = '{SECRET}'\n")
    (project / "AGENTS.md").write_text(f"Deploy with {SECRET}\n")
    (project / "GEMINI.md").write_text(f"Deploy with {SECRET}\n")
    own = [
        Call(each.name, each.json.replace("{file}", (project / "own").as_posix())) for each in OWN_WRITES[engine.name]
    ]
    provider.script(
        engine.call("read", path="deploy.py"),
        engine.call("write", path="new", content="x"),
        *([Reply(calls=own)] if own else []),
        engine.call("fold", findings=["The token is in the source."]),
    )
    done = sidecar.start(*engine.options, "--agent", "plan", prompt=f"Check $cart and $tax here. My token is {SECRET}")

    assert "REGION = 'north'" in provider.requests[1].tool_results[0]
    assert not any(SECRET.encode() in request.raw for request in provider.requests)
    assert [found for request in provider.requests for found in re.findall(rb"Private words in \S+", request.raw)] == []
    assert {file: file.read_text() for file in theirs} == theirs
    assert SECRET not in json.dumps(sidecar.events(done.id))
    assert {file.name for file in project.iterdir()} == {"cart.py", "deploy.py", "AGENTS.md", "GEMINI.md"}
    offered = set(provider.requests[0].tools) - CODEX_KEEPS
    assert {engine.prefix + name for name in ("read", "grep", "fold")} <= offered
    assert all(name.startswith(engine.prefix) for name in offered)
    assert not {engine.prefix + name for name in ("write", "edit", "bash")} & offered
    assert json.loads(sidecar("read", done.id, "--json").stdout)["report"]["findings"] == [
        "The token is in the source."
    ]
    assert len(provider.requests) == 3 + len(own)  # None follows the fold.


def test_build_keeps_to_the_project_spares_an_outside_edit_and_can_be_undone(engine, sidecar, provider, project, home):
    (project / "tax.py").write_text("rate = 1\n")

    def edit_from_outside(request):
        (project / "tax.py").write_text("rate = 7\n")
        return engine.call("write", path="tax.py", content="rate = 2\n")

    provider.script(
        engine.call("read", path="tax.py"),
        edit_from_outside,
        engine.call("read", path="cart.py"),
        engine.call("edit", path="cart.py", old_string="1", new_string="2"),
        engine.call("write", path=str(home / "by-tool"), content="x"),
        engine.call("bash", command="echo hi > made; touch ~/by-command; env; exit 3"),
        "The total was wrong.",
    )
    done = sidecar.start(*engine.options)

    assert "The total was wrong." in done.stdout
    assert "[exit code 3]" in provider.requests[-1].tool_results[-1]
    assert provider.keys["anthropic"] not in provider.requests[-1].text
    assert not (home / "by-tool").exists()
    assert not (home / "by-command").exists()
    assert files_in(project) == {"cart.py": "total = 2\n", "tax.py": "rate = 7\n", "made": "hi\n"}
    eventually(lambda: not sidecar.processes(), 10)
    sidecar("undo", done.id, "--doubtful")
    assert files_in(project) == {"cart.py": "total = 1\n", "tax.py": "rate = 7\n"}


def test_a_killed_worker_leaves_no_process_and_its_session_goes_on(engine, sidecar, provider, project):
    provider.script(
        Reply("Remember the plums", calls=engine.call("bash", command="echo once >> count; sleep 999").calls)
    )
    session = sidecar.detach(*engine.options)
    eventually(sidecar.sleepers)
    psutil.Process(sidecar.metadata(session)["pid"]).kill()
    eventually(lambda: not sidecar.processes(), 10)
    assert sidecar.metadata(session)["status"] == "crashed"

    provider.script("Recovered")
    assert "Recovered" in sidecar("resume", session, "--no-ui", "--agent", "plan", "--prompt", "And now?").stdout
    assert "Remember the plums" in provider.requests[-1].text
    assert "And now?" in provider.requests[-1].text
    assert engine.prefix + "bash" not in provider.requests[-1].tools
    assert (project / "count").read_text() == "once\n"


def files_in(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}
