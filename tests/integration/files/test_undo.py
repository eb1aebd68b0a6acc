import random
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidecar.core.api import Sidecar
from sidecar.core.commands.undo import redo, undo
from sidecar.core.config.reading import read_config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.store.store import open_store
from sidecar.core.workspace.diffs import read_diff
from sidecar.core.workspace.files.state import git_mode, state_of
from tests.support.provider import call
from tests.support.repository import commit_all, run_git
from tests.support.transcripts import Transcript

LINES = "".join(f"line {number}\n" for number in range(20))


def tree(folder):
    states = {path.relative_to(folder): state_of(path) for path in folder.rglob("*") if ".git" not in path.parts}
    return {name: state and (state.data, git_mode(state)) for name, state in states.items()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no run bit, and no links for all")
def test_the_diff_applies_and_undo_and_redo_are_exact(session, project, tmp_path):
    for name, data in {
        "crlf": b"a\r\nb\r\n",
        "bare": b"no end",
        "gone": b"x\n",
        "run.sh": b"x\n",
        "empty": b"",
    }.items():
        (project / name).write_bytes(data)
    commit_all(project)
    twin, before, tools = shutil.copytree(project, tmp_path / "twin"), tree(project), session()
    tools("read", path="crlf")
    tools("edit", path="crlf", old_string="b", new_string="c")
    tools("write", path='new dir/購物 "車".txt', content="hi")
    tools("bash", command="rm gone empty; chmod +x run.sh; echo more >> bare; touch blank; ln -s bare link")
    with pytest.raises(Refused, match="still running"):
        undo(open_store(), read_config(), tools.id, "cli")
    assert "WARNING" not in tools.end()
    after = tree(project)

    run_git(twin, "apply", "--whitespace=nowarn", stdin=read_diff(open_store(), read_config(), tools.id).encode())
    assert tree(twin) == after
    assert not undo(open_store(), read_config(), tools.id, "cli").clashed
    assert tree(project) == before
    assert "no changes" in undo(open_store(), read_config(), tools.id, "cli").text
    assert not redo(open_store(), read_config(), tools.id, "cli").clashed
    assert tree(project) == after
    assert Sidecar().verify().problems == []


def test_undo_leaves_what_others_did_before_between_and_after(session, project):
    for name in ("between", "after", "alone"):
        (project / name).write_text(LINES, newline="")
    tools = session()
    for name in ("between", "after", "alone"):
        tools("read", path=name)
        tools("edit", path=name, old_string="line 0", new_string="ours")
    (project / "between").write_text((project / "between").read_text().replace("line 9", "THEIRS"), newline="")
    tools("read", path="between")
    tools("edit", path="between", old_string="line 19", new_string="ours too")
    tools.end()
    (project / "after").write_text("THEIRS")

    assert "THEIRS" not in read_diff(open_store(), read_config(), tools.id)
    outcome = undo(open_store(), read_config(), tools.id, "cli")
    assert outcome.clashed
    assert "after: it has changed since" in outcome.text
    assert (project / "between").read_text() == LINES.replace("line 9", "THEIRS")
    assert (project / "after").read_text() == "THEIRS"
    assert (project / "alone").read_text() == LINES


def test_the_diff_is_redacted_and_names_what_will_not_apply(session, project):
    token = "ghp_" + "a1B2c3D4e5" * 4
    (project / "conf").write_text(f"token = {token}\ndebug = no\n")
    tools = session()
    tools("read", path="conf")
    tools("edit", path="conf", old_string="no", new_string="yes")
    assert token not in read_diff(open_store(), read_config(), tools.id)
    assert read_diff(open_store(), read_config(), tools.id).startswith("# conf will not apply")


def test_a_conflict_with_claude_is_named_in_the_fold_the_metadata_and_the_replay(sidecar, provider, home, project):
    file, claude = project / "cart.py", Transcript(home, project).turn("Fix it", "On it")
    file.write_text("start")

    def claude_goes_on(_):
        file.write_text("Claude's")
        claude.edit(file)
        for number in range(6):
            claude.turn(f"More {number}", "OK")
        return call("write", path="cart.py", content="ours")

    provider.script(call("read", path="cart.py"), claude_goes_on, call("write", path="other.py", content="x"))
    done = sidecar.start()
    assert "so its write was refused (by Claude)" in done.stdout
    assert "6 turns" in done.stdout
    assert "Drift Warning" in done.stdout
    metadata = sidecar.metadata(done.id)
    assert metadata["conflicts"][0]["who"] == "Claude"
    assert metadata["drift"]["mainTurns"] == 6
    assert "Conflicts: cart.py changed" in sidecar("replay", done.id).stdout
    assert "+++ b/other.py" in sidecar("read", done.id, "--diff").stdout
    sidecar("undo", done.id)
    assert file.read_text() == "Claude's"
    assert not (project / "other.py").exists()


@pytest.mark.parametrize("seed", range(3))
def test_no_edit_vanishes_without_a_way_back_among_two_sidecars_and_an_editor(session, project, loop, seed):
    chance, names = random.Random(seed), ["a", "b", "c"]
    for name in names:
        (project / name).write_bytes(b"start\n")
    sidecars, made, views = [session(), session()], [], {}
    for step in range(90):
        name, who, mark = chance.choice(names), chance.randrange(3), f"edit {step}\n"
        if who == 2:
            with (project / name).open("a", newline="") as file:
                file.write(mark)
            made.append(mark)
        elif (who, name) not in views or chance.random() < 0.45:
            views[who, name] = (project / name).read_text()
            sidecars[who]("read", path=name)
        else:  # It writes the whole file from what it remembers.
            sidecars[who]("write", None, path=name, content=views[who, name] + mark)
            if sidecars[who].result.outcome == "ok":
                views[who, name] += mark
                made.append(mark)

    def on_disk():
        return "".join((project / name).read_text() for name in names)

    assert all(mark in on_disk() for mark in made)
    assert all("FILE CONFLICT WARNING" in tools.end() for tools in sidecars)
    store, own = open_store(), []
    for tools in sidecars:
        undo(open_store(), read_config(), tools.id, "cli")
        for record in store.records(tools.id, only=[e.ChangesUndone]):
            own += [store.blob(change.before).decode() for change in record.event.changes]
    assert all(mark in on_disk() + "".join(own) for mark in made)


def test_of_sidecars_that_write_at_the_same_moment_one_wins(sidecar, provider, project):
    (project / "f").write_text("start")
    together = threading.Barrier(3, timeout=90)

    def respond(request):
        if len(request.tool_results) != 1:
            return "Done" if request.tool_results else call("read", path="f")
        return call("write", path="f", content=f"by {together.wait()}")

    provider.respond = respond
    with ThreadPoolExecutor() as pool:
        folds = list(pool.map(lambda _: sidecar.start().stdout, range(3)))
    assert sorted("write was refused" in fold for fold in folds) == [False, True, True]


def test_own_commands_on_an_ignored_file_that_was_read_raise_no_alarm_and_can_be_undone(session, project):
    (project / ".gitignore").write_text("*.log\n")
    (project / "test.log").write_text("start")
    tools = session()
    tools("read", path="test.log")
    tools("bash", command="echo again > test.log")
    assert "Drift Warning" not in tools.end()
    undo(open_store(), read_config(), tools.id, "cli")
    assert (project / "test.log").read_text() == "start"


def test_the_diff_of_a_session_in_a_subfolder_applies_there(sidecar, provider, project):
    (project / "web").mkdir()
    (project / "web" / "a").write_text("x")
    commit_all(project)
    provider.script(call("write", path="new", content="hi\n"))
    session = sidecar.start("--isolate", cwd=project / "web").id
    run_git(project / "web", "apply", stdin=sidecar("read", session, "--diff").stdout.encode())
    assert (project / "web" / "new").read_text() == "hi\n"
