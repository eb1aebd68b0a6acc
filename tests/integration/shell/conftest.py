import json
import sys

import pytest

from sidecar.core.workspace.sandbox.confinement import can_mount, sandbox_notice
from tests.integration.files.conftest import loop, session  # noqa: F401
from tests.integration.shell.helpers import commit, write
from tests.support.environment import missing


@pytest.fixture(autouse=True)
def posix():
    if sys.platform == "win32":
        pytest.skip("These tests' commands need POSIX paths, modes and links")


@pytest.fixture
def sandbox():
    if notice := sandbox_notice(True):
        missing(notice)


@pytest.fixture
def bubblewrap(sandbox):
    if not can_mount():
        pytest.skip("It needs mounts and a namespace of processes")


@pytest.fixture(params=[True, False], ids=["sandbox", "no-sandbox"])
def confined(request):
    if request.param:
        request.getfixturevalue("sandbox")
    return request.param


@pytest.fixture
def repository(project):
    write(project, {"cart.py": "total = 1\n", "src/tax.py": "rate = 2\n", ".gitignore": "*.log\n.env\n"})
    commit(project)
    return project


@pytest.fixture
def rules(home):
    return lambda **permissions: write(home, {".claude/settings.json": json.dumps({"permissions": permissions})})
