import json

from sidecar.core.hosts.claude.permissions import Permissions
from tests.support.repository import commit_all, run_git


def save(folder, name, **rules):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude" / name).write_text(json.dumps({"permissions": rules}))


def test_a_repositorys_own_allow_counts_only_once_claude_trusts_the_folder(project, home):
    save(project, "settings.json", allow=["mcp__db"])
    assert not Permissions(project).allows_mcp("db", "drop")
    (home / ".claude.json").write_text(json.dumps({"projects": {project.as_posix(): {"hasTrustDialogAccepted": True}}}))
    assert Permissions(project).allows_mcp("db", "drop")


def test_ask_cancels_allow_and_names_are_matched_as_claude_writes_them(project, home):
    save(home, "settings.json", allow=["mcp__db"], ask=["mcp__db__drop"], deny=["mcp__db__notes_delete"])
    rules = Permissions(project)
    assert rules.allows_mcp("db", "add")
    assert not rules.allows_mcp("db", "drop")
    assert rules.denies_mcp("db", "notes.delete")


def test_the_main_checkouts_denials_hold_in_a_worktree(project):
    (project / "a").write_text("")
    commit_all(project)
    run_git(project, "worktree", "add", "-q", "../tree")
    save(project, "settings.local.json", deny=["Read(./vault/**)"])
    tree = project.with_name("tree")
    assert Permissions(tree).denies(tree / "vault" / "key", writing=False)
