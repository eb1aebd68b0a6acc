import os
import sys
import time

import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.system import system
from sidecar.core.system.files import remove_tree, write_atomically
from sidecar.core.workspace.files import guard


def plant(*files):
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o700)


def test_a_read_only_file_is_replaced_and_stays_read_only(project):
    (file := project / "f").write_bytes(b"old")
    file.chmod(0o444)
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"
    assert not file.stat().st_mode & 0o200
    assert list(project.iterdir()) == [file]
    remove_tree(project)
    assert not project.exists()


def test_a_file_is_replaced_though_a_reader_had_it_open(project, monkeypatch):
    (file := project / "f").write_bytes(b"old")
    with file.open("rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        write_atomically(file, b"new")
    assert file.read_bytes() == b"new"


def test_no_program_is_taken_from_the_current_folder(project, monkeypatch):
    plant(project / f"git{system.program_suffix}")
    monkeypatch.chdir(project)
    with pytest.raises(FileNotFoundError):
        system.find_program("git", os.pathsep.join(["", "."]))


@pytest.mark.skipif(sys.platform == "win32", reason="The code for macOS needs POSIX")
def test_macos_second_names_do_not_lead_to_a_private_place(project, home, monkeypatch):
    from sidecar.core.system.macos import MacOS

    monkeypatch.setattr(guard, "system", MacOS())
    (project / "link").symlink_to("/System/Volumes/Data")
    for start in ("/System/Volumes/Data", "/system/volumes/data", "/.nofollow", "link"):
        with pytest.raises(Refused, match="ordinary path"):
            guard.PathGuard(project, project).locate(f"{start}{home}/.ssh/id")
