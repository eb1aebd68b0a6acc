"""Real installers upgrade a stand-in package, offline. It has Sidecar's name, and borrows this checkout's code."""

import json
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

from tests.support.environment import need

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's environments are laid out for POSIX")

BACKEND = """
import pathlib, zipfile

def build_wheel(folder, *_, **__):
    version = pathlib.Path("core/version.py").read_text().split('"')[1]
    info, name = f"claude_sidecar-{version}.dist-info", f"claude_sidecar-{version}-py3-none-any.whl"
    files = {
        "stand_in.py": pathlib.Path("stand_in.py").read_text() + "main = print",
        "stand_in.pth": "import site; site.addsitedir(%r)",
        f"{info}/METADATA": f"Metadata-Version: 2.1\\nName: claude-sidecar\\nVersion: {version}\\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        f"{info}/entry_points.txt": "[console_scripts]\\nstand-in = stand_in:main\\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return name
"""
CHECK = (
    "from sidecar.core.hosts.updates import check_for_update; "
    "from sidecar.core.hosts.update_notice import update_notice;"
    " check_for_update(); print(update_notice())"
)


def run(*command, expect=0, **options):
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert finished.returncode == expect, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


class Source:
    def __init__(self, folder):
        self.folder = folder
        (folder / "core").mkdir(parents=True)
        (folder / "backend.py").write_text(BACKEND % sysconfig.get_path("purelib"))
        (folder / "pyproject.toml").write_text(
            '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        )
        self.git("init", "-q")
        self.release("old")

    def git(self, *arguments):
        return run(need("git"), "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments, cwd=self.folder)

    def release(self, mark, version="1.0.0"):
        (self.folder / "stand_in.py").write_text(f"MARK = {mark!r}\n")
        (self.folder / "core" / "version.py").write_text(f'VERSION = "{version}"\n')
        self.git("add", ".")
        self.git("commit", "-qm", mark)

    def as_given(self, kind):
        if kind == "wheel":
            run(sys.executable, "-B", "-c", "import backend; backend.build_wheel('..')", cwd=self.folder)
            return self.folder.parent / "claude_sidecar-1.0.0-py3-none-any.whl"
        return f"git+{self.folder.as_uri()}" if kind == "git" else self.folder


class Copy:
    def __init__(self, installer, *given):
        home = Path.home()
        if installer == "uv tool":
            run(need("uv"), "tool", "install", "--python", sys.executable, *given)
            self.python = home / ".local/share/uv/tools/claude-sidecar/bin/python"
            return
        self.python = home / "venv" / "bin" / "python"
        run(sys.executable, "-m", "venv", "--without-pip", home / "venv")
        if installer == "uv":
            run(need("uv"), "pip", "install", "--python", self.python, *given)
        else:
            run(sys.executable, "-m", "pip", "--python", self.python, "install", *given)

    def __call__(self, *arguments, expect=0):
        return run(self.python, "-m", "sidecar.frontends.cli.main", *arguments, expect=expect)

    def evaluate(self, code):
        return run(self.python, "-B", "-c", code).strip()

    @property
    def mark(self):
        return self.evaluate("import stand_in; print(stand_in.MARK)")


@pytest.fixture
def source(tmp_path, monkeypatch):
    for name in ("PIP_NO_INDEX", "PIP_DISABLE_PIP_VERSION_CHECK", "UV_OFFLINE", "UV_NO_CONFIG"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.chdir(tmp_path)
    return Source(tmp_path / "source")


@pytest.mark.parametrize(
    ("installer", "kind"),
    [("pip", "git"), ("pip", "wheel"), ("uv", "git"), ("uv", "folder"), ("uv tool", "git"), ("uv tool", "folder")],
)
def test_update_installs_what_the_source_has_now_and_registers_again(source, home, installer, kind):
    copy = Copy(installer, source.as_given(kind))
    (home / ".claude.json").write_text('{"mcpServers": {"sidecar": {"command": "/old/sidecar", "args": ["mcp"]}}}')
    source.release("new")
    source.as_given(kind)
    assert ("Updated Sidecar from 1.0.0 (" if kind == "git" else "Installed Sidecar 1.0.0 again") in copy("update")
    assert copy.mark == "new"
    assert json.loads((home / ".claude.json").read_text())["mcpServers"]["sidecar"]["command"] == str(copy.python)


def test_a_copy_with_no_recorded_source_is_never_updated_by_name(source):
    copy = Copy("uv", "--no-index", "--find-links", source.as_given("wheel").parent, "claude-sidecar")
    assert "does not record where it was installed from" in copy("update", expect=1)


def test_a_failed_update_leaves_the_old_copy(source, tmp_path):
    copy = Copy("uv", source.folder)
    (source.folder / "backend.py").write_text("raise SystemExit('The build is broken')")
    assert "The installer failed" in copy("update", expect=1)
    source.folder.rename(tmp_path / "moved")
    assert "which is gone" in copy("update", expect=1)
    assert copy.mark == "old"


@pytest.mark.parametrize("kind", ["git", "folder"])
def test_the_check_runs_once_a_day_and_its_notice_ends_with_the_update(source, home, monkeypatch, kind):
    copy = Copy("uv", source.as_given(kind))
    assert copy.evaluate(CHECK) == "None"
    assert not (home / "data" / "updates").exists()
    monkeypatch.delenv("SIDECAR_NO_UPDATE_CHECK")
    assert copy.evaluate(CHECK) == "None"
    source.release("new", "1.10.0")
    assert copy.evaluate(CHECK) == "None"
    [record] = (home / "data" / "updates").iterdir()
    os.utime(record, (time.time() - 25 * 3600,) * 2)
    assert "Run `sidecar update`" in copy.evaluate(CHECK)
    assert "newer" not in copy("list")  # Its stderr is no terminal.
    assert "not registered" in copy("update")
    assert copy.evaluate(CHECK) == "None"


def test_a_copy_pinned_to_a_tag_stays_there(source, monkeypatch):
    source.git("tag", "-a", "v1", "-m", "One")
    copy = Copy("uv", f"{source.as_given('git')}@v1")
    source.release("new")
    monkeypatch.delenv("SIDECAR_NO_UPDATE_CHECK")
    assert copy.evaluate(CHECK) == "None"
    copy("update")
    assert copy.mark == "old"
