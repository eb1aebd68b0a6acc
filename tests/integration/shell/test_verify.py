import errno
import json
import shutil
import socket
import sys
from collections import namedtuple

import psutil
import pytest
from filelock import FileLock

from sidecar.core.config.editing import update_settings
from sidecar.core.config.reading import read_config
from sidecar.core.system import system
from sidecar.core.system.paths import session_dir
from sidecar.core.workspace.copy.throwaway import doubt_about, run_script, throwaway_copy
from tests.integration.shell.helpers import contents, git, write
from tests.support.program import eventually, sleepers
from tests.support.provider import Reply, call

pytestmark = pytest.mark.usefixtures("sandbox")


def copies():
    return list(session_dir("any").parent.glob("**/copy"))


def test_it_changes_what_it_likes_and_leaves_nothing(sidecar, provider, repository):
    before = contents(repository)
    provider.script(
        call("write", path="check.sh", content="cat cart.py"),
        call("bash", command=f"echo 'total = 2' > {repository}/cart.py; rm -r src; sh check.sh"),
        Reply("See cart.py:1"),
    )
    done = sidecar.start("--agent", "verify")
    assert provider.requests[2].tool_results[-1] == "total = 2"
    assert contents(repository) == before
    assert copies() == []
    assert "thrown away" in done.stdout
    assert not any(words in done.stdout for words in ("Files Modified", "CONFLICT", "Drift", "Unconfirmed"))
    assert "nothing to apply" in sidecar("apply", done.id, expect=1).stderr
    sidecar("delete", done.id)


def test_a_resume_gets_the_project_as_it_is_then(sidecar, provider, repository):
    provider.script(call("read", path="cart.py"), call("bash", command="echo 0 > cart.py"), Reply("Done"))
    done = sidecar.start("--agent", "verify")
    write(repository, {"cart.py": "total = 3\n"})
    assert "continue" in sidecar("resume", done.id, "--no-ui", "--agent", "build", expect=1).stderr
    provider.script(call("bash", command="cat cart.py"), Reply("Done"))
    sidecar("resume", done.id, "--no-ui", "--prompt", "Again")
    assert provider.requests[-1].tool_results[-1] == "total = 3"
    assert copies() == []


def test_a_verify_subagent_tries_its_parents_copy_and_does_not_change_it(sidecar, provider, repository):
    provider.script(
        call("bash", command="echo 2 > cart.py"),
        call("subagent", agent="verify", prompt="Try it"),
        call("bash", command="cat cart.py; echo 3 > cart.py"),
        Reply("Tried"),
        Reply("Done"),
    )
    done = sidecar.start("--isolate")
    assert provider.requests[3].tool_results == ["2"]
    sidecar("apply", done.id)
    assert (repository / "cart.py").read_text() == "2\n"
    assert copies() == []


def test_a_killed_workers_copy_goes_with_the_next_one(sidecar, provider, repository, home):
    provider.script(call("bash", command="sleep 999"), call("bash", command="true"), Reply("Done"))
    pid = sidecar.metadata(sidecar.detach("--agent", "verify"))["pid"]
    eventually(lambda: sleepers(home))
    psutil.Process(pid).kill()
    eventually(lambda: not sidecar.processes())
    sidecar.start("--agent", "verify")
    assert copies() == []


@pytest.mark.parametrize("overlays", [True, False])
def test_caches_temporary_files_and_chosen_folders_stay_as_they_were(session, home, monkeypatch, overlays):
    if not overlays:
        monkeypatch.setattr("sidecar.core.workspace.copy.confined.can_overlay", lambda _: False)
    update_settings(sandbox_writable=("~/models", "~/absent"))
    write(home, dict.fromkeys((".cache/pip/a", "models/a", "tmp/a"), "1"))
    before = {path for path in home.rglob("*") if "data" not in path.parts}
    hand = session("verify")
    hand("bash", None, command="for d in ~/.cache/pip ~/models ~/tmp ~; do echo 2 > $d/a; touch $d/b; done")
    hand("bash", command="echo 1 > $(mktemp) && mkdir -p ${XDG_CACHE_HOME:-~/.cache}/tool")
    hand.end()
    assert {path for path in home.rglob("*") if "data" not in path.parts} == before
    assert {(home / name).read_text() for name in (".cache/pip/a", "models/a", "tmp/a")} == {"1"}


@pytest.mark.parametrize("family", ["tcp", "unix"])
def test_it_reaches_no_server_but_its_own(session, home, bubblewrap, family):
    with socket.socket(socket.AF_INET if family == "tcp" else socket.AF_UNIX) as server:
        (home / "db").mkdir()
        server.bind(("127.0.0.1", 0) if family == "tcp" else str(home / "db" / "s"))
        server.listen()
        connect = f"import socket; socket.socket({int(server.family)}).connect({server.getsockname()!r})"
        session("build")("bash", command=f'{sys.executable} -c "{connect}"')
        hand = session("verify")
        hand("bash", "failed", command=f'{sys.executable} -c "{connect}"')
    own = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    hand("bash", command=f'{sys.executable} -c "{own}"')


def test_it_cannot_fetch(session):
    session("verify")("fetch", "refused", url="https://example.test")


def too_large(monkeypatch):
    monkeypatch.setattr("sidecar.core.workspace.copy.contents.MOST_FILES", 2)


def nearly_full(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))


def filling_up(monkeypatch):
    def copy_file(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(system, "copy_file", copy_file)


def no_sandbox(monkeypatch):
    monkeypatch.setattr(system, "sandbox", None)


@pytest.mark.parametrize(
    ("spoil", "why"),
    [(too_large, "too large"), (nearly_full, "no room"), (filling_up, "no room"), (no_sandbox, "--no-sandbox")],
)
def test_without_a_copy_it_only_reads_and_says_why(session, repository, monkeypatch, spoil, why):
    spoil(monkeypatch)
    hand = session("verify")
    assert "total = 1" in hand("read", path="cart.py")
    hand("bash", "refused", command="touch made")
    hand("write", "refused", path="made", content="")
    assert why in hand.end()
    assert not (repository / "made").exists()
    assert copies() == []


def test_with_no_sandbox_wanted_it_runs_in_its_copy(session, repository):
    session("verify", sandbox=False)("bash", command=f"rm {repository}/cart.py")
    assert (repository / "cart.py").exists()


def test_the_git_tool_runs_nothing_of_the_copys_outside_the_sandbox(session, repository, home):
    hand = session("verify")
    hand("bash", command=f"git config filter.f.clean 'touch {home}/ran; cat'; echo '* filter=f' > .gitattributes")
    hand("bash", command="echo 'total = 22' > cart.py")
    assert "+total = 22" in hand("git", args="diff")
    assert not (home / "ran").exists()


def test_a_copy_of_a_copy_is_its_own_and_both_go(loop, repository, confined):
    async def tried():
        async with throwaway_copy(repository, "abcd1234", sandbox=confined) as subject:
            await run_script(
                read_config().settings,
                subject,
                "echo 2 > cart.py; git -c user.name=T -c user.email=t@t commit -qam Two",
                60,
                str,
            )
            async with throwaway_copy(subject, "abcd1234", sandbox=confined) as trial:
                result = await run_script(
                    read_config().settings, trial, "git log --format=%s; git checkout -q HEAD~; cat cart.py", 60, str
                )
                assert (await run_script(read_config().settings, trial, "sleep 9", 0.1, str)).timed_out
                return result.output, doubt_about(trial), (subject.folder / "cart.py").read_text()

    assert loop.run(tried()) == ("Two\nFirst\ntotal = 1\n", None, "2\n")
    assert copies() == []
    assert git(repository, "log", "--format=%s") == "First\n"


def test_with_no_sandbox_an_outside_editable_install_is_a_doubt(loop, repository, home):
    write(home, {".local/lib/python3.11/site-packages/shop.pth": f"{repository / 'src'}\n"})

    async def doubt(sandbox):
        async with throwaway_copy(repository, "abcd1234", sandbox=sandbox) as copy:
            return doubt_about(copy)

    assert loop.run(doubt(True)) is None
    assert "shop.pth" in loop.run(doubt(False))


@pytest.mark.parametrize("editable", [True, False])
def test_a_project_that_is_installed_as_it_once_was_is_a_doubt(session, repository, editable):
    record = {"dir_info": {"editable": True} if editable else {}, "url": repository.as_uri()}
    installed = "lib/python3.11/site-packages/shop-1.dist-info/direct_url.json"
    write(repository / ".venv", {"pyvenv.cfg": "", installed: json.dumps(record)})
    assert ("not as editable" in session("verify")("bash", command="true")) != editable


def test_the_first_request_does_not_wait_for_the_copy(sidecar, provider, repository):
    provider.script(Reply("Done"))
    done = sidecar.start("--agent", "verify")
    provider.script(call("bash", command="cat cart.py"), Reply("Done"))
    with FileLock(session_dir(done.id) / "copy.lock"):  # No copy can be made meanwhile.
        resuming = sidecar.popen("resume", done.id, "--no-ui", "--prompt", "Again")
        eventually(lambda: len(provider.requests) == 2)
    resuming.communicate()
    assert provider.requests[2].tool_results == ["total = 1"]
