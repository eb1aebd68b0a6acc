"""A file that Claude may not read stays withheld when only git has it, where the sandbox cannot hide it."""

import pytest

from tests.integration.shell.helpers import commit, git, write

SECRET = "plain words of mine\n"


@pytest.fixture(autouse=True)
def first_commit(project, rules):
    rules(deny=["Read(**/*notes*)", "Read(cfg/prod)"])
    write(project, {"open.txt": "open words\n", "cfg/dev": "1\n"})
    commit(project)


@pytest.fixture
def deleted(project):
    write(project, {"notes.txt": SECRET, "cfg/prod": SECRET})
    commit(project)
    git(project, "rm", "-q", "notes.txt", "cfg/prod")
    commit(project)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("git show HEAD~:notes.txt", "notes.txt"),
        ("git blame HEAD~ -- notes.txt", "notes.txt"),
        ("cd cfg && git blame HEAD~ -- prod", "prod"),
        ("git -C cfg show HEAD~:./prod", "prod"),
        ("git -C cfg show HEAD~:../notes.txt", "../notes.txt"),
    ],
)
def test_a_command_that_names_it_is_refused(session, deleted, command, name):
    assert f"withhold {name}" in session()("bash", "refused", command=command)


def test_it_is_withheld_if_only_a_merged_branch_had_it(session, project):
    git(project, "checkout", "-qb", "side")
    write(project, {"notes.txt": SECRET})
    commit(project)
    git(project, "rm", "-q", "notes.txt")
    commit(project)
    git(project, "checkout", "-q", "-")
    git(project, "merge", "--no-ff", "-qm", "Merge", "side")
    git(project, "branch", "-D", "side")
    git(project, "reflog", "expire", "--expire=now", "--all")
    assert "withhold" in session()("bash", "refused", command="git show HEAD^2~:notes.txt")


@pytest.mark.parametrize("command", ["git show :notes.txt", "git grep --cached words"])
def test_it_is_withheld_if_it_was_only_staged(session, project, command):
    write(project, {"notes.txt": SECRET})
    git(project, "add", "notes.txt")
    (project / "notes.txt").unlink()
    assert "withhold" in session()("bash", "refused", command=command)


@pytest.mark.parametrize(
    "command",
    [
        "git grep words HEAD~",
        "git grep -h -e words HEAD~ -- cfg",
        "git grep words HEAD~:cfg",
        "cd cfg && git --no-pager grep words HEAD~",
        "git grep words $(git rev-list --all)",
        "git grep words `git rev-list --all`",
        "git rev-list --all | xargs git grep words",
        "git grep -E 'pass|words' HEAD~ # Look.",
        "git grep -n '=>' HEAD~",
        "GIT_PAGER=cat timeout 20 git -C . grep words HEAD~",
        "sh -c 'git grep words HEAD~'",
    ],
)
def test_a_history_that_holds_it_is_not_searched(session, deleted, command):
    assert "`git grep` could show" in session()("bash", "refused", command=command)


def test_a_commit_made_during_the_session_counts(session, project):
    hand = session()
    hand("bash", command="git grep words HEAD")
    write(project, {"notes.txt": SECRET})
    commit(project)
    git(project, "rm", "-q", "notes.txt")
    commit(project)
    assert "`git grep` could show" in hand("bash", "refused", command="git grep words HEAD~")


def test_a_folder_that_is_only_listed_does_not_stop_a_command(session, project):
    write(project, {"cfg/prod": SECRET})
    assert "withhold" not in session(sandbox=False)("bash", command="ls cfg && echo prod")


def test_a_history_that_never_held_one_is_searched(session, project):
    write(project, {"notes.txt": SECRET})
    assert "HEAD:open.txt:open words" in session()("bash", command="git grep words HEAD")


@pytest.mark.parametrize(
    "command",
    [
        "git log -- . ':!*notes*'",
        "git log --grep 'fix: notes'",
        "echo 'digit: notes'",
        "echo 'use git grep here'",
        "git log | grep First",
    ],
)
def test_words_that_only_look_like_a_read_do_not_stop_a_command(session, deleted, command):
    assert "withhold" not in session()("bash", command=command)
