"""Nothing is destroyed without a copy."""

import hashlib
import os
import sqlite3
import time
from contextlib import closing

import pytest

from sidecar import Sidecar
from sidecar.core.commands.only_copies import only_copies
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.events import OutsideChangeSeen
from sidecar.core.store.store import open_store
from sidecar.core.system.paths import data_dir, session_dir
from sidecar.core.workspace.files import categories
from tests.integration.shell.helpers import commit, git, write
from tests.integration.undo.ended import ended, files
from tests.support.program import eventually

ENV = "PORT=1\nGREETING=violet harbour mornings\n"


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(categories, "LARGEST_FILE", 100)


def test_an_ignored_file_that_a_command_replaces_is_in_the_fold_and_comes_back(session, repository, commands):
    write(repository, {".env": ENV, ".env.example": "PORT=\n"})
    (repository / ".env").chmod(0o600)
    hand = session()
    commands.brief(hand, "cp .env.example .env")
    assert ".env (edited; ignored)" in hand.end()
    assert not ended(hand).undo().clashed
    assert (repository / ".env").read_text() == ENV
    assert (repository / ".env").stat().st_mode & 0o777 == 0o600


def test_git_clean_can_be_undone_but_for_dependencies(session, repository, commands):
    write(repository, {".env": ENV, "logs/a.log": "1", "draft.md": "mine"})
    before = files(repository)
    write(repository, {"node_modules/x/index.js": "1"})
    hand = session()
    commands.brief(hand, "git clean -fdx")
    assert "node_modules (deleted; ignored; no copy is kept)" in hand.end()
    assert not ended(hand).undo().clashed
    assert files(repository) == before


@pytest.mark.parametrize("command", ["cp .env.example .env", "rm .env", "mv .env kept.txt; echo >> kept.txt"])
@pytest.mark.parametrize("in_git", [True, False])
def test_a_removed_env_files_values_are_in_no_diff_fold_or_replay(session, project, commands, command, in_git):
    write(project, {".env": ENV, ".env.example": "PORT=\n"} | ({".gitignore": ".env\n"} if in_git else {}))
    if in_git:
        commit(project)
    hand = session()
    commands.brief(hand, command)
    handle = ended(hand)
    assert "left out" in handle.diff()
    assert "violet" not in handle.diff() + handle.read() + str(handle.replay())


def test_what_gits_global_rules_ignore_is_left_out_of_the_diff(session, repository, commands, home):
    write(home / os.environ.get("XDG_CONFIG_HOME", ".config"), {"git/ignore": "local.ini\n"})
    write(repository, {"local.ini": "violet\n"})
    hand = session()
    commands.brief(hand, "rm local.ini")
    assert ended(hand).diff().startswith("# local.ini will not apply: it is ignored")


@pytest.mark.parametrize("command", ["rm data.log", ": > data.log", "mv cart.py data.log"])
def test_a_file_too_large_to_keep_is_read_only(session, repository, commands, sandbox, small_limit, command):
    write(repository, {"data.log": "x" * 200})
    assert "sandboxWritable" in commands.brief(session(), command)
    assert (repository / "data.log").read_text() == "x" * 200


def test_an_ignored_folder_too_large_to_keep_is_read_only_unless_it_is_built(
    session, repository, commands, sandbox, monkeypatch
):
    monkeypatch.setattr(categories, "MOST_FILES", {"source": 100, "ignored": 2, "generated": 2})
    write(repository, {f"{folder}/{n}": "x" for folder in ("photos", "dist") for n in range(3)})
    write(repository, {".gitignore": "photos\ndist\n"})
    commands.brief(session(), "rm -r photos dist")
    assert len(list((repository / "photos").iterdir())) == 3
    assert not (repository / "dist").exists()


def test_sandbox_writable_opens_a_large_file_and_undo_admits_that_it_is_gone(
    session, repository, commands, sandbox, small_limit, home
):
    write(repository, {"data/big.log": "x" * 200})
    write(home, {".config/sidecar/config.json": f'{{"sandboxWritable": ["{repository}/data"]}}'})
    hand = session()
    commands.brief(hand, "rm data/big.log")
    assert "data/big.log (deleted; ignored; no copy is kept)" in hand.end()
    assert ended(hand).undo().clashed


def test_a_large_file_that_a_command_made_is_its_own_to_remove(session, repository, commands, sandbox, small_limit):
    hand = session()
    commands.brief(hand, "seq 1000 > out.txt")
    commands.brief(hand, "rm out.txt")
    assert not (repository / "out.txt").exists()
    assert not ended(hand).undo().clashed


def test_a_file_that_grows_too_large_is_not_deleted_and_its_old_content_is_kept(
    session, repository, commands, small_limit
):
    hand = session()
    commands.brief(hand, "seq 1000 >> cart.py")
    assert "remove it yourself" in (told := ended(hand).undo().text)
    assert "as asked" not in told
    (repository / "cart.py").unlink()
    assert not ended(hand).undo().clashed
    assert (repository / "cart.py").read_text() == "total = 1\n"


@pytest.mark.parametrize("is_index_stale", [False, True])
def test_no_copy_is_made_of_git_lfs_files_yet_one_comes_back(session, project, commands, is_index_stale):
    data = os.urandom(2**20)
    name = hashlib.sha256(data).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\\noid sha256:{name}\\nsize {len(data)}\\n"
    git(project, "init", "-q")
    git(project, "config", "filter.lfs.clean", f"cat >/dev/null; printf '{pointer}'")
    write(project, {".gitattributes": "*.bin filter=lfs\n", f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": ""})
    for file in (project / "model.bin", next(project.rglob(name))):
        file.write_bytes(data)
    commit(project)
    if is_index_stale:
        os.utime(project / "model.bin", (time.time() - 60,) * 2)
    hand = session()
    commands.brief(hand, "echo hi")
    assert sum(file.stat().st_size for file in session_dir(hand.id).rglob("*")) < len(data) / 2
    commands.brief(hand, "rm model.bin")
    assert not ended(hand).undo().clashed
    assert (project / "model.bin").read_bytes() == data


def test_what_a_background_process_removes_between_commands_can_be_had_back(session, repository, commands, tmp_path):
    write(repository, {".env": ENV})
    hand = session()
    commands.brief(hand, f"(until [ -e {tmp_path}/go ]; do sleep 0.01; done; rm .env) >/dev/null 2>&1 &")
    hand("write", path="own.txt", content="1")
    (tmp_path / "go").touch()
    eventually(lambda: not (repository / ".env").exists())
    assert "own.txt (created)" in hand.end()
    ended(hand).undo(doubtful=True)
    assert (repository / ".env").read_text() == ENV


def test_a_killed_workers_changes_are_reported_and_can_be_undone(sidecar, provider, repository, commands):
    write(repository, {".env": ENV, "backend/app.log": "rows"})
    before = files(repository)
    session_id = commands.killed(sidecar, provider, "echo 2 > cart.py; rm .env; mv backend server")
    fold = sidecar("read", session_id).stdout
    assert "cart.py (edited while a command ran" in fold
    assert ".env (deleted while a command ran" in fold
    sidecar("undo", session_id, "--doubtful")
    assert files(repository) == before
    assert not list(data_dir().rglob("snapshots-*"))
    assert not (repository / ".codex").exists()


@pytest.mark.parametrize("new", ["new.py", "src/cart.py"])
def test_what_is_written_long_after_a_kill_is_not_the_commands(sidecar, provider, repository, commands, tmp_path, new):
    (tmp_path / "inode").hardlink_to(repository / "cart.py")
    session_id = commands.killed(sidecar, provider, "rm cart.py")
    (tmp_path / "inode").rename(repository / new)  # As when a new file gets the deleted one's inode.
    os.utime(next(session_dir(session_id).rglob("command.json")), (time.time() - 60,) * 2)
    write(repository, {"src/tax.py": "mine\n", new: "mine\n"})
    assert Sidecar().session(session_id).metadata().files_modified == ("cart.py",)


def test_a_killed_commands_moves_are_undone_however_late_they_are_seen(sidecar, provider, repository, commands):
    write(repository, {"backend/a.py": "a\n", "backend/b.py": "b\n"})
    before = files(repository)
    session_id = commands.killed(sidecar, provider, "mv backend server; echo 2 >> server/a.py; mv cart.py src")
    os.utime(next(session_dir(session_id).rglob("command.json")), (time.time() - 60,) * 2)
    sidecar("undo", session_id, "--doubtful")
    assert files(repository) == before


def test_delete_refuses_the_only_copy_of_a_file_unless_forced(session, repository, commands):
    write(repository, {".env": ENV, "draft.md": "mine"})
    hand = session()
    commands.brief(hand, "echo > .env; rm draft.md cart.py")
    hand.end()
    with pytest.raises(Refused, match=r"only copy of \.env and 1 other file"):
        Sidecar().delete(hand.id)
    assert Sidecar().delete(hand.id, force=True) == [hand.id]


@pytest.mark.parametrize(
    "command",
    ["rm cart.py", "mv draft.md b.md", "cp draft.md b.md; rm draft.md", "echo 2 >> a.log", "echo ' mine' > draft.md"],
)
def test_delete_does_not_ask_when_no_removed_file_would_be_lost(session, repository, commands, command):
    write(repository, {"draft.md": "mine", "a.log": "1\n"})
    hand = session()
    commands.brief(hand, command)
    assert Sidecar().delete(ended(hand).id) == [hand.id]


@pytest.mark.parametrize("command", ["echo > draft.md", "git show HEAD:cart.py > cart.py"])
def test_delete_refuses_the_only_copy_of_work_that_a_command_overwrote(session, repository, commands, command):
    write(repository, {"draft.md": "mine", "cart.py": "total = 1\nuncommitted = 2\n"})
    hand = session()
    commands.brief(hand, command)
    with pytest.raises(Refused, match="only copy"):
        Sidecar().delete(ended(hand).id)


@pytest.mark.parametrize(("path", "is_guarded"), [(".env", True), ("a.log", True), ("draft.md", False)])
def test_delete_guards_an_ignored_file_that_a_file_tool_overwrote(session, repository, path, is_guarded):
    write(repository, {path: ENV})
    hand = session()
    hand("read", path=path)
    hand("write", path=path, content="PORT=2\n")
    assert only_copies(open_store(), open_store().session(ended(hand).id)) == [path] * is_guarded


def test_undo_does_not_replace_a_database_that_is_open(session, repository, commands):
    with closing(sqlite3.connect(repository / "app.db")) as database:
        database.execute("CREATE TABLE orders (id)")
        hand = session()
        commands.brief(hand, """python -c 'import sqlite3; sqlite3.connect("app.db").execute("CREATE TABLE b (c)")'""")
        assert "the database is in use" in ended(hand).undo().text
    assert not ended(hand).undo().clashed


@pytest.mark.parametrize("isolate", [False, True])
def test_no_diff_shows_what_an_ignored_file_held(session, repository, commands, isolate):
    write(repository, {"logins.log": "ann ottersden\n"})
    hand = session(isolate=isolate)
    commands.brief(hand, "rm logins.log")
    assert "ottersden" not in ended(hand).diff()


@pytest.mark.parametrize("isolate", [False, True])
def test_its_own_background_process_raises_no_conflict(session, repository, tmp_path, isolate):
    hand = session(isolate=isolate)
    hand("write", path="out.txt", content="1\n")
    hand("bash", command=f"(until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo 2 >> out.txt; rm {tmp_path}/go) &")
    (tmp_path / "go").touch()
    eventually(lambda: not (tmp_path / "go").exists())
    hand.end()
    assert not [record for record in hand.run.journal.records if isinstance(record.event, OutsideChangeSeen)]


def test_a_protected_file_that_a_command_made_is_taken_back(session, repository, commands, bubblewrap):
    hand = session()
    commands.brief(hand, "echo {} > .mcp.json")
    ended(hand).undo()
    assert not (repository / ".mcp.json").exists()
