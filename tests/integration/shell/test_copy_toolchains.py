"""Real tools work on a copy's code, however the copy is put in place, and none reaches the project."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integration.shell.helpers import commit, contents, git, write
from tests.support.environment import need

TOOLS = str(Path(pytest.__file__).parents[1])
RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")  # Read before the home is replaced.


@pytest.fixture(params=["overlays", "old bubblewrap", "no mounts, as on macOS", "no sandbox"])
def verify(request, session, project, monkeypatch):
    """Every dependency folder counts as large."""
    if request.param != "no sandbox":
        request.getfixturevalue("sandbox")
    monkeypatch.setattr("sidecar.core.workspace.copy.contents.SMALL", (2, 1000))
    for module in ("contents", "confined") if request.param != "overlays" else ():
        monkeypatch.setattr(f"sidecar.core.workspace.copy.{module}.can_overlay", lambda _: False)
    if request.param.startswith("no mounts"):
        monkeypatch.setattr("sidecar.core.workspace.copy.copy.can_mount", lambda: False)
    before = {}

    def start():
        before.update(contents(project))
        return session("verify", sandbox=request.param != "no sandbox")

    yield start
    assert not before or contents(project) == before


def test_pytest_in_an_editable_environment(verify, project):
    write(project, {"src/tax.py": "rate = 2\n", "test_tax.py": "import tax\ndef test_it(): assert tax.rate == 5\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    packages = next((project / ".venv").glob("lib/*/site-packages"))
    write(packages, {"shop.pth": f"{project / 'src'}\n", "tools.pth": TOOLS, "dep.py": "a = 1"})
    script = f"#!{project}/.venv/bin/python\nimport pytest\nraise SystemExit(pytest.main())\n"
    write(project, {".venv/bin/pytest": script})
    (project / ".venv/bin/pytest").chmod(0o755)
    hand, test = verify(), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/pytest -q"
    assert "1 failed" in hand("bash", "failed", command=test)
    assert "1 passed" in hand("bash", command=f"echo 'rate = 2 + 3' > src/tax.py; {test}")
    assert "a = 1" in hand("read", path=str((packages / "dep.py").relative_to(project)))


def test_an_npm_workspace(verify, project):
    files = {
        "package.json": '{"workspaces": ["packages/*"]}',
        "packages/tax/package.json": '{"name": "tax", "version": "1.0.0"}',
        "packages/tax/index.js": "exports.rate = 2",
        "packages/app/package.json": '{"name": "app", "version": "1.0.0", "scripts": {"test": "node t.js"}}',
        "packages/app/t.js": "console.log('rate', require('tax').rate)",
    }
    write(project, files)
    npm = [need("npm"), "--offline", "--no-update-notifier", "--no-audit", "--no-fund"]
    subprocess.run([*npm, "install"], cwd=project, check=True, capture_output=True)
    hand, test = verify(), f"{' '.join(npm)} test -w app"
    assert "rate 5" in hand("bash", command=f"echo 'exports.rate = 5' > packages/tax/index.js; {test}")
    assert "rate 5" in hand("bash", command=f"{' '.join(npm)} ci && {test}")


def test_make_builds_the_copys_source(verify, project):
    files = {"Makefile": "build/out: in\n\tmkdir -p build; cp in build/out\n", ".gitignore": "build/\n", "in": "old\n"}
    write(project, files | {f"build/{name}.o": "" for name in "abc"})
    subprocess.run([need("make"), "-s"], cwd=project, check=True)
    assert verify()("bash", command="echo new > in; make -s; cat build/out") == "new"


def test_cargo_builds_the_copys_source(verify, project, home, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    monkeypatch.setenv("CARGO_TARGET_DIR", str(home / ".cache" / "target"))
    manifest = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
    write(project, {"Cargo.toml": manifest, "src/main.rs": 'fn main() { println!("old"); }\n'})
    command = f"perl -pi -e s/old/new/ src/main.rs; {need('cargo')} run -q"
    assert verify()("bash", command=command) == "new"
    assert not (home / ".cache" / "target").exists()


def test_git_stashes_restores_moves_commits_and_bisects(verify, repository):
    for name, value in {"user.name": 'A "B" C', "user.email": "a@example.test", "remote.origin.url": "x"}.items():
        git(repository, "config", name, value)
    write(repository, {"cart.py": "total = 2\n", ".git/hooks/pre-commit": "#!/bin/sh\necho hooked >&2\n"})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    hand = verify()
    assert hand("bash", command="git stash -q && cat cart.py && git stash pop -q") == "total = 1"
    assert hand("bash", command="git commit -qam Two && git log -1 --format=%an") == 'hooked\nA "B" C'
    hand("bash", command="git mv src lib && git commit -qm Three && rm cart.py && git restore cart.py")
    assert "Two" in hand("bash", command="git bisect start HEAD HEAD~2 && git bisect run grep -q 1 cart.py")
    assert hand("bash", command="git gc -q --prune=now && git fsck --no-dangling && git remote") == "(no output)"


def test_a_worktree_with_a_merge_under_way_and_a_nested_repository(verify, project, tmp_path):
    write(main := tmp_path / "main", {"a": "1\n"})
    commit(main)
    git(main, "worktree", "add", "-q", project)
    write(main, {"b": "2\n"})
    commit(main)
    git(project, "merge", "-q", "--no-ff", "--no-commit", git(main, "rev-parse", "HEAD").strip())
    write(project, {"lib/c": "3\n"})
    commit(project / "lib")
    status, before, hand = git(project, "status", "-sb"), contents(main), verify()
    assert hand("bash", command="git status -sb; git -C lib log --format=%s") == f"{status}First"
    hand("bash", command="git merge --abort && git -C lib rm -q c")
    assert contents(main) == before
