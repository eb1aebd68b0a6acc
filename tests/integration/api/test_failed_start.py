"""A start that fails after its folders were made leaves none of them behind."""

import sqlite3
from contextlib import closing

import pytest

from sidecar import Refused, Sidecar
from sidecar.core.system.paths import own_project, session_dir, store_file

pytestmark = pytest.mark.cold  # A forked worker is killed a moment after its proxy.


@pytest.fixture(autouse=True)
def store_that_takes_no_event(sidecar, monkeypatch):
    for name, value in sidecar.environment.items():
        monkeypatch.setenv(name, value)
    Sidecar().list(all=True)
    with closing(sqlite3.connect(store_file())) as database:
        database.execute("CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no room'); END")


def test_its_own_folder_is_removed(project):
    (project / "cart.py").write_text("total = 1\n")
    with pytest.raises(Refused, match="no room"):
        Sidecar(project).start("Look", isolate=True, mcp="docs=http://127.0.0.1:9/mcp")
    assert list(session_dir("any").parent.iterdir()) == []
    assert (project / "cart.py").exists()


def test_the_folder_that_stood_in_for_a_project_is_removed():
    with pytest.raises(Refused, match="no room"):
        Sidecar().start("Look", no_project=True)
    assert list(own_project("any").parent.iterdir()) == []
