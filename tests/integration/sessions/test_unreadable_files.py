"""A file that cannot be read is not taken for one that is missing."""

import os
import shutil
import sys

import pytest

from sidecar.core.system.paths import store_file
from tests.integration.shell.helpers import write
from tests.support.environment import need
from tests.support.provider import call

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It needs symbolic links and file modes.")


@pytest.fixture
def sidecar(sidecar):
    if os.geteuid() == 0:  # Root reads every file, unless it gives up that right.
        sidecar.launcher = [need("setpriv"), "--bounding-set", "-dac_override,-dac_read_search"]
    return sidecar


def make_a_loop(folder):
    shutil.rmtree(folder)
    folder.symlink_to(folder.name)


def forbid(folder):
    (folder / "cart.py").chmod(0)


@pytest.mark.parametrize("spoil", [make_a_loop, pytest.param(forbid, marks=pytest.mark.cold)])
def test_it_resumes_and_the_model_is_told(sidecar, provider, project, spoil):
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


@pytest.mark.cold
@pytest.mark.parametrize("folder", [".opencode", ".opencode/agents", "linked"])
def test_an_agent_does_not_start_without_the_rules_of_one_of_its_files(sidecar, project, home, folder):
    write(home, {".config/opencode/agents/audit.md": "Audit."})
    write(project, {"linked/audit.md": "---\npermission:\n  edit: deny\n---\nAudit."})
    (project / ".opencode/agents").mkdir(parents=True)
    (project / ".opencode/agents/audit.md").symlink_to(project / "linked/audit.md")
    (project / folder).chmod(0)
    assert "Permission denied" in sidecar.start("--agent", "audit", "--dry-run", expect=1).stderr


@pytest.mark.cold
def test_another_agents_folder_does_not_matter(sidecar, project):
    write(project, {".claude/agents/audit.md": "---\nname: audit\n---\nAudit."})
    (project / ".claude/agents/other").mkdir(mode=0)
    assert "Check the cart" in sidecar.start("--agent", "audit", "--dry-run").stdout


@pytest.mark.cold
def test_an_mcp_config_is_not_called_missing(sidecar, project):
    write(project, {"private/mcp.json": "{}"})
    (project / "private").chmod(0)
    assert "Permission denied" in sidecar.start("--mcp-config", "private/mcp.json", expect=1).stderr


@pytest.mark.cold
def test_a_built_in_agent_needs_none_of_those_files(sidecar, project):
    (project / ".opencode/agents").mkdir(mode=0, parents=True)
    assert "Check the cart" in sidecar.start("--agent", "plan", "--dry-run").stdout


@pytest.mark.cold
@pytest.mark.parametrize("spoil", [shutil.rmtree, lambda disk: disk.chmod(0)], ids=["gone", "forbidden"])
def test_a_link_to_a_store_that_is_out_of_reach_is_kept(sidecar, tmp_path, spoil):
    (disk := tmp_path / "disk").mkdir()
    store_file().parent.mkdir(parents=True, exist_ok=True)
    store_file().symlink_to(disk / "sidecar.db")
    spoil(disk)
    assert "sidecar.db" in sidecar("list", expect=1).stderr
    assert store_file().is_symlink()


@pytest.mark.cold
def test_tools_say_why_and_log_no_change(sidecar, provider, project):
    write(project, {"src/cart.py": "total = 0\n"})
    (project / "src").chmod(0)
    provider.script(call("read", path="src/cart.py"), call("grep", pattern="total", path="src/cart.py"))
    provider.script(call("write", path="src/cart.py", content=""), "I cannot read it.")
    session_id = sidecar.start().id
    assert ["Permission denied" in result for result in provider.requests[3].tool_results] == [True] * 3
    assert sidecar.events(session_id, "FileChanged") == []


@pytest.mark.cold
def test_an_import_does_not_pass_for_empty(sidecar, project):
    (project / ".claude/sidecar_sessions").mkdir(mode=0, parents=True)
    assert "Permission denied" in sidecar("import", expect=1).stderr
