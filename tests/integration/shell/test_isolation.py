import shutil
import subprocess
import sys

import psutil
import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.system.paths import session_dir
from sidecar.core.workspace.copy.making import make_copy
from tests.integration.shell.helpers import changes, contents, git, write
from tests.support.program import eventually, sleepers
from tests.support.provider import Reply, call


def isolate(project):
    return make_copy(project, session_dir("abcd1234"), throwaway=False, sandbox=True)


@pytest.fixture
def venv(repository):
    """An ignored environment, with the project installed in it as editable."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repository / ".venv"], check=True)
    packages = next((repository / ".venv").glob("lib/*/site-packages"))
    write(packages, {"shop.pth": f"{repository / 'src'}\n", "dependency.py": "name = 'dependency'\n"})
    write(repository, {".git/info/exclude": ".venv/\nbuild/\n"})


def test_the_copy_has_uncommitted_work_and_history(session, repository, venv, confined):
    write(repository, {"cart.py": "staged\n", "new.py": "untracked\n", ".env": "A=1\n", "build/made.txt": "built\n"})
    git(repository, "add", "cart.py")
    status, before = git(repository, "status", "-sb"), contents(repository)
    hand = session(isolate=True, sandbox=confined)
    assert hand("bash", command="git status -sb; git log --format=%s") == f"{status}First"
    assert hand("bash", command="cat cart.py new.py build/made.txt; test -f .env") == "staged\nuntracked\nbuilt"
    assert hand.run.folder.path.stat().st_mode & 0o077 == 0
    assert contents(repository) == before


def test_tests_run_on_the_copys_code_and_the_projects_paths_lead_there(session, repository, venv, confined):
    hand = session(isolate=True, sandbox=confined)
    hand("bash", command=f"echo 'rate = 5' > {repository}/src/tax.py")
    program = "import tax, dependency; print(tax.rate, dependency.name)"
    assert hand("bash", command=f".venv/bin/python -B -c '{program}'") == "5 dependency"
    assert (repository / "src/tax.py").read_text() == "rate = 2\n"
    assert list(changes(hand)) == ["src/tax.py"]


def test_the_real_dependencies_cannot_be_changed(session, repository, venv, bubblewrap):
    before = contents(repository)
    hand = session(isolate=True)
    hand("bash", None, command="touch .venv/new; rm -rf .venv/lib")
    assert hand("bash", command=f"cat {hand.run.folder.path}/cart.py") == "total = 1"
    assert contents(repository) == before


def test_a_part_of_a_repository_is_copied_with_the_rest(sidecar, provider, repository):
    provider.script(call("bash", command="cat ../cart.py > tax.py && git status -s"), Reply("Done"))
    done = sidecar.start("--isolate", cwd=repository / "src")
    assert provider.requests[1].tool_results == [" M tax.py"]
    sidecar("apply", done.id)
    assert (repository / "src/tax.py").read_text() == "total = 1\n"


def test_work_is_applied_resumed_applied_again_and_deleted(sidecar, provider, project):
    write(project, {"a.txt": "1\n2\n3\n4\n5\n"})
    provider.script(call("bash", command="perl -pi -e s/1/one/ a.txt"), Reply("Done"))
    done = sidecar.start("--isolate")
    assert "never applied" in sidecar("delete", done.id, expect=1).stderr
    write(project, {"a.txt": "1\n2\n3\n4\nfive\n"})
    for _ in range(2):
        sidecar("apply", done.id)
        assert (project / "a.txt").read_text() == "one\n2\n3\n4\nfive\n"
    provider.script(call("bash", command="echo new > b.txt; perl -pi -e s/3/three/ a.txt"), Reply("Done"))
    sidecar("resume", done.id, "--no-ui", "--prompt", "More")
    write(project, {"b.txt": "theirs\n"})
    assert "b.txt" in sidecar("apply", done.id, expect=1).stdout
    assert "3" in (project / "a.txt").read_text()
    (project / "b.txt").unlink()
    sidecar("apply", done.id)
    assert (project / "a.txt").read_text() == "one\n2\nthree\n4\nfive\n"
    sidecar("delete", done.id)
    assert not session_dir(done.id).exists()


def test_background_work_in_the_copy_is_logged(session, repository):
    hand = session(isolate=True)
    hand("bash", command="echo 1 > cart.py; (until [ -e go.log ]; do sleep 0.02; done; echo 2 | tee cart.py late) &")
    (hand.run.folder.path / "go.log").touch()
    eventually(lambda: (hand.run.folder.path / "late").exists() and (hand.run.folder.path / "late").read_text())
    hand.end()
    assert changes(hand) == {"cart.py": (b"1\n", b"2\n"), "late": (None, b"2\n"), "go.log": (None, b"")}


def test_a_copy_of_the_home_folder_has_no_keys_and_not_itself(home):
    write(home, {".ssh/id_rsa": "planted", "notes.md": "1"})
    assert [file.name for file in contents(isolate(home).folder)] == ["notes.md"]


def test_a_project_past_the_limit_is_refused_and_leaves_nothing(repository, monkeypatch):
    monkeypatch.setattr("sidecar.core.workspace.copy.contents.MOST_FILES", 2)
    with pytest.raises(Refused, match="too large"):
        isolate(repository)
    assert not any(session_dir("abcd1234").iterdir())


def test_the_work_of_a_command_whose_worker_was_killed_can_be_recovered(sidecar, provider, repository, home):
    provider.script(call("bash", command="echo 2 > cart.py; sleep 999"))
    session_id = sidecar.detach("--isolate")
    eventually(lambda: sleepers(home))
    pid = sidecar.metadata(session_id)["pid"]
    psutil.Process(pid).kill()
    eventually(lambda: not sidecar.processes())
    assert "never applied" in sidecar("delete", session_id, expect=1).stderr
    sidecar("apply", session_id)
    assert (repository / "cart.py").read_text() == "2\n"
    assert len(sidecar.events(session_id, "FileChanged")) == 1


def test_work_too_large_to_track_is_named_by_apply_and_kept_by_delete(sidecar, provider, repository):
    provider.script(call("bash", command="seq 4000000 > results.csv; echo 2 > cart.py"), Reply("Done"))
    done = sidecar.start("--isolate")
    merged, left = sidecar("apply", done.id, expect=1).stdout.splitlines()
    assert merged == "Merged cart.py"
    assert "never applied" in sidecar("delete", done.id, expect=1).stderr
    shutil.copy(left.partition("yourself: ")[2], repository)
    sidecar("delete", done.id)
    assert (repository / "results.csv").stat().st_size > 20 * 2**20
