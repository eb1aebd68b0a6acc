import errno
import json
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from sidecar.core.commands import merging
from sidecar.core.commands.apply import apply, has_unapplied_work
from sidecar.core.commands.undo import undo
from sidecar.core.config.reading import read_config
from sidecar.core.store.store import open_store
from sidecar.core.system.paths import session_dir
from sidecar.core.workspace.copy import trash
from sidecar.core.workspace.files import state
from tests.integration.files.conftest import Hand
from tests.integration.shell.helpers import write
from tests.support.program import eventually
from tests.support.provider import Reply, call


@pytest.fixture
def worked(session):
    """The id of an isolated session that has run a command and ended."""

    def work(command):
        hand = session(isolate=True)
        hand("bash", command=command)
        hand.end()
        return hand.id

    return work


def applied(session_id):
    return apply(open_store(), read_config(), session_id, "cli")


def has_copy(session_id):
    return (session_dir(session_id) / "copy").exists()


def test_ignored_files_are_carried_but_not_packages_or_caches(worked, repository):
    write(repository, {".git/info/exclude": "reports/\n"})
    command = "mkdir reports node_modules __pycache__; for d in *; do [ -d $d ] && echo 1 > $d/new; done; true"
    assert applied(worked(command)).text.splitlines() == ["Merged reports/new", "Merged src/new"]
    assert (repository / "reports/new").read_text() == "1\n"


def test_commits_in_the_copy_arrive_as_changed_files(worked, repository):
    head = (repository / ".git/logs/HEAD").read_text()
    applied(worked("git mv cart.py basket.py && git -c user.name=T -c user.email=t@t commit -qm Moved"))
    assert sorted(file.name for file in repository.glob("*.py")) == ["basket.py"]
    assert (repository / ".git/logs/HEAD").read_text() == head


def test_no_protected_file_and_no_git_folder_is_carried(worked, repository):
    command = "mkdir -p .claude/skills .codex; touch .claude/skills/a .codex/b .mcp.json; git init -q src; touch kept"
    outcome = applied(worked(command))
    assert "Not carried, since it can make agents run commands: .mcp.json" in outcome.text
    assert not any((repository / name).exists() for name in (".claude", ".codex", ".mcp.json", "src/.git"))
    assert (repository / "kept").exists()


def test_no_link_is_followed_out_of_the_copy_or_the_project(worked, repository, home):
    write(home, {"mine/tax.py": "mine\n"})
    applied(worked(f"rm -r src; ln -s {home}/mine src"))
    assert (repository / "src").is_symlink()
    assert (home / "mine/tax.py").read_text() == "mine\n"
    session_id = worked("mkdir out; echo theirs > out/tax.py")
    (repository / "out").symlink_to(home / "mine")
    assert applied(session_id).clashed
    assert (home / "mine/tax.py").read_text() == "mine\n"


def test_what_was_left_out_of_the_copy_is_not_deleted(worked, repository, monkeypatch):
    monkeypatch.setattr("sidecar.core.workspace.copy.contents.SMALL", (2, 1000))
    kept = dict.fromkeys(("src/tax.py", "data/a", "data/b", "data/c", "dist/a", "dist/b", "dist/c"), "1")
    settings = json.dumps({"permissions": {"deny": ["Read(src/tax.py)"]}})
    write(repository, kept | {".claude/settings.json": settings, ".git/info/exclude": "data/\ndist/\n"})
    assert applied(worked("rm -rf src data/* dist cart.py; true")).text == "Merged cart.py"
    assert all((repository / name).exists() for name in kept)


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_database_in_use_is_left_until_it_is_closed(worked, repository, journal):
    with closing(sqlite3.connect(repository / "shop.data", isolation_level=None)) as database:
        database.executescript(f"pragma journal_mode={journal}; create table t (a)")
    program = "import sqlite3; c = sqlite3.connect('shop.data'); c.execute('insert into t values (1)'); c.commit()"
    session_id = worked(f'python -c "{program}; c.close()"; echo 2 > cart.py')
    with closing(sqlite3.connect(repository / "shop.data")) as database:
        database.execute("select * from t").fetchall()
        outcome = applied(session_id)
    assert outcome.clashed
    assert "shop.data as it is: the database is in use" in outcome.text
    assert (repository / "cart.py").read_text() == "2\n"
    assert has_copy(session_id)
    assert applied(session_id).text == "Merged shop.data"
    assert not has_copy(session_id)


def test_an_ignored_file_that_clashes_holds_nothing_up(worked, repository):
    session_id = worked("echo ours > run.log; echo 2 > cart.py")
    write(repository, {"run.log": "theirs\n"})
    assert applied(session_id).clashed
    assert [(repository / name).read_text() for name in ("run.log", "cart.py")] == ["theirs\n", "2\n"]


def test_nor_does_one_that_cannot_be_read(worked, repository, monkeypatch):
    def state_of(file):
        if file.name == "run.log":  # No mode keeps root from reading it.
            raise PermissionError(errno.EACCES, "Permission denied", str(file))
        return state.state_of(file)

    session_id = worked("echo ours > run.log; echo 2 > cart.py")
    monkeypatch.setattr(merging, "state_of", state_of)
    assert applied(session_id).text.splitlines() == [
        "Merged cart.py",
        "Left run.log as it is: it cannot be read or merged (Permission denied).",
    ]


def test_a_copy_stays_only_while_it_holds_work(worked, repository):
    assert not has_copy(worked("cat cart.py; git stash"))
    assert has_copy(worked("echo 2 > cart.py; git stash"))
    session_id = worked("echo 2 > cart.py")
    assert has_copy(session_id)
    applied(session_id)
    assert not has_copy(session_id)
    undo(open_store(), read_config(), session_id, "cli")
    assert has_unapplied_work(open_store(), session_id)
    assert applied(session_id).text == "Merged cart.py"


def test_a_copy_that_is_slow_to_delete_holds_nobody_up(worked, repository, monkeypatch):
    session_id, done = worked("echo 2 > cart.py"), threading.Event()
    monkeypatch.setattr(trash, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(trash, "remove_tree", lambda _: done.wait())
    applied(session_id)
    done.set()
    assert not has_copy(session_id)
    eventually(lambda: not list(session_dir(session_id).glob("trash-*")))


def test_a_resume_after_apply_and_undo_has_the_work_and_the_projects_news(sidecar, provider, repository):
    provider.script(call("bash", command="echo 2 > cart.py"), Reply("Done"))
    done = sidecar.start("--isolate")
    applied(done.id)
    undo(open_store(), read_config(), done.id, "cli")
    write(repository, {"src/tax.py": "new\n"})
    provider.script(call("bash", command="cat src/tax.py >> cart.py"), Reply("Done"))
    sidecar("resume", done.id, "--no-ui", "--prompt", "More")
    assert applied(done.id).text == "Merged cart.py"
    assert (repository / "cart.py").read_text() == "2\nnew\n"


def test_unlogged_files_are_logged_in_one_transaction(worked, repository, monkeypatch):
    session_id, store = worked("touch first"), open_store()
    write(session_dir(session_id) / "copy", {f"many/{number}": str(number) for number in range(300)})
    writing, transactions = store.writing, []
    monkeypatch.setattr(store, "writing", lambda *terms: transactions.append(1) or writing(*terms))
    assert has_unapplied_work(store, session_id)
    assert len(transactions) == 1


def test_a_copy_of_release_1_0_0_gives_up_its_unlogged_work(worked, repository):
    home = session_dir(session_id := worked("touch first"))
    shutil.rmtree(home / "start")
    (home / "manifest.json").unlink()
    (home / "copy.json").write_text(json.dumps([str(repository), []]))
    time.sleep(0.05)
    write(home / "copy", {"cart.py": "total = 5\n", "late": ""})
    assert applied(session_id).text.splitlines() == ["Merged first", "Merged cart.py", "Merged late"]
    assert has_copy(session_id)


def test_a_project_in_a_monorepo_reads_its_siblings_and_is_told_of_changes_there(loop, repository):
    hand = Hand(loop, repository / "src", "build", {"isolate": True})
    assert "total = 1" in hand("read", path="../cart.py")
    hand("bash", command="echo 2 > ../cart.py; touch ../build.log")
    hand.end()
    assert applied(hand.id).text.splitlines()[1:] == [
        f"Too large or outside the project, so copy it yourself: {session_dir(hand.id)}/copy/cart.py"
    ]
