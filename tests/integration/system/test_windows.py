import time
from pathlib import Path

import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.system import system
from sidecar.core.system.files import write_atomically
from sidecar.core.workspace.files import guard
from tests.integration.system.test_files import plant


def test_a_file_that_stays_open_is_left_whole_with_no_draft_beside_it(project, monkeypatch):
    (file := project / "f").write_bytes(b"old")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with file.open("rb"), pytest.raises(PermissionError):
        write_atomically(file, b"new")
    assert file.read_bytes() == b"old"
    assert list(project.iterdir()) == [file]


def test_bash_is_claudes_or_else_gits_and_never_the_projects(project, home, monkeypatch):
    plant(project / "git.exe", project / "bin/bash.exe", home / "Git/cmd/git.exe", home / "Git/bin/bash.exe")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", str(home / "Git/cmd"))
    assert system.find_bash() == str(home / "Git/bin/bash.exe")
    plant(chosen := home / "other/bash.exe")
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", str(chosen))
    assert system.find_bash() == str(chosen)


def test_windows_paths_keep_their_backslashes_and_have_a_bash_spelling():
    assert system.words_of(r"""C:\a\b.exe 'C:\c d' "C:\e\" #f""") == [r"C:\a\b.exe", r"C:\c d", "C:\\e\\", "#f"]
    assert system.native_path("/c/a") == "C:/a"
    assert system.shell_spellings(Path(r"C:\a")) == {"C:/a", "/c/a"}


@pytest.mark.parametrize("prefix", ["\\\\?\\", "\\\\.\\", "//?/"])
def test_a_device_path_does_not_lead_to_a_private_place(project, home, prefix):
    plant(key := home / ".ssh" / "id")
    with pytest.raises(Refused, match="ordinary path"):
        guard.Guard(project, project).locate(f"{prefix}{key}")


def test_a_users_command_may_be_a_script_on_the_path_but_not_one_in_the_project(project, home, monkeypatch):
    plant(project / "opencode.cmd", home / "npm/opencode", home / "npm/opencode.cmd")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", f".;{home / 'npm'}")
    assert system.find_command("opencode") == system.find_command(str(home / "npm/opencode"))
    assert system.find_command("opencode") == str(home / "npm/opencode.cmd")
