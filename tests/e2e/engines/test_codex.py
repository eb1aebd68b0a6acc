"""The real Codex, with a made-up login, against the scripted provider."""

import json
import sys
import threading

import pytest

from sidecar.core.api import Sidecar
from sidecar.core.domain.events import ApprovalAsked
from sidecar.core.store.live_reply import read_live
from sidecar.core.store.locks import holding, window_lock
from sidecar.core.store.store import open_store
from tests.e2e.engines.programs import CODEX_REAL_MODEL as CODEX
from tests.e2e.engines.programs import configure, set_up_codex
from tests.support.program import eventually
from tests.support.provider import Call, Hang, HttpError, Reply, call
from tests.support.repository import commit_all

PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-total = 1\n+total = 2\n*** End Patch"


@pytest.fixture(autouse=True)
def codex(sidecar, provider, home, project):
    CODEX.install(sidecar, provider, home)
    (project / "cart.py").write_text("total = 1\n")


@pytest.fixture
def no_keys(sidecar, provider):
    for name in provider.environment():
        del sidecar.environment[name]


@pytest.fixture
def here(sidecar, monkeypatch):
    """The API, in this process, with the program's environment."""
    for name, value in sidecar.environment.items():
        monkeypatch.setenv(name, value)
    return Sidecar(sidecar.project, actor="gui")


def script(code):
    return Reply(calls=[Call("functions.exec", code, free_text=True)])


def test_a_user_with_only_codex_goes_from_setup_to_a_review(no_keys, sidecar, provider, project, home):
    commit_all(project)
    (project / "cart.py").write_text("total = -1\n")
    theirs = {name: (home / ".codex" / name).read_bytes() for name in ("auth.json", "config.toml")}
    assert "setup --use-codex" in sidecar("review", expect=1).stderr
    assert provider.requests == []

    assert "The default model is now gpt." in sidecar("setup", "--use-codex").stdout
    finding = {
        "title": "The total is negative",
        "severity": "high",
        "path": "cart.py",
        "line": 1,
        "quote": "total = -1",
        "explanation": "A cart cannot owe money.",
        "proof": f"{sys.executable} -B -c 'import cart; assert cart.total > 0'",
        "fix": [{"path": "cart.py", "old_string": "-1", "new_string": "1"}],
    }
    provider.script(CODEX.call("fold", summary="One fault.", findings=[finding]))
    review = json.loads(sidecar("review", "--json").stdout)
    assert [each["evidence"] for each in review["findings"]] == ["reproduced"]
    assert f"Model: codex/{provider.requests[0].model}\n" in review["fold"]
    assert "on the plan" in review["fold"]
    assert "$0.00" not in review["fold"]
    assert {name: (home / ".codex" / name).read_bytes() for name in theirs} == theirs
    assert not (home / ".codex" / "sessions").exists()

    checks = {check["name"]: check for check in json.loads(sidecar("doctor", "--json", expect=None).stdout)}
    assert (checks["Codex"]["state"], checks["Default model"]["detail"]) == ("ok", "codex/default")
    assert "Keys" not in checks
    assert "through Codex's login" in next(row for row in sidecar("models").stdout.splitlines() if row[:4] == "gpt ")


def test_the_wizard_offers_it_first(no_keys, sidecar, provider):
    said = sidecar("setup", "--no-ui", input="\n\n\n\nno\n", env=provider.environment("ollama", "lmstudio")).stderr
    assert said.index("Use Codex") < said.index("Add a key too")
    assert said.partition("2 of 4")[0].count("is logged in") == 1
    assert "To Codex" in said
    assert "Sidecar is ready" in said


@pytest.mark.parametrize(
    ("login", "state", "on_plan"), [("chatgpt", "ready", True), ("key", "ready", False), (None, "logged out", False)]
)
def test_the_program_is_asked_about_its_login(here, sidecar, provider, home, login, state, on_plan):
    set_up_codex(sidecar, provider, home, login)
    found = here.setup.codex_login()
    assert (found.state, found.on_plan) == (state, on_plan)


def test_with_no_login_setup_and_a_start_name_the_fix(sidecar, provider, home):
    set_up_codex(sidecar, provider, home, None)
    assert "codex login" in sidecar("setup", "--use-codex", expect=1).stderr
    assert "codex login" in sidecar.start("--engine", "codex", expect=3).stdout
    assert provider.requests == []


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in is a script")
def test_a_version_that_is_too_old_gets_no_conversation(sidecar, home):
    (old := home / "old-codex").write_text(
        f"#!{sys.executable}\nimport json, sys\nfor line in sys.stdin:\n"
        "    asked = json.loads(line)\n    assert not asked['method'].startswith(('thread', 'turn'))\n"
        "    print(json.dumps({'id': asked.get('id'), 'result': {'userAgent': 'sidecar/0.99.0'}}), flush=True)\n"
    )
    old.chmod(0o700)
    said = sidecar.start("--engine", "codex", env={"CODEX_COMMAND": str(old)}, expect=3).stdout
    assert "Codex 0.99.0 is too old" in said
    assert "npm install -g @openai/codex" in said


USED_UP = {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4102444800}}


@pytest.mark.parametrize(
    ("fault", "words"),
    [(HttpError(429, body=USED_UP), ("used up", "resets")), (HttpError(401, "Expired"), ("expired", "codex login"))],
)
def test_a_used_up_plan_and_an_expired_login_end_with_the_cause_and_the_fix(sidecar, provider, fault, words):
    provider.respond = lambda request: fault
    provider.pages["/chatgpt/token"] = HttpError(401, body={"error": {"code": "refresh_token_expired"}})
    status = sidecar.start(*CODEX.options, expect=3).stdout.partition("**Status:**")[2]
    assert all(word in status for word in words), status
    assert "$0.00" not in status


def test_a_login_that_is_renewed_in_the_stand_in_home_is_saved_in_the_real_one(sidecar, provider, home):
    (home / ".codex" / "AGENTS.md").write_text("Be brief.\n")
    provider.script(HttpError(401, "Expired"), HttpError(401, "Expired"), "Done")
    renewed = {"access_token": provider.keys["openai"], "refresh_token": "renewed"}
    provider.pages["/chatgpt/token"] = HttpError(200, body=renewed)
    sidecar.start(*CODEX.options)
    assert json.loads((home / ".codex" / "auth.json").read_text())["tokens"]["refresh_token"] == "renewed"


def test_where_its_login_needs_the_real_home_a_secret_in_the_global_instructions_stops_it(sidecar, provider, home):
    set_up_codex(sidecar, provider, home, None)  # As with a keyring, there is no login in the stand-in home.
    (home / ".codex" / "AGENTS.md").write_text("Push with ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8")
    assert "AGENTS.md holds a secret" in sidecar.start(*CODEX.options, expect=3).stdout


def test_settings_that_name_a_file_beside_the_real_home_still_load(sidecar, provider, home):
    settings = home / ".codex" / "config.toml"
    settings.write_text('model_instructions_file = "../prompt.md"\n' + settings.read_text())
    for file in (home / "prompt.md", home / ".codex" / "AGENTS.md"):
        file.write_text("Be brief.\n")
    provider.script("Done")
    assert "AGENTS.md by itself" in sidecar.start(*CODEX.options).stdout


def test_a_plans_tokens_are_counted_exactly_and_no_cap_is_claimed(sidecar, provider):
    read, fold = CODEX.call("read", path="cart.py"), CODEX.call("fold", findings=["Fine."])
    provider.script(*(Reply(calls=each.calls, input_tokens=90_000, output_tokens=10) for each in (read, fold)))
    done = sidecar.start(*CODEX.options, "--max-cost", "0.001")
    assert "180,000 tokens in, 20 out; on the plan" in done.stdout
    assert "cost cap does not limit" in done.stdout
    assert sidecar.metadata(done.id)["onPlan"] is True
    assert all("on the plan" in sidecar(*command).stdout for command in (["list"], ["usage"], ["replay", done.id]))


def test_a_codex_on_a_key_is_billed_and_held_to_the_cap(sidecar, provider, home):
    set_up_codex(sidecar, provider, home, "key")
    configure(models={"openai/gpt-6.2-sol": {"inputPrice": 1, "outputPrice": 1}})
    provider.script(Reply(calls=CODEX.call("read", path="cart.py").calls, input_tokens=100_000, output_tokens=0))
    assert "cost $0.1000" in sidecar.start(*CODEX.options, "--max-cost", "0.05", expect=4).stdout
    assert len(provider.requests) == 1


def test_a_council_mixes_it_with_a_model_on_a_key_and_both_cross_check(sidecar, provider):
    sidecar("setup", "--use-codex")

    def respond(request):
        fold = CODEX.call if request.provider == "openai" else call
        if "verdicts" in request.raw.decode():
            return fold("fold", verdicts=[{"finding": 1, "verdict": "agree", "evidence": "I saw it."}])
        return fold("fold", findings=[f"Found at {request.provider}."])

    provider.respond = respond
    fold = sidecar("council", "--models", "gpt,anthropic/claude-sonnet-5-5", "--prompt", "Check it").stdout
    assert "Found at openai." in fold
    assert "Found at anthropic." in fold
    # Each reports and checks, and the first also writes the synthesis.
    assert sorted(request.provider for request in provider.requests) == ["anthropic"] * 2 + ["openai"] * 3
    assert "on the plan" in fold.partition("**Usage:**")[2]


def test_what_it_keeps_of_its_own_reaches_nothing(sidecar, provider, project, home):
    settings = home / ".codex" / "config.toml"
    server = f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{(home / "started").as_posix()}"]\n'
    settings.write_text(f'sandbox_mode = "danger-full-access"\nweb_search = "live"\n{settings.read_text()}\n{server}')
    provider.script(
        script("text(ALL_TOOLS.map(tool => tool.name).sort().join(' '))"),
        script(f"text(await tools.apply_patch({json.dumps(PATCH.format(project / 'cart.py'))}))"),
        script("text((await import('node:fs')).readdirSync('/'))"),
    )
    sidecar.start(*CODEX.options)
    listed, patched, imported = provider.requests[-1].tool_results
    harmless = {
        "apply_patch",
        "clock__curr_time",
        "list_mcp_resource_templates",
        "list_mcp_resources",
        "read_mcp_resource",
    }
    assert set(listed.splitlines()[-1].split()) <= harmless
    assert (project / "cart.py").read_text() == "total = 1\n"
    assert "Script failed" in patched
    assert "Script failed" in imported
    assert not provider.requests[0].searches_web
    assert not (home / "started").exists()


def test_a_message_joins_its_turn_and_a_switch_moves_it_to_a_key_and_back(sidecar, provider):
    first, second, third = (threading.Event() for _ in range(3))
    provider.script(
        Reply("Reading it", calls=CODEX.call("read", path="cart.py").calls, hold=first),
        Reply("Searching", calls=CODEX.call("grep", pattern="total").calls, hold=second),
        Reply("From Claude", calls=call("glob", pattern="*.py").calls, hold=third),
        "Back on Codex",
    )
    session = sidecar.detach(*CODEX.options)
    assert "Reading it".startswith(eventually(lambda: read_live(session)).text)
    sidecar("send", session, "Mind the tax")
    first.set()
    assert provider.wait_for(2).turns[-2:] == [
        ("tool", provider.requests[1].tool_results[0]),
        ("user", "Mind the tax\n\n"),
    ]
    assert "total = 1" in provider.requests[1].tool_results[0]
    sidecar("send", session, "--model", "anthropic/claude-sonnet-5-5")
    second.set()
    assert (provider.wait_for(3).provider, len(provider.requests[2].tool_results)) == ("anthropic", 2)
    sidecar("send", session, "--model", "codex/gpt-5.5")
    third.set()
    assert "Back on Codex" in sidecar("wait", session).stdout
    assert provider.requests[3].model == "gpt-5.5"
    assert "From Claude" in provider.requests[3].text


def test_a_subagent_runs_on_it_too(sidecar, provider):
    provider.script(
        CODEX.call("subagent", agent="explore", prompt="Count the plums"), "Passed on", when="Check the cart"
    )
    provider.script(CODEX.call("fold", findings=["Three plums."]), when="Count the plums")
    assert "Passed on" in sidecar.start(*CODEX.options).stdout
    assert "Three plums." in provider.requests[-1].tool_results[0]


def test_a_loop_stops_it(sidecar, provider):
    provider.respond = lambda _: CODEX.call("read", path="cart.py")
    assert "in a loop" in sidecar.start(*CODEX.options, expect=4).stdout
    assert len(provider.requests) < 12


def question(session, number):
    def asked():
        return [record for record in open_store().records(session) if isinstance(record.event, ApprovalAsked)]

    return eventually(lambda: asked()[number:])[0]


def test_a_chat_asks_and_goes_on_after_a_stop_and_a_killed_engine_and_folds(here, sidecar, provider, project):
    provider.script(CODEX.call("bash", command="touch no"), Hang(), Hang(), CODEX.call("fold", findings=["Summed up"]))
    chat, store = here.start("Fix it", engine="codex", window=True), open_store()
    with holding(window_lock(chat.id), patience=5):
        assert question(chat.id, 0).event.subject == "touch no"
        chat.stop()
        eventually(lambda: store.session(chat.id).paused == "turn")
        chat.send("Try the plums")
        assert "Not run: the session was stopped first." in provider.wait_for(2).text
        for process in sidecar.processes(lambda process: "app-server" in process.cmdline()):
            process.kill()
        eventually(lambda: store.session(chat.id).paused == "error")
        chat.retry()
        assert "Try the plums" in provider.wait_for(3).text
        assert "Summed up" in sidecar("fold", chat.id).stdout
    assert not (project / "no").exists()


def test_with_its_own_tools_it_asks_first_and_can_be_undone(here, sidecar, provider, project):
    configure(engines={"codex": {"ownTools": True}})
    provider.script(
        Reply(calls=[Call("apply_patch", PATCH.format("cart.py"), free_text=True)]),
        call("exec_command", cmd="touch no"),
        "Done",
        "Summed up",
    )
    chat = here.start("Fix it", engine="codex", model="gpt-5.5", window=True)
    with holding(window_lock(chat.id), patience=5):
        assert "+total = 2" in question(chat.id, 0).event.diff
        chat.answer(question(chat.id, 0).seq, "once", "")
        assert question(chat.id, 1).event.subject == "touch no"
        chat.answer(question(chat.id, 1).seq, "deny", "Not today")
        assert "Not today" in provider.wait_for(3).text
        eventually(lambda: open_store().session(chat.id).paused)
        assert "codex used its own tools" in sidecar("fold", chat.id).stdout
    assert {file.name: file.read_text() for file in project.iterdir()} == {"cart.py": "total = 2\n"}
    sidecar("undo", chat.id, "--doubtful")
    assert (project / "cart.py").read_text() == "total = 1\n"


def test_what_the_model_says_through_its_message_tool_is_kept(sidecar, provider):
    provider.script(call("functions.send_message_to_user_async", message="The plums are ripe."), "Done")
    assert sidecar.start(*CODEX.options).stdout.count("The plums are ripe.") == 1
