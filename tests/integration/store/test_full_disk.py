"""A disk with no room at all, as a limit on the size of the files that a process may write."""

import json
import subprocess
import sys

import pytest

from sidecar.core.store.store import open_store
from tests.support.environment import need
from tests.support.run import INSTRUCTIONS, forked

pytestmark = [
    pytest.mark.cold,
    pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on the size of files."),
]


@pytest.fixture
def on_full_disk(sidecar):
    def run(*arguments):
        open_store().database.close()  # So that the file which connections share has to be made anew.
        command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", need("sidecar"), *arguments]
        return subprocess.run(command, cwd=sidecar.project, env=sidecar.environment, capture_output=True, text=True)

    return run


@pytest.fixture
def dead_session(project):
    """Its worker had no room to log its end."""
    with open_store().writing("0000dead", "cli", str) as writer:
        writer.append(forked(project), blobs=[INSTRUCTIONS])
    return "0000dead"


def test_sessions_are_listed_with_their_true_status(add_session, dead_session, on_full_disk):
    ended = add_session()
    listed = json.loads(on_full_disk("list", "--json").stdout)
    assert {session["id"]: session["status"] for session in listed} == {ended: "complete", dead_session: "crashed"}


def test_a_fold_can_be_read(add_session, on_full_disk):
    assert "Summed up" in on_full_disk("read", add_session()).stdout


def test_waiting_gives_a_fold_that_names_the_cause_and_exits_3(dead_session, on_full_disk):
    waited = on_full_disk("wait", dead_session)
    assert waited.returncode == 3
    assert "the disk is full" in waited.stdout
