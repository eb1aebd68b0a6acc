import os
import threading
import time
from types import SimpleNamespace

import pytest

from sidecar.core.commands.undo import undo
from sidecar.core.config.reading import read_config
from sidecar.core.store.store import open_store
from sidecar.core.system.paths import session_dir
from tests.integration.shell.helpers import changes, commit, contents, git, write
from tests.support.program import eventually
from tests.support.provider import Call, Reply


def age(folder):
    """Git reads a file again if it is as new as the index, which would hide what these tests are about."""
    for file in folder.rglob("*"):
        if ".git" not in file.parts:
            os.utime(file, (time.time() - 60,) * 2, follow_symlinks=False)


@pytest.mark.parametrize("kind", ["repository", "subfolder", "ignored subfolder", "plain"])
def test_every_kind_of_change_is_logged_and_can_be_undone(session, project, tmp_path, kind):
    write(project, {"a.py": "1\n", "gone.py": "2\n", "run.sh": "3\n", "same.py": "4\n", "dirty.py": "5\n"})
    write(project, {".gitignore": "*.log\n"})
    age(project)
    if kind != "plain":
        write(tmp_path, {".gitignore": "home\n" + "shop\n" * (kind == "ignored subfolder")})
        commit(project if kind == "repository" else tmp_path)
    write(project, {"dirty.py": "mine\n", "new é.txt": "untracked\n"})
    before, hand = contents(project), session()
    hand(
        "bash",
        command="echo 9 | tee a.py dirty.py new* x.log; rm gone.py; chmod +x run.sh; touch same.py; ln -s a.py l",
    )
    hand("bash", command="echo 8 > a.py; mkdir node_modules; touch node_modules/x; mkfifo pipe")
    assert changes(hand) == {
        "a.py": (b"9\n", b"8\n"),
        "dirty.py": (b"mine\n", b"9\n"),
        "new é.txt": (b"untracked\n", b"9\n"),
        "gone.py": (b"2\n", None),
        "run.sh": (b"3\n", b"3\n"),
        "x.log": (None, b"9\n"),
        "l": (None, b"a.py"),
    }
    assert "WARNING" not in hand.end()
    undo(open_store(), read_config(), hand.id, "cli", doubtful=True)
    assert contents(project) == before | {project / "node_modules/x": b""}


def test_the_bytes_are_the_disks_and_no_filter_runs(session, project, home):
    git(project, "init", "-q")
    git(project, "config", "filter.upper.clean", "touch ~/ran; tr a-z A-Z")
    write(project, {".gitattributes": "*.txt text eol=crlf\n*.up filter=upper\n", "a.txt": "1\r\n", "b.up": "low\n"})
    write(project, {"c.py": "1\n"})
    age(project)
    commit(project)
    git(project, "update-index", "--assume-unchanged", "c.py")
    git(project, "update-index", "--split-index")
    git(project, "config", "core.fsmonitor", "touch ~/ran")
    write(project, {"c.py": "local\n"})
    (home / "ran").unlink()
    before, hand = contents(project / ".git"), session(sandbox=False)
    hand("bash", command="rm a.txt b.up c.py")
    assert changes(hand) == {"a.txt": (b"1\r\n", None), "b.up": (b"low\n", None), "c.py": (b"local\n", None)}
    assert contents(project / ".git") == before
    assert not (home / "ran").exists()


def test_submodules_and_new_repositories_are_tracked(session, repository):
    write(repository, {"lib/a.py": "1\n"})
    commit(repository / "lib")
    commit(repository)
    hand = session()
    hand("bash", command="echo 2 > lib/a.py; git init -q new; echo 3 > new/b.py")
    assert changes(hand) == {"lib/a.py": (b"1\n", b"2\n"), "new/b.py": (None, b"3\n")}


def test_a_change_of_ignore_rules_neither_creates_nor_deletes_files(session, repository):
    write(repository, {".env": "A=1\n", "draft.md": "mine\n"})
    hand = session()
    hand("bash", command="echo draft.md > .gitignore")
    assert list(changes(hand)) == [".gitignore"]


def test_changes_between_commands_are_not_ours_and_raise_a_conflict(session, repository):
    hand = session()
    hand("read", path="cart.py")
    hand("bash", command="true")
    write(repository, {"cart.py": "theirs\n", "src/tax.py": "theirs\n"})
    hand("bash", command="echo ours > cart.py")
    assert changes(hand) == {"cart.py": (b"theirs\n", b"ours\n")}
    assert "FILE CONFLICT WARNING" in hand.end()


def test_the_index_is_read_while_the_model_thinks_and_what_changes_meanwhile_is_not_the_commands(
    sidecar, provider, repository
):
    gate = threading.Event()
    provider.script(Reply("Let me see.", [Call("bash", {"command": "echo 3 >> cart.py"})], hold=gate), "Done.")
    session_id = sidecar.detach()
    eventually(lambda: list(session_dir(session_id).glob("snapshots-*/snapshot.db")))
    write(repository, {"cart.py": "total = 2\n", "src/tax.py": "rate = 3\n", "notes.txt": "mine\n"})
    commit(repository)
    gate.set()
    sidecar("wait", session_id)
    assert changes(SimpleNamespace(id=session_id)) == {"cart.py": (b"total = 2\n", b"total = 2\n3\n")}


def test_a_command_cannot_put_a_placeholder_in_a_secrets_place(session, repository):
    write(repository, {".env": "PORT=1\nDB_PASSWORD=Tr0ub4dor9xQ\n"})
    hand = session()
    seen = hand("bash", command="cat .env")
    assert "read and edit" in hand("bash", "refused", command=f"cat > .env <<'EOF'\n{seen}\nEOF")
    assert "Tr0ub4dor" not in hand("bash", command=f"echo '{seen}'")
    assert "Tr0ub4dor" in (repository / ".env").read_text()


def test_a_name_that_the_log_cannot_hold_is_still_in_the_fold(session, project):
    hand = session()
    hand("bash", command="touch $'\\xff'")
    assert "no copy is kept" in hand.end()
