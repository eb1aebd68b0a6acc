"""macOS's profile, as text. The last rule that matches decides."""

import json
import re
from pathlib import Path

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.system import system
from sidecar.core.workspace.copy.confined import copy_policy
from sidecar.core.workspace.copy.making import make_copy
from sidecar.core.workspace.sandbox.in_place import ProjectSandbox
from sidecar.core.workspace.sandbox.policy import SandboxPolicy
from sidecar.core.workspace.sandbox.seatbelt import profile


def allows(text, operation, path):
    rules = re.findall(rf'^\((allow|deny) {re.escape(operation)} \(subpath (".*")\)\)$', text, re.MULTILINE)
    verdicts = [verdict == "allow" for verdict, place in rules if path.is_relative_to(json.loads(place))]
    return verdicts[-1] if verdicts else operation == "file-read-data"


@pytest.fixture(autouse=True)
def as_on_macos(monkeypatch):
    monkeypatch.setattr(system, "sandbox", "seatbelt")
    monkeypatch.setattr("sidecar.core.workspace.sandbox.confinement._failure", lambda *_: None)
    monkeypatch.setattr(system, "mount_point", super(type(system), system).mount_point)


def test_in_place_protected_names_are_denied_before_they_exist(project):
    text = profile(ProjectSandbox(project, Permissions(project)).policy(read_config().settings))
    assert allows(text, "file-write*", project / "cart.py")
    for name in (".mcp.json", ".claude/skills/a", ".codex/a", ".gemini/a", "opencode.json", ".git/config"):
        assert not allows(text, "file-write*", project / name)
    assert "(deny network*)" not in text


def test_verify_writes_only_its_copy_and_has_neither_the_project_nor_a_network(project, home):
    (home / ".cache").mkdir()
    copy = make_copy(project, home / "data" / "sessions" / "a", throwaway=True, sandbox=True)
    text = profile(copy_policy(read_config().settings, copy))
    assert allows(text, "file-write*", copy.top / ".git" / "index")
    assert allows(text, "file-write*", copy.home / "tmp")
    assert not any(allows(text, "file-write*", place) for place in (project, home / ".cache", home / "tmp"))
    assert not any(allows(text, "file-read-data", place) for place in (project / "a", home / "data" / "sidecar.db"))
    assert text.endswith("(deny network*)")


def test_a_folders_name_stays_text():
    folder = Path('/a") (allow default) ("é')
    assert allows(profile(SandboxPolicy(folder, {folder: "write"})), "file-write*", folder)
