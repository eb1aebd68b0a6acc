import os
import re
import shlex
import sys

import pytest

from sidecar.core.config.editing import update_settings
from sidecar.core.system import system
from tests.integration.shell.helpers import changes, commit, contents, git, write
from tests.support.environment import need
from tests.support.program import eventually

pytestmark = pytest.mark.usefixtures("sandbox")

PRIVATE = (
    *(".config/sidecar/.env", ".claude/projects/a/b.jsonl", ".claude.json", ".ssh/id_ed25519", ".aws/credentials"),
    *(".local/share/opencode/auth.json", "data/planted", ".netrc"),
)


def test_only_the_project_and_temporary_cache_and_chosen_folders_take_writes(session, home):
    update_settings(sandbox_writable=("~/models",))
    write(home, {"notes/a.txt": "mine"})
    hand = session()
    hand("bash", command="touch here $TMPDIR/a ~/.cache/a ~/models/a && grep -q mine ~/notes/a.txt")
    for place in ("~/new", "~/notes/a.txt", "~/.config/new"):
        assert re.search("Read-only|not permitted", hand("bash", "failed", command=f"echo x > {place}"))


@pytest.mark.parametrize("project_is_home", [False, True])
def test_keys_the_store_and_transcripts_cannot_be_read(session, home, project_is_home):
    desktop = system.desktop_dirs()[0].relative_to(home) / "claude_desktop_config.json"
    private = (*PRIVATE, str(desktop))
    write(home, dict.fromkeys(private, "# planted"))
    hand = session()
    if project_is_home:
        hand.run.folder.guard.root = home
    read = f"cd ~; cat {shlex.join(private)} 2>/dev/null; ls data 2>/dev/null; true"
    assert hand("bash", command=read) == "(no output)"
    hand("bash", None, command="mv ~/.config ~/moved; mv ~/.ssh ~/moved; mv ~ $TMPDIR/../../moved; umount ~/.ssh")
    write(home, {"fresh": "# planted"})
    (home / "fresh").replace(home / ".claude.json")
    assert hand("bash", command=read) == "(no output)"
    assert all((home / name).exists() for name in private)
    assert not changes(hand).keys() & set(private)


def test_other_processes_are_out_of_sight_and_the_supervisor_out_of_reach(session, bubblewrap):
    hand = session()
    hand("bash", "failed", command=f"test -e /proc/{os.getpid()}/environ")
    hand("bash", "failed", command="""echo '{"code": 0, "size": 0, "background": false}' > /proc/1/fd/1""")
    assert hand("bash", command="echo next") == "next"


def test_git_can_be_read_and_not_changed(session, repository):
    write(repository, {"lib/a.py": "1\n"})
    commit(repository / "lib")
    before = contents(repository / ".git") | contents(repository / "lib" / ".git")
    hand = session()
    assert (
        hand("bash", command="echo 2 > cart.py; git status --short; git log --format=%s")
        == " M cart.py\n?? lib/\nFirst"
    )
    for command in ("git add cart.py", "touch .git/hooks/pre-commit", "mv .git old", "touch lib/.git/x", "mv lib old"):
        hand("bash", "failed", command=command)
    assert contents(repository / ".git") | contents(repository / "lib" / ".git") == before


def test_a_worktrees_repository_cannot_be_changed(session, project, tmp_path):
    write(tmp_path / "main", {"a.py": "1\n"})
    commit(tmp_path / "main")
    git(tmp_path / "main", "worktree", "add", project)
    hand = session()
    hand("bash", command="git status && echo 2 > a.py")
    for command in ("echo x > .git", "touch ../main/.git/config", "git add a.py"):
        hand("bash", "failed", command=command)
    assert changes(hand) == {"a.py": (b"1\n", b"2\n")}


def test_protected_files_cannot_be_changed(session, project):
    files = dict.fromkeys((".claude/settings.json", ".claude/hooks/a.sh", ".mcp.json", "web/opencode.json"), "{}")
    write(project, files)
    hand = session()
    for command in (*(f"echo x > {name}" for name in files), "mv .claude old", "rm .mcp.json", "ln .mcp.json other"):
        hand("bash", "failed", command=command)
    write(project, {"opencode.json": "{}"})
    hand("bash", "failed", command="echo x > opencode.json")
    assert all((project / name).read_text() == "{}" for name in files)


@pytest.mark.parametrize(
    "name",
    [
        *(f".claude/{name}" for name in ("settings.local.json", "skills/a/SKILL.md", "agents/a.md", "commands/a.md")),
        *(".codex/config.toml", ".gemini/settings.json", ".opencode/plugin/a.js"),
    ],
)
def test_a_command_cannot_make_a_protected_folders_files(session, project, name):
    hand = session()
    hand("bash", "failed", command=f"mkdir -p $(dirname {name}) && echo x > {name}")
    hand.end()
    assert list(project.iterdir()) == []


@pytest.mark.parametrize(("command", "name"), [("echo {} > .mcp.json", ".mcp.json"), ("git init -q", ".git")])
def test_what_bubblewrap_cannot_prevent_is_reported(session, bubblewrap, command, name):
    hand = session()
    assert f"can make agents run commands: {name}" in hand("bash", command=command)
    assert f"can make agents run commands: {name}" in hand.end()


@pytest.mark.parametrize("name", [".claude/settings.local.json", ".mcp.json"])
def test_a_protected_file_that_someone_saves_during_a_command_stays(session, project, name):
    hand = session()
    hand("bash", command="(until [ -e go ]; do sleep 0.02; done) &")
    write(project, {name: "{}", "go": ""})
    hand.end()
    assert (project / name).read_text() == "{}"


def test_one_sidecars_end_leaves_anothers_guard_in_place(session, project):
    first, second = session(), session()
    first("bash", command="true")
    second("bash", command="(until [ -e go ]; do sleep 0.02; done; mkdir -p .claude/skills; touch tried) &")
    first.end()
    (project / "go").touch()
    eventually((project / "tried").exists)
    assert not (project / ".claude/skills").exists()


@pytest.mark.parametrize("options", ["-fd", "-fdx", "-fdX"])
def test_git_is_not_troubled_by_the_guards(session, repository, options):
    assert session()("bash", command=f"git clean -q {options} && git status -s && echo done") == "done"


def test_a_repository_that_a_command_made_is_its_own_to_change_and_remove(session, repository):
    hand = session()
    hand("bash", command="git clone -q . trial")
    hand("bash", command="git -C trial switch -c other && rm -rf trial")
    assert not (repository / "trial").exists()


def test_the_model_is_told_why_the_folder_is_never_empty(session, tmp_path, bubblewrap):
    write(tmp_path / "starter", {"a.py": "1\n"})
    commit(tmp_path / "starter")
    assert "mktemp -d" in session()("bash", "failed", command=f"git clone {tmp_path}/starter .")


def test_the_target_of_a_protected_link_cannot_be_changed(session, project):
    write(project, {"servers.json": "{}"})
    (project / ".mcp.json").symlink_to("servers.json")
    session()("bash", "failed", command="echo x > servers.json")


@pytest.mark.parametrize("command", ["git stash", "git stash; true", "git restore cart.py", "git mv cart.py a.py"])
def test_the_model_is_told_why_git_cannot_write_and_what_to_do(session, repository, command):
    write(repository, {"cart.py": "total = 2\n"})
    assert "git show HEAD:PATH > PATH" in session()("bash", None, command=command)


def test_tracking_follows_no_link_and_runs_no_planted_program(session, repository, home, monkeypatch):
    write(home, {".ssh/tax.py": "planted"})
    monkeypatch.setenv("PATH", f"{repository / 'bin'}:{os.environ['PATH']}")
    hand = session()
    hand("bash", command="mkdir bin; printf '#!/bin/sh\\ntouch ~/ran' > bin/git; chmod +x bin/git")
    hand("bash", command="rm -r src; ln -s ~/.ssh src")
    assert changes(hand)["src/tax.py"] == (b"rate = 2\n", None)
    assert not (home / "ran").exists()


def test_ordinary_tools_and_the_network_work(session, project, provider):
    write(project, {"test_a.py": "def test_a(tmp_path): pass\n", "package.json": '{"scripts": {"test": "node -v"}}'})
    hand = session()
    assert "1 passed" in hand("bash", command=f"{sys.executable} -m pytest -q")
    hand("bash", command=f"{need('npm')} --offline --no-update-notifier test")
    port = provider.base_url("openai").split(":")[2].partition("/")[0]
    hand("bash", command=f"exec 3<>/dev/tcp/127.0.0.1/{port}")
