"""Resuming after a file that the model read can no longer be read."""

import os
import shutil
import sys

import pytest

from tests.support.environment import need
from tests.support.provider import call

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs symbolic links and file modes.")


def make_a_loop(folder):
    shutil.rmtree(folder)
    folder.symlink_to(folder.name)


def forbid(folder):
    (folder / "cart.py").chmod(0)


@pytest.mark.parametrize("spoil", [make_a_loop, pytest.param(forbid, marks=pytest.mark.cold)])
def test_it_resumes_and_the_model_is_told(sidecar, provider, project, spoil):
    if os.geteuid() == 0:  # Root reads every file, unless it gives up that right.
        sidecar.launcher = [need("setpriv"), "--bounding-set", "-dac_override,-dac_read_search"]
    (project / "src").mkdir()
    (project / "src" / "cart.py").write_text("total = 0\n")
    provider.script(call("read", path="src/cart.py"), "It is fine.", call("read", path="src/cart.py"))
    provider.script("I cannot read src/cart.py:1 now.")
    session_id = sidecar.start().id
    spoil(project / "src")
    fold = sidecar("resume", session_id, "--no-ui", "--prompt", "Look again").stdout
    assert "can no longer be read: src/cart.py" in provider.requests[2].text
    assert "could not be checked" not in fold
    assert "The tool failed" not in fold
