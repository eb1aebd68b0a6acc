import signal
import sqlite3
import sys
import threading
import time

import psutil
import pytest

from tests.support.program import eventually
from tests.support.provider import Call, Hang, HttpError, Reply, call
from tests.support.transcripts import Transcript

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")


def test_a_message_sent_during_the_last_reply_is_still_delivered(sidecar, provider):
    gate = threading.Event()
    provider.script(Reply("A first answer", hold=gate), "A second answer")
    session = sidecar.detach()
    provider.wait_for(1)
    running = sidecar.metadata(session)
    assert running["activity"].startswith("waiting for openrouter/")
    assert psutil.pid_exists(running["pid"])
    assert "still running" in sidecar("read", session).stdout
    sidecar("send", session, "Look at tax too")
    gate.set()
    assert "A second answer" in sidecar("wait", session).stdout
    assert provider.requests[1].turns[-2:] == [("assistant", "A first answer"), ("user", "Look at tax too")]
    assert "has ended" in sidecar("send", session, "Too late", expect=1).stderr


def test_a_switch_moves_the_history_to_another_provider_without_its_reasoning(sidecar, provider, project, model):
    # The command waits, and not the reply, since a switch leaves a reply that has been silent for a while.
    command = "touch waiting; until [ -e switched ]; do sleep 0.02; done; cat cart.py"
    provider.script(Reply("Looking now", calls=[Call("bash", {"command": command})], reasoning="HMM"))
    session = sidecar.detach("--model", "openrouter/google/gemini-3.1-pro-preview")
    eventually((project / "waiting").exists)
    sidecar("send", session, "--model", model)
    (project / "switched").touch()
    assert f"Model: {model}" in sidecar("wait", session).stdout
    after = provider.requests[1]
    assert provider.rejections == []
    assert after.provider == model.partition("/")[0]
    assert "sum(prices)" in after.tool_results[0]
    assert b"HMM" not in after.raw


def test_a_refresh_hands_over_the_parents_new_turns(sidecar, provider, home, project):
    transcript, gate = Transcript(home, project).turn("Old news", "OK"), threading.Event()
    provider.script(Reply("One moment", hold=gate))
    session = sidecar.detach()
    provider.wait_for(1)
    transcript.turn("FRESH NEWS", "OK")
    assert "1 new turn" in sidecar("send", session, "--refresh").stdout
    assert "nothing new" in sidecar("send", session, "--refresh").stdout
    transcript.turn("Later still", "OK")
    gate.set()
    assert "1 turn in the main session" in sidecar("wait", session).stdout
    assert provider.requests[1].text.count("FRESH NEWS") == 1


def test_fold_wraps_up_now_even_in_the_middle_of_a_command(sidecar, provider):
    provider.script(
        call("bash", command="sleep 999"), call("bash", command="touch more"), call("fold", findings="So far")
    )
    session = sidecar.detach()
    eventually(lambda: sidecar.sleepers())
    assert "**Findings:** So far" in sidecar("fold", session).stdout
    assert not sidecar.sleepers()
    assert not (sidecar.project / "more").exists()


def test_abort_ends_the_session_and_its_commands_and_leaves_an_ended_one_alone(sidecar, provider):
    provider.script(call("bash", command="sleep 999 & sleep 999"))
    session = sidecar.detach()
    eventually(lambda: len(sidecar.sleepers()) == 2)
    assert "is aborted" in sidecar("abort", session).stdout
    assert not sidecar.sleepers()
    events = sidecar.events(session)
    assert "already ended" in sidecar("abort", session).stdout
    assert sidecar.events(session) == events
    assert "abortedAt" in sidecar.metadata(session)
    sidecar("wait", session, expect=5)


@posix
def test_abort_ends_a_worker_that_does_not_answer(sidecar, provider):
    provider.script(Hang())
    session = sidecar.detach()
    provider.wait_for(1)
    psutil.Process(sidecar.metadata(session)["pid"]).suspend()
    assert "is aborted" in sidecar("abort", session).stdout


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_only_the_waiting_of_wait_but_aborts_a_headless_start(sidecar, provider, number):
    gate = threading.Event()
    provider.script(Reply("One moment", calls=[Call("glob", {"pattern": "*"})], hold=gate), Hang())
    start = sidecar.popen("start", "--no-ui", "--prompt", "Go")
    provider.wait_for(1)
    (session,) = sidecar.listed()
    wait = sidecar.popen("wait", session["id"])
    assert "Waiting for" in wait.stderr.readline()
    gate.set()
    wait.send_signal(number)
    assert wait.communicate()[0] == ""
    assert sidecar.metadata(session["id"])["status"] == "running"
    start.send_signal(number)
    assert "**Status:** aborted" in start.communicate()[0]
    assert start.returncode == 5


def test_a_session_outlives_its_launcher(sidecar, provider):
    gate = threading.Event()
    provider.script(Reply("Still here", hold=gate))
    start = sidecar.popen("start", "--no-ui", "--prompt", "Go")
    provider.wait_for(1)
    start.kill()
    start.communicate()
    gate.set()
    assert "Still here" in sidecar("wait", sidecar.listed()[0]["id"]).stdout


def test_a_killed_worker_shows_as_crashed_and_a_resume_repeats_no_side_effect(sidecar, provider, project, model):
    calls = [Call("bash", {"command": "echo once >> count; sleep 999"}), Call("write", {"path": "b", "content": ""})]
    provider.script(Reply("Starting", calls=calls, reasoning="I should count"), "Recovered")
    session = sidecar.detach("--model", model)
    eventually(lambda: sidecar.sleepers())
    psutil.Process(sidecar.metadata(session)["pid"]).kill()
    assert "Starting" in sidecar("wait", session, expect=3).stdout
    assert [found["id"] for found in sidecar.listed("--status", "crashed")] == [session]
    eventually(lambda: not sidecar.sleepers())

    assert "Recovered" in sidecar("resume", session, "--no-ui").stdout
    interrupted, never_run = provider.requests[1].tool_results
    assert "Interrupted" in interrupted
    assert "Not run" in never_run
    assert "now resumed" in provider.requests[1].text
    assert provider.rejections == []
    assert (project / "count").read_text() == "once\n"
    assert not (project / "b").exists()


def test_a_resume_has_the_whole_history_and_says_which_files_changed(sidecar, provider, cart):
    provider.script(call("read", path="cart.py"), call("fold", findings="First report"), "Second report")
    session = sidecar.start("--agent", "plan").id
    cart.write_text("changed\n")
    done = sidecar("resume", session, "--no-ui", "--prompt", "And the tax?", "--model", "anthropic/claude-opus-5-5")
    request = provider.requests[2]
    assert "sum(prices)" in request.tool_results[0]
    assert "And the tax?" in request.text
    assert "read them again: cart.py" in request.text
    assert "write" not in request.tools
    assert "Second report" in done.stdout
    assert "First report" not in done.stdout
    assert "resumedAt" in sidecar.metadata(session)


def test_of_two_resumes_at_once_one_runs(sidecar, provider):
    session = sidecar.start().id
    provider.respond = lambda _: Hang()
    rivals = [sidecar.popen("resume", session, "--no-ui", "--detach") for _ in range(2)]
    errors = [rival.communicate()[1] for rival in rivals]
    assert sorted(rival.returncode for rival in rivals) == [0, 1]
    assert "already running" in "".join(errors)
    assert len(sidecar.events(session, "Resumed")) == 1


def test_continue_starts_a_new_session_on_the_old_ones_background(sidecar, provider, home, project):
    Transcript(home, project).turn("PARENT TURN", "OK")
    provider.script(call("read", path="cart.py"), call("fold", findings="OLD FOLD"))
    old = sidecar.start("--agent", "plan", "--model", "deepseek/deepseek-v4-pro", prompt="OLD BRIEFING").id
    new = sidecar("continue", old, "--no-ui", "--prompt", "NEW BRIEFING", "--detach", cwd=home).stdout.strip()
    sidecar("wait", new)
    for part in ("PARENT TURN", "OLD BRIEFING", "sum(prices)", "OLD FOLD", "NEW BRIEFING"):
        assert part in provider.requests[2].first_user_message
    found = sidecar.metadata(new)
    assert (found["continuesFrom"], found["agent"], found["model"]) == (old, "plan", "deepseek/deepseek-v4-pro")


def test_a_start_waits_out_a_write_lock_held_for_eight_seconds(sidecar, home):
    sidecar("list")
    other = sqlite3.connect(home / "data" / "sidecar.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    start = sidecar.popen("start", "--no-ui", "--prompt", "Go")
    time.sleep(8)
    other.close()
    assert "**Status:** complete" in start.communicate()[0]


def test_an_answer_to_a_late_message_does_not_replace_the_report(sidecar, provider):
    gate = threading.Event()
    provider.script(Reply("Here it is", calls=[Call("fold", {"findings": "THE REPORT"})], hold=gate), "Noted.")
    session = sidecar.detach()
    provider.wait_for(1)
    sidecar("send", session, "Thanks")
    gate.set()
    assert "- THE REPORT\n- Added afterwards: Noted." in sidecar("wait", session).stdout


def test_the_old_models_failure_does_not_end_a_session_that_has_switched(sidecar, provider):
    gate = threading.Event()
    provider.script(lambda _: (gate.wait(), HttpError(401))[1])
    session = sidecar.detach()
    provider.wait_for(1)
    sidecar("send", session, "--model", "deepseek/deepseek-v4-pro")
    gate.set()
    sidecar("wait", session)
