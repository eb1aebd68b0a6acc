import asyncio
import json
import sys
from pathlib import Path

import psutil
import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain.values import Verdict
from sidecar.core.system.paths import config_file
from sidecar.core.worker.engine_choice import open_engine
from tests.support.program import eventually
from tests.support.run import running


@pytest.fixture(autouse=True)
def engines():
    command = [sys.executable, str(Path(__file__).with_name("agent.py"))]
    known = {"tiny": command, "locked": [*command, "locked"], "absent": ["no-such-program"]}
    config_file().parent.mkdir(parents=True)
    config_file().write_text(json.dumps({"engine": "tiny", "engines": {k: {"command": v} for k, v in known.items()}}))


def prompts(home):
    return [json.loads(line) for line in (home / "prompts.jsonl").read_text().splitlines()]


def test_the_default_engine_needs_no_key_and_its_own_figures_are_logged(sidecar, provider, project):
    done = sidecar.start(prompt="ask", env=dict.fromkeys(provider.environment(), ""))
    assert "All seen." in done.stdout
    assert "tiny used its own tools" in done.stdout
    metadata = sidecar.metadata(done.id)
    assert (metadata["cost"], metadata["usage"]["inputTokens"]) == (0.25, 9000)
    assert provider.requests == []
    assert "+written" in sidecar("read", done.id, "--diff").stdout


def test_plan_refuses_what_the_engine_asks_to_write(sidecar, project):
    assert "refused" in sidecar.start("--agent", "plan", prompt="ask").stdout
    assert not (project / "out.txt").exists()


def test_plan_goes_on_after_an_unasked_command_that_changed_nothing(sidecar):
    fold = sidecar.start("--agent", "plan", prompt="list").stdout
    assert "All seen." in fold
    assert "ran commands without asking" in fold


def test_a_file_that_the_engine_reads_is_no_command(sidecar, project):
    (project / "cart.py").write_text("total = 1\n")
    assert "Commands Run" not in sidecar.start(prompt="read").stdout


def test_with_no_model_named_the_fold_names_the_one_that_answered(sidecar):
    assert "Model: tiny/opus\n" in sidecar.start().stdout


def test_a_model_that_the_engine_takes_but_does_not_list_answers(sidecar):
    assert "I am haiku." in sidecar.start("--model", "anthropic/claude-haiku-5-5").stdout


def test_a_model_that_the_engine_does_not_take_is_refused_and_no_other_answers(sidecar, home):
    fold = sidecar.start("--model", "openai/gpt-5.5", expect=3).stdout
    assert "does not take openai/gpt-5.5. It takes tiny/default, tiny/opus, tiny/haiku." in fold
    assert not (home / "prompts.jsonl").exists()


@pytest.mark.parametrize("order", ["barge", "scribble"])
def test_an_engine_that_writes_unasked_in_plan_is_stopped_and_can_be_undone(sidecar, project, order):
    done = sidecar.start("--agent", "plan", prompt=order, expect=3)
    assert "without asking" in done.stdout
    assert "out.txt" in done.stdout
    sidecar("undo", done.id, "--doubtful")
    assert not (project / "out.txt").exists()


def test_an_engine_that_cannot_load_its_session_is_given_our_history(sidecar, home):
    session = sidecar.start(prompt="Check the cart and ask").id
    sidecar("resume", session, "--no-ui", "--prompt", "And the tax?")
    again = prompts(home)[1]
    assert all(part in again for part in ("Check the cart", "out.txt", "You: All seen.", "And the tax?"))
    assert sidecar.metadata(session)["cost"] == 0.5


def test_a_cross_checks_verdicts_are_read_from_prose(project):
    async def check():
        async with running(project, "plan", role="checker", engine="tiny", model="tiny/default") as run:
            await (await open_engine(run.journal, run.folder, read_config, None, run.cleanup)).step(summing_up=False)
            return run.journal.records[-1].event.verdicts

    assert asyncio.run(check()) == (Verdict(finding=1, verdict="disagree", evidence="It is fine."),)


@pytest.mark.parametrize(
    ("engine", "why"), [("absent", "no-such-program"), ("nope", "builtin, codex, gemini, opencode, tiny")]
)
def test_a_missing_engine_is_refused_before_anything_starts(sidecar, engine, why):
    assert why in sidecar.start("--engine", engine, expect=1).stderr
    assert sidecar.listed() == []


def test_an_engine_that_wants_a_login_says_so(sidecar):
    fold = sidecar.start("--engine", "locked", expect=3).stdout
    assert "Log in with the engine's own command (it offers: Run `tiny login`)" in fold
    assert "sidecar setup" not in fold


def test_a_dying_engine_gives_its_last_words_and_leaves_no_process(sidecar):
    assert "exited with code 7. It said: Out of cheese" in sidecar.start(prompt="die", expect=3).stdout
    eventually(lambda: not sidecar.processes(), 10)


@pytest.mark.parametrize("ending", ["aborted", "crashed"])
def test_an_engine_that_will_not_stop_goes_with_its_worker(sidecar, ending):
    session = sidecar.detach(prompt="hang")
    eventually(sidecar.sleepers)
    if ending == "aborted":
        sidecar("abort", session)
    else:
        psutil.Process(sidecar.metadata(session)["pid"]).kill()
    eventually(lambda: not sidecar.processes(), 10)
    assert sidecar.metadata(session)["status"] == ending
