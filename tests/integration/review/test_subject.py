"""What is reviewed, and what the first request holds. A dry run shows both, with no process."""

import json
import os
import re
import shutil
import venv

import pytest

from sidecar import Sidecar
from sidecar.core.domain.errors import Refused
from sidecar.core.workspace.sandbox.confinement import obstacle
from tests.support.environment import missing
from tests.support.repository import commit_all, run_git
from tests.support.transcripts import Transcript


def sent(project, **options):
    return Sidecar(project).dry_run_review(model="openrouter/mock/one", **options).message


def added(project, **options):
    return {line.partition(" + ")[2] for line in sent(project, **options).splitlines() if " + " in line[:8]}


def commit(project, name):
    (project / name).write_text(f"{name}\n")
    run_git(project, "add", name)
    run_git(project, "commit", "-qm", f"Add {name}")


@pytest.fixture
def repository(project):
    (project / "first").write_text("first\n")
    commit_all(project)
    return project


@pytest.fixture
def branch(repository):
    run_git(repository, "checkout", "-qb", "feature")
    commit(repository, "committed")
    run_git(repository, "checkout", "-q", "main")
    commit(repository, "theirs")
    run_git(repository, "checkout", "-q", "feature")
    (repository / "staged").write_text("staged\n")
    run_git(repository, "add", "staged")
    (repository / "first").write_text("unstaged\n")
    (repository / "untracked").write_text("untracked\n")
    return repository


EVERYTHING = {"committed", "staged", "unstaged", "untracked"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, EVERYTHING),
        ({"base": "main"}, EVERYTHING),
        ({"uncommitted": True}, EVERYTHING - {"committed"}),
        ({"staged": True}, {"staged"}),
        ({"commit": "main"}, {"theirs"}),
        ({"commit": "main~1"}, {"first"}),
        ({"trees": ("main~1", "feature")}, {"committed"}),
    ],
)
def test_each_option_chooses_its_subject(branch, options, expected):
    assert added(branch, **options) == expected


def test_the_repository_is_not_written(branch):
    def contents():
        return {file: file.read_bytes() for file in (branch / ".git").rglob("*") if file.is_file()}

    before = contents()
    sent(branch)
    assert contents() == before


def test_a_first_commit(project):
    run_git(project, "init", "-q")
    (project / "a").write_text("new\n")
    assert added(project) == {"new"}


def test_a_detached_head(branch):
    run_git(branch, "checkout", "-q", "--detach")
    assert added(branch) == EVERYTHING


def test_a_default_branch_with_another_name(branch):
    run_git(branch, "branch", "-m", "main", "production")
    assert added(branch) == EVERYTHING


def test_a_worktree(repository, tmp_path):
    run_git(repository, "worktree", "add", "-qb", "side", tmp_path / "side")
    commit(tmp_path / "side", "aside")
    assert added(tmp_path / "side") == {"aside"}


def test_a_local_branch_that_is_behind_its_remote(repository, tmp_path):
    run_git(tmp_path, "clone", "-q", repository, clone := tmp_path / "clone")
    commit(repository, "theirs")
    run_git(clone, "fetch", "-q")
    run_git(clone, "checkout", "-qb", "feature", "origin/main")
    commit(clone, "ours")
    assert added(clone) == {"ours"}


def test_a_shallow_clone(repository, tmp_path):
    commit(repository, "second")
    run_git(tmp_path, "clone", "-q", "--depth=1", repository.as_uri(), clone := tmp_path / "clone")
    (clone / "work").write_text("work\n")
    assert added(clone) == {"work"}
    with pytest.raises(Refused, match="--unshallow"):
        sent(clone, commit="HEAD")


def test_a_merge_under_way(repository):
    run_git(repository, "checkout", "-qb", "feature")
    (repository / "first").write_text("ours\n")
    run_git(repository, "commit", "-qam", "Ours")
    run_git(repository, "checkout", "-q", "main")
    (repository / "first").write_text("theirs\n")
    run_git(repository, "add", "first")
    commit(repository, "merged")
    run_git(repository, "checkout", "-q", "feature")
    with pytest.raises(Exception, match="merge"):
        run_git(repository, "merge", "main")
    assert {"ours", "<<<<<<< HEAD"} <= (lines := added(repository))
    assert "merged" not in lines
    with pytest.raises(Refused, match="Resolve"):
        sent(repository, staged=True)


def test_from_a_subfolder_the_whole_change_is_reviewed(branch):
    (branch / "sub").mkdir()
    assert added(branch / "sub") == EVERYTHING


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"base": "nope"}, "git fetch"),
        ({"commit": "--output=x"}, "not a commit"),
        ({"commit": "main..feature"}, "not a commit"),
        ({"staged": True, "base": "main"}, "Give one"),
        ({"plan": "missing.md"}, "cannot be read"),
        ({"plan": "current"}, "Name a file"),
    ],
)
def test_bad_options_are_refused_with_the_fix(branch, options, remedy):
    with pytest.raises(Refused, match=remedy):
        sent(branch, **options)


def test_no_repository_is_refused_but_a_plan_needs_none(project):
    with pytest.raises(Refused, match="git init"):
        sent(project)
    (project / "plan.md").write_text("1. Drop the table.\n")
    assert "Drop the table" in sent(project, plan=project / "plan.md")


def test_with_nothing_to_review_no_model_is_called(sidecar, repository, provider):
    assert json.loads(sidecar("review", "--json", "--fail-on", "low").stdout)["findings"] == []
    assert not provider.requests
    assert sidecar.listed() == []


def test_what_needs_no_review_is_named_and_not_sent(repository):
    (repository / ".gitattributes").write_text("api.ts linguist-generated\n")
    (repository / "byhand.py").write_text("a = 1\n")
    run_git(repository, "add", "-A")
    run_git(repository, "commit", "-qm", "More")
    run_git(repository, "mv", "first", "moved")
    files = {"uv.lock": "HIDDEN", "api.ts": "HIDDEN", "logo.png": "\0\1HIDDEN", "x.go": "// @generated\nHIDDEN"}
    for name, text in (files | {"byhand.py": "# @generated\na = 2\n"}).items():
        (repository / name).write_text(text)
    message = sent(repository)
    assert "HIDDEN" not in message
    assert "api.ts (generated), moved (renamed), uv.lock (lock), logo.png (binary), x.go (generated)" in message
    assert "2 + a = 2" in message


def test_lines_have_the_new_files_numbers(repository):
    lines = [f"line {number}" for number in range(1, 301)]
    (repository / "long").write_text("\n".join(lines) + "\n")
    commit_all(repository)
    lines[199:201] = ["changed"]
    (repository / "long").write_text("\n".join(["top", *lines]) + "\n")
    message = sent(repository)
    assert "200   line 199\n    - line 200\n    - line 201\n201 + changed\n202   line 202\n" in message
    assert " 11   line 10\n⋮\n191   line 190" in message


@pytest.mark.skipif(os.name == "nt", reason="Windows allows neither such names nor, for most users, links")
def test_odd_files(repository):
    (repository / 'naïve "name".py').write_bytes(b"\xef\xbb\xbfone\r\ntwo")
    (repository / "first").unlink()
    (repository / "first").symlink_to("elsewhere")
    assert added(repository) == {"one", "two", "elsewhere"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_in_utf_16_is_reviewed_as_text(repository, encoding):
    (repository / "run.ps1").write_bytes("same\r\nold\r\n".encode(encoding))
    commit_all(repository)
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    (repository / "run.ps1").write_bytes(f"same\r\nnew {token}\r\n".encode(encoding))
    assert "1   same\n  - old\n2 + new [REDACTED" in sent(repository)


def test_a_stray_nul_does_not_hide_a_file(repository):
    (repository / "split.js").write_text("const gap = '\0';\n")
    assert added(repository) == {"const gap = '␀';"}


@pytest.mark.parametrize("before", [b"word\0", "From PowerShell\r\n".encode("utf-16")])
def test_a_secret_after_a_nul_or_after_utf_16_is_redacted(repository, before):
    (repository / "notes").write_bytes(before + b"ghp_" + b"a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n")
    assert "[REDACTED:github-token" in sent(repository)


def test_an_archive_of_text_files_is_binary(repository):
    shutil.make_archive(str(repository / "backup"), "tar", repository, "first")
    (repository / "first").write_text("changed\n")
    assert "backup.tar (binary)" in sent(repository)


def test_secrets_and_denied_files_are_not_sent(repository):
    (repository / ".claude").mkdir()
    (repository / ".claude" / "settings.json").write_text(json.dumps({"permissions": {"deny": ["Read(./private/**)"]}}))
    (repository / "private").mkdir()
    (repository / "private" / "plans.txt").write_text("TAKEOVER\n")
    (repository / "app.py").write_text(f'TOKEN = "{(token := "ghp_" + "a1B2c3D4e5" * 4)}"\n')
    message = sent(repository)
    assert "TAKEOVER" not in message
    assert token not in message


def test_the_request_has_all_that_the_user_asked_and_little_else(branch, home):
    (branch / "REVIEW.md").write_text("Money is never a float.")
    claude = Transcript(home, branch).turn("Never add a dependency.", "EARLY ANSWER").compact("SUMMARY")
    for number in range(60):
        claude.turn(f"Question {number}", "EARLY ANSWER")
    claude.prompt("Add a discount.").bash("ls", "TOOL OUTPUT").edit(branch / "first").answer("It is exact.")
    run = Sidecar(branch).dry_run_review("rounding", model="openrouter/mock/one", session_id=claude.session_id)
    for wanted in ("Never add a dependency.", "Question 3", "Add a discount.", "It is exact.", "rounding"):
        assert wanted in run.message
    for unwanted in ("EARLY ANSWER", "TOOL OUTPUT"):
        assert unwanted not in run.message
    assert "Money is never a float." in run.instructions
    assert "Never add" not in sent(branch, session_id=claude.session_id, context_turns=1)


def test_the_current_plan_is_the_latest(repository, home):
    claude = Transcript(home, repository).prompt("Plan it.")
    claude.tool("ExitPlanMode", {"plan": "OLD PLAN"}, "No.", failed=True).call("ExitPlanMode", {"plan": "NEW PLAN"})
    message = sent(repository, plan="current", session_id=claude.session_id)
    assert "NEW PLAN" in message
    assert "OLD PLAN" not in message


def test_rules_in_a_changed_files_folder_are_sent(repository):
    for folder in ("api", "web"):
        (repository / folder).mkdir()
        (repository / folder / "REVIEW.md").write_text(f"Rule of {folder}.")
    commit_all(repository)
    (repository / "api" / "new.py").write_text("a = 1\n")
    instructions = Sidecar(repository).dry_run_review(model="openrouter/mock/one").instructions
    assert ("Rule of api." in instructions, "Rule of web." in instructions) == (True, False)


@pytest.mark.parametrize("staged", [False, True])
def test_a_change_of_only_what_is_not_sent_is_no_approval(repository, staged):
    (repository / "film.mp4").write_bytes(b"\0" * 21 * 2**20)
    (repository / "rows.csv").write_bytes(("a" * 11 * 2**20).encode("utf-16"))
    if staged:
        run_git(repository, "add", "-A")
    review = Sidecar(repository).dry_run_review(staged=staged).wait().review
    assert {left.path: left.reason for left in review.left_out} == {"film.mp4": "binary", "rows.csv": "too-large"}
    assert review.verdict == "incomplete"


def test_a_file_that_was_not_reviewed_is_not_called_nothing(sidecar, repository):
    (repository / "rows.csv").write_bytes(b"a" * 21 * 2**20)
    result = json.loads(sidecar("review", "--json", expect=4).stdout)
    assert result["status"] == "partial"
    assert "incomplete: 1 file not reviewed" in result["fold"]


def test_a_filter_does_its_work_but_in_the_sandbox(repository, home):
    if why := obstacle():
        missing(why)
    run_git(repository, "config", "filter.shout.clean", "sh shout.sh %f 100%%")
    (repository / ".gitattributes").write_text("*.txt filter=shout\n")
    (repository / "shout.sh").write_text(f'touch escaped "{home}/escaped"; echo "$1 at $2"; tr a-z A-Z\n')
    (repository / "it's $(touch escaped).txt").write_text("quiet\n")
    assert added(repository) >= {"it's $(touch escaped).txt at 100%", "QUIET"}
    assert not (repository / "escaped").exists()
    assert not (home / "escaped").exists()


def test_git_lfs_gets_a_cache_on_first_use_and_need_not_download(repository):
    if why := obstacle():
        missing(why)
    run_git(repository, "config", "filter.lfs.clean", "touch .git/lfs/object && echo $GIT_LFS_SKIP_DOWNLOAD_ERRORS")
    (repository / "first").write_text("changed\n")
    sent(repository)
    assert not (repository / ".git" / "lfs").exists()
    (repository / ".git" / "info" / "attributes").write_text("first filter=lfs\n")
    assert added(repository) == {"1"}


def test_a_filter_that_needs_more_rights_is_refused_with_the_remedy(repository):
    if why := obstacle():
        missing(why)
    run_git(repository, "config", "filter.own.clean", "touch cache && tr a-z A-Z")
    run_git(repository, "config", "filter.own.required", "true")
    (repository / ".gitattributes").write_text("first filter=own\n")
    (repository / "first").write_text("quiet\n")
    with pytest.raises(Refused, match="no_sandbox"):
        sent(repository)
    assert "QUIET" in added(repository, no_sandbox=True)


def test_uncommitted_work_in_a_submodule_is_named(repository):
    (library := repository / "library").mkdir()
    (library / "code.py").write_text("a = 1\n")
    commit_all(library)
    commit_all(repository)
    assert Sidecar(repository).dry_run_review().wait().review.verdict == "approve"
    (library / "code.py").write_text("a = 2\n")
    review = Sidecar(repository).dry_run_review().wait().review
    assert (review.verdict, [left.path for left in review.left_out]) == ("incomplete", ["library/"])


def test_a_yes_comes_with_the_question_that_it_answers(branch, home):
    claude = Transcript(home, branch).turn("Rotate the key.", "Shall I accept both for a while?").prompt("Yes.")
    claude.edit(branch / "first").answer("Done.")
    assert "Shall I accept both for a while?" in sent(branch, session_id=claude.session_id)


def test_the_projects_own_python_is_named(branch):
    venv.create(branch / ".venv")
    (branch / ".gitignore").write_text(".venv\n")
    assert re.search(r"dependencies⟧\n\.venv/\w+/python", sent(branch))


def test_a_clone_of_one_branch_does_not_take_it_for_the_default(branch, tmp_path):
    run_git(branch, "symbolic-ref", "HEAD", "refs/heads/main")
    run_git(tmp_path, "clone", "-q", "--depth=1", "-b", "feature", branch.as_uri(), clone := tmp_path / "clone")
    with pytest.raises(Refused, match="default branch is not known"):
        sent(clone)


def test_a_reviewer_is_not_told_that_others_edit_its_copy(branch):
    assert "Others are editing" not in Sidecar(branch).dry_run_review(model="openrouter/mock/one").instructions
