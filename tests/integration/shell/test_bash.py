import asyncio
import shutil
import sys

import psutil
import pytest

from sidecar.core.config.editing import update_settings
from sidecar.core.store.store import open_store
from tests.integration.shell.helpers import changes, contents, write
from tests.support.program import eventually, sleepers
from tests.support.provider import Reply, call

ESCAPING = f"sleep 991 & nohup sleep 992 & ({'setsid' * (sys.platform == 'linux')} env -i HOME=$HOME sleep 993 &) ;"


def test_a_command_gives_both_streams_and_its_exit_code(session, project, confined):
    hand = session(sandbox=confined)
    assert hand("bash", "failed", command="pwd; cat; echo é >&2; printf '\\xff'; exit 3") == f"{project}\né\n\ufffd"
    assert hand.result.exit_code == 3
    assert "syntax error" in hand("bash", "failed", command="if then")
    assert ("no sandbox" in hand.end()) != confined


def test_a_command_may_be_longer_than_an_argument_can(session, project):
    session()("bash", command=f"cat > long.txt <<'END'\n{'x' * 300_000}\nEND")
    assert (project / "long.txt").stat().st_size == 300_001


def test_endless_output_keeps_both_ends_in_whole_lines(session):
    hand = session()
    hand("bash", command="seq -f 'line %09.0f' 1000000")
    lines = open_store().blob(hand.result.whole_output).decode().splitlines()
    assert (lines[0], lines[-1]) == ("line 000000001", "line 001000000")
    assert len(lines) < 300_000
    assert ["left out" in line for line in lines if len(line) != 14] == [True]


def test_a_background_process_outlives_its_call_but_not_the_session(session, home, confined):
    hand = session(sandbox=confined)
    hand("bash", command=f"{ESCAPING} sleep 994 & echo $! > pid")
    hand("bash", command="kill $(cat pid)")
    eventually(lambda: sleepers(home) == ["991", "992", "993"])
    hand.end()
    assert sleepers(home) == []


def test_the_time_limit_kills_that_command_alone(session, home, project, confined):
    hand = session(sandbox=confined)
    hand("bash", command="sleep 990 &")
    output = hand("bash", "failed", command=f"{ESCAPING} echo so far; sleep 999; touch late", timeout=0.5)
    assert output.startswith("so far\n[Killed after 0.5 seconds")
    assert hand.result.exit_code == 124
    eventually(lambda: sleepers(home) == ["990"])
    assert hand("bash", command="ls") == "(no output)"


def test_a_cancelled_command_is_killed_and_its_changes_are_logged(session, loop, home, confined):
    hand = session(sandbox=confined)

    async def cancel():
        task = asyncio.create_task(hand.call("bash", command=f"echo 1 > made.txt; {ESCAPING} sleep 999"))
        while len(sleepers(home)) < 4:
            await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])

    loop.run(cancel())
    eventually(lambda: sleepers(home) == [])
    assert changes(hand) == {"made.txt": (None, b"1\n")}
    assert hand("bash", command="echo next") == "next"


def test_a_shell_that_was_killed_is_replaced(session):
    hand = session(sandbox=False)
    assert "was killed" in hand("bash", "failed", command="kill -9 $PPID")
    assert hand("bash", command="echo next") == "next"


@pytest.mark.parametrize("end", ["abort", "kill"])
def test_no_process_outlives_an_abort_or_a_killed_worker(sidecar, provider, home, confined, end):
    provider.script(call("bash", command=ESCAPING), call("bash", command="sleep 999 & sleep 998"))
    session_id = sidecar.detach(*([] if confined else ["--no-sandbox"]))
    eventually(lambda: len(sleepers(home)) == 5)
    if end == "abort":
        sidecar("abort", session_id)
        assert sleepers(home) == []
    else:
        pid = sidecar.metadata(session_id)["pid"]
        psutil.Process(pid).kill()
    eventually(lambda: not sidecar.processes())
    assert sidecar.metadata(session_id)["status"] == {"abort": "aborted", "kill": "crashed"}[end]


def test_the_environment_has_no_secret_unless_it_is_passed_on(sidecar, provider, project):
    update_settings(pass_env=("NPM_TOKEN",))
    key = sidecar.environment["OPENROUTER_API_KEY"]
    planted = {"DB_PASSWORD": "x", "CLAUDE_CODE_ENTRYPOINT": "cli", "COPIED": f"a {key}", "DB": "pg://u:s3cr3tPw9@h/d"}
    provider.script(call("bash", command="env > env.txt"), Reply("Done"))
    sidecar.start(env=planted | {"NPM_TOKEN": "passed", "EDITOR": "vi"})
    names = {line.partition("=")[0] for line in (project / "env.txt").read_text().splitlines()}
    assert {"NPM_TOKEN", "EDITOR", "PATH", "HOME"} <= names
    assert not names & {*planted, *provider.environment()}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux uses bubblewrap")
def test_without_bubblewrap_the_start_and_the_fold_say_so(sidecar, provider, tmp_path):
    for name in ("bash", "cat"):
        (tmp_path / name).symlink_to(shutil.which(name))
    provider.script(call("bash", command="echo 1 > made.txt"), Reply("Done"))
    done = sidecar.start(env={"PATH": str(tmp_path)})
    assert "no sandbox" in done.stderr
    assert "no sandbox" in done.stdout
    assert "made.txt (created)" in done.stdout


@pytest.mark.parametrize("name", ["cwd", "workdir"])
def test_a_command_runs_in_the_folder_that_it_names(session, project, name):
    write(project, {"notes.txt": "mine", "my scratch/notes.txt": "scratch"})
    session()("bash", command="rm notes.txt", **{name: "my scratch"})
    assert [file.relative_to(project).as_posix() for file in contents(project)] == ["notes.txt"]


@pytest.mark.parametrize(("cwd", "outcome"), [("absent", "failed"), ("..", "refused")])
def test_a_command_whose_folder_is_wrong_does_not_run(session, project, cwd, outcome):
    session()("bash", outcome, command=f"touch {project}/made", cwd=cwd)
    assert not (project / "made").exists()


def test_a_pipeline_fails_when_a_step_does(session, project):
    hand = session()
    codes = {
        "(exit 4) | tail -3": 4,
        "cd . && (exit 4) | cat | tail -3 # why": 4,
        "yes | head -1": 0,
        f"{sys.executable} -c 'while 1: print(1)' | head -1": 0,
        "false | cat || true": 0,
        "false | cat; true": 0,
        "true | (exit 3)": 3,
        "! true | false": 0,
        "if false | false; then :; fi": 0,
        "set -e; false | cat; exit 5": 5,
        "cat > unclosed <<END\na | b": 0,
    }
    for command, code in codes.items():
        hand("bash", None, command=command)
        assert hand.result.exit_code == code, command
    assert (project / "unclosed").read_text() == "a | b\n"
