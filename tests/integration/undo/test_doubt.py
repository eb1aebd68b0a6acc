"""Whose a change is, and what undo does when it cannot know."""

import asyncio
import os
import subprocess
import sys
from functools import partial

import pytest

from sidecar.core.domain.errors import Refused, UndoInDoubt
from sidecar.core.domain.values import Context, Parent
from sidecar.core.store import writer
from sidecar.frontends.mcp.wording import in_tool_terms
from tests.integration.shell.helpers import commit, git, logged, write
from tests.integration.undo.ended import ended, files
from tests.support.transcripts import Transcript

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def in_doubt(session, repository, commands):
    """A session that wrote own.py, and during whose slow command cart.py and src/tax.py changed."""
    hand = session()
    hand("write", path="own.py", content="1\n")
    commands.slow(hand, "sed -n 1,40p cart.py; echo 3 > src/tax.py", lambda: write(repository, {"cart.py": "mine\n"}))
    return ended(hand)


@pytest.fixture
def claude(home, repository):
    transcript = Transcript(home, repository).prompt("Go")
    parent = Parent(session_id="a", transcript=str(transcript.path), found_by="", end=transcript.path.stat().st_size)
    return transcript, Context(parent=parent)


def test_where_undo_cannot_ask_it_changes_nothing_and_names_the_options(in_doubt, sidecar, repository):
    before = files(repository)
    done = sidecar("undo", in_doubt.id, expect=1)
    assert all(word in done.stderr for word in ("cart.py", "src/tax.py", "--doubtful", "--no-doubtful", "--keep PATH"))
    assert files(repository) == before


def test_over_mcp_it_names_the_arguments(in_doubt):
    with pytest.raises(UndoInDoubt) as doubt:
        in_doubt.undo()
    assert all(word in in_tool_terms(doubt.value.message) for word in ("doubtful=true", "doubtful=false", "keep PATH"))


@pytest.mark.parametrize(
    ("options", "cart", "tax"),
    [
        (["--no-doubtful"], "mine\n", "3\n"),
        (["--doubtful"], "total = 1\n", "rate = 2\n"),
        (["--doubtful", "--keep", "./cart.py"], "mine\n", "rate = 2\n"),
        (["--keep", "cart.py", "--keep", "src"], "mine\n", "3\n"),
    ],
)
def test_options_take_or_leave_them(in_doubt, sidecar, repository, options, cart, tax):
    sidecar("undo", in_doubt.id, *options)
    assert [(repository / name).read_text() for name in ("cart.py", "src/tax.py")] == [cart, tax]
    assert not (repository / "own.py").exists()


@pytest.mark.parametrize(("typed", "code", "tax"), [("what\ne\nn\ny\n", 0, "rate = 2\n"), ("q\n", 1, "3\n")])
def test_on_a_terminal_it_asks(in_doubt, repository, typed, code, tax):
    ours, theirs = os.openpty()
    os.write(ours, typed.encode())
    command = [os.path.join(os.path.dirname(sys.executable), "sidecar"), "undo", in_doubt.id]  # noqa: PTH118, PTH120
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert done.returncode == code
    assert [(repository / name).read_text() for name in ("cart.py", "src/tax.py")] == ["mine\n", tax]


def test_a_mistyped_keep_is_refused_before_anything_is_taken(in_doubt, repository):
    with pytest.raises(Refused, match="names no file"):
        in_doubt.undo(doubtful=True, keep=["cart.pu"])
    assert (repository / "cart.py").read_text() == "mine\n"


def test_the_fold_and_the_diff_say_how_each_file_stands(in_doubt):
    assert "# cart.py changed while a command ran" in in_doubt.diff()
    in_doubt.undo(doubtful=True, keep=["cart.py"])
    lines = {line.split()[1]: line for line in in_doubt.read().splitlines() if line.startswith("- ")}
    assert "doubtful" in lines["cart.py"]
    assert "undone" not in lines["cart.py"]
    assert lines["own.py"].endswith("(created; since undone)")


def test_after_a_redo_a_doubtful_change_is_asked_about_again(in_doubt):
    in_doubt.undo(doubtful=True)
    in_doubt.undo(redo=True)
    with pytest.raises(UndoInDoubt):
        in_doubt.undo()


def test_an_edit_and_a_slow_formatter_are_asked_about_and_then_all_taken_back(session, project, commands):
    write(project, {f"src/{number}.py": LINES for number in range(500)})
    commit(project)
    before, hand = files(project), session()
    hand("read", path="src/0.py")
    hand("edit", path="src/0.py", old_string="line 0", new_string="line zero")
    commands.slow(hand, "sed -i s/line/LINE/ src/*.py")
    with pytest.raises(UndoInDoubt, match="500 files"):
        ended(hand).undo()
    assert not ended(hand).undo(doubtful=True).clashed
    assert files(project) == before


def test_its_own_edit_is_taken_out_from_under_a_doubtful_one(session, project, commands):
    write(project, {"f": LINES})
    hand = session()
    hand("read", path="f")
    hand("edit", path="f", old_string="line 0", new_string="ours")
    commands.slow(hand, "echo doubtful >> f")
    assert not ended(hand).undo(doubtful=False).clashed
    assert (project / "f").read_text() == LINES + "doubtful\n"
    assert not ended(hand).undo(doubtful=True).clashed
    assert (project / "f").read_text() == LINES


def test_a_switch_of_branch_is_never_taken_unasked(session, repository, commands, confined):
    git(repository, "checkout", "-qb", "other")
    write(repository, {"cart.py": "other\n", "new.py": "1\n"})
    (repository / "src/tax.py").unlink()
    commit(repository)
    git(repository, "checkout", "-q", "-")
    hand = session(sandbox=confined)
    commands.brief(hand, "echo 1 > own.py", lambda: git(repository, "checkout", "-q", "other"))
    in_doubt = {} if confined else dict.fromkeys(["cart.py", "new.py", "src/tax.py"], True)
    assert {event.change.path: event.doubtful for event in logged(hand)} == {"own.py": False} | in_doubt


def test_what_changes_where_no_command_can_write_is_not_its_own(session, repository, commands, sandbox):
    write(repository, {".mcp.json": "{}"})
    hand, theirs = session(), {".mcp.json": "{ }", ".claude/settings.local.json": "{}"}
    commands.brief(hand, "true", lambda: write(repository, theirs))
    assert logged(hand) == []
    assert {name: (repository / name).read_text() for name in theirs} == theirs


def test_claudes_edits_and_another_sidecars_work_are_not_its_own(session, repository, commands, claude):
    transcript, context = claude
    hand, other = session(context=context), session()

    async def meanwhile():
        write(repository, {"cart.py": "Claude's"})
        transcript.edit(repository / "cart.py")
        await other.call("write", path="other.txt", content="3")
        await commands.brief_meanwhile(other, "echo 4 >> other.txt; mv src lib")

    commands.slow(hand, "echo 1 > own.txt", meanwhile)
    assert [event.change.path for event in logged(hand)] == ["own.txt"]
    assert "moved" not in hand.end()


def test_a_file_that_it_overwrote_before_another_sidecar_did_is_still_kept(session, repository, commands):
    write(repository, {".env": "mine\n"})
    hand, other = session(), session()
    commands.slow(hand, "echo 1 > .env", partial(commands.brief_meanwhile, other, "echo 2 > .env"))
    ended(other).undo()
    ended(hand).undo(doubtful=True)
    assert (repository / ".env").read_text() == "mine\n"


def test_two_brief_commands_at_once_each_own_only_their_own_change(session, repository, commands, loop):
    hands = [session(), session()]
    for hand in hands:
        commands.brief(hand, "true")

    async def both():
        await asyncio.gather(*(hand.call("bash", command=f"echo > {hand.id}; sleep 0.1") for hand in hands))

    loop.run(both())
    assert [[event.change.path for event in logged(hand)] for hand in hands] == [[hand.id] for hand in hands]


@pytest.mark.parametrize(("tool", "doubtful"), [("Bash", False), ("Edit", True)])
def test_a_change_is_not_given_up_to_a_call_of_claudes_that_has_not_ended(
    session, repository, commands, claude, tool, doubtful
):
    transcript, context = claude
    hand = session(context=context)
    transcript.call(tool, {"command": "sed -i s/a/b/ cart.py", "file_path": str(repository / "cart.py")})
    commands.brief(hand, "sed -i s/1/2/ *.py")
    assert [event.doubtful for event in logged(hand)] == [doubtful]


def test_claude_is_not_blamed_for_an_edit_that_it_has_not_made(session, repository, claude):
    transcript, context = claude
    hand = session(context=context)
    hand("write", path="new.py", content="1")
    transcript.call("Edit", {"file_path": str(repository / "new.py")})
    write(repository, {"new.py": "the user's"})
    assert "new.py: changed after the sidecar wrote it\n" in hand.end()


def test_a_clock_that_steps_back_changes_nothing(session, project, commands, monkeypatch):
    write(project, {"f": "0\n"})
    hand = session()
    commands.brief(hand, "echo 1 > f")
    monkeypatch.setattr(writer, "now", lambda: "2001-01-01T00:00:00.000Z")
    commands.brief(hand, "echo 2 > f")
    assert "-0\n+2\n" in ended(hand).diff()
    assert not ended(hand).undo().clashed
    assert (project / "f").read_text() == "0\n"
