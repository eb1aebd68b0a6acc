import json
import shutil
import subprocess

import pytest

from sidecar.core.agents.lookup import find_agent
from tests.integration.shell.helpers import commit, git, write


@pytest.fixture
def branch(project):
    write(project, {"cart.py": "def total():\n    one = 1\n\n\n\n\n    return one\n", "vault": "HIDDEN\n"})
    commit(project)
    git(project, "branch", "-m", "main")
    git(project, "tag", "v1")
    git(project, "checkout", "-qb", "discount")
    write(project, {"cart.py": "def total():\n    one = 1\n\n\n\n\n    return one - 1\n"})
    git(project, "commit", "-qam", "Take one off")
    return project


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        ("branch", "* discount\n  main"),
        ("branch --show-current", "discount"),
        ("tag", "v1"),
        ("rev-parse --abbrev-ref HEAD", "discount"),
        ("rev-list --count main..HEAD", "1"),
        ("ls-files", "cart.py"),
        ("ls-tree -r --name-only main", "cart.py"),
        ("describe --tags", "v1-1-g"),
        ("log -L 7,7:cart.py", "+    return one - 1"),
        ("log -L:total:cart.py", "Take one off"),
        ("diff -W main", " def total():"),
        ("merge-base --is-ancestor HEAD main", "[exit code 1]"),
        ('["log", "-1", "--format=%s"]', "Take one off"),
    ],
)
def test_it_has_what_a_reviewer_needs(session, branch, args, shown):
    assert shown in session("plan")("git", args=args)


def test_the_merge_base_is_found(session, branch):
    assert session("plan")("git", args="merge-base main HEAD") == git(branch, "rev-parse", "main")


@pytest.mark.parametrize(
    "args", ["branch new", "branch -D main", "branch -m new", "branch -v new", "tag v2", "tag -d v1"]
)
def test_no_branch_or_tag_can_be_changed(session, branch, args):
    before = git(branch, "for-each-ref")
    session("plan")("git", None, args=args)
    assert git(branch, "for-each-ref") == before


@pytest.mark.parametrize("args", ["log -L1,1:vault", "log -L 1,1:vault", "log -W", "log --graph -W", "log --check"])
def test_the_new_options_show_no_forbidden_file(session, branch, args):
    write(branch, {".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./vault)"]}})})
    assert "HIDDEN" not in session("plan")("git", None, args=args)


@pytest.mark.parametrize("args", ["show main:vault", "diff main:vault main:cart.py", "blame main -- vault"])
def test_a_forbidden_file_that_is_only_in_the_history_is_refused(session, branch, args):
    write(branch, {".opencode/agents/shy.md": "---\npermission:\n  read: {vault: deny}\n---\nHi"})
    (branch / "vault").unlink()
    assert "may not read vault" in session(find_agent("shy", branch))("git", "refused", args=args)


def test_a_forbidden_file_is_refused_though_a_folder_has_taken_its_name(session, branch):
    write(branch, {".opencode/agents/shy.md": "---\npermission:\n  read: {vault: deny}\n---\nHi"})
    (branch / "vault").unlink()
    (branch / "vault").mkdir()
    assert "may not read vault" in session(find_agent("shy", branch))("git", "refused", args="show main:vault")


@pytest.mark.parametrize(
    "args",
    ["log main --since 00:00", "blame -L 1,2 main cart.py", "show main:cart.py", "log -- . :!docs", "log -- :/"],
)
def test_an_agent_that_may_read_only_one_file_can_name_revisions_and_values(session, branch, args):
    rules = 'read: {"*": deny, cart.py: allow}\n  git: allow'
    write(branch, {".opencode/agents/shy.md": f"---\npermission:\n  {rules}\n---\nHi"})
    assert "may not" not in session(find_agent("shy", branch))("git", args=args)


def test_a_pipe_is_named_as_the_fault(session, branch):
    assert "no shell here" in session("plan")("git", "failed", args="log --oneline | head -3")


@pytest.mark.parametrize("agent", ["plan", "verify"])
def test_in_a_commits_hook_it_shows_what_will_be_committed(session, branch, monkeypatch, agent):
    index = branch / ".git" / "index.lock"  # As `git commit -a` leaves things while its hook runs.
    shutil.copy(branch / ".git" / "index", index)
    write(branch, {"cart.py": "staged = 1\n"})
    monkeypatch.setenv("GIT_INDEX_FILE", str(index))
    subprocess.run(["git", "add", "cart.py"], cwd=branch, check=True)
    assert "+staged = 1" in session(agent)("git", args="diff --cached")


def test_another_repositorys_index_is_not_used(session, branch, tmp_path, monkeypatch):
    (tmp_path / "index").write_text("foreign")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert session("plan")("git", args="diff --cached") == "(no output)"
