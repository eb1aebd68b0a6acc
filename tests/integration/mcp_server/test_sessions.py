import json
import re
import subprocess
import threading
from urllib.request import urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.core.context.limits import estimate_tokens
from sidecar.frontends.mcp.pages import PAGE_CHARS, PAGE_TOKENS, page_of
from tests.integration.mcp_server.client import connect
from tests.support.environment import need
from tests.support.program import eventually
from tests.support.provider import Hang, HttpError, Reply, call

CUT = re.compile(r"\n\[Cut at character .*call sidecar_read with (\{.*\})\]")


def test_two_calls_give_the_fold(server, provider, project):
    provider.script(call("fold", findings=["The total ignores tax."]))
    started = server.json("start", prompt="Check the cart", noUi=True, agent="Plan", model="gpt", thinking=None)
    task = started["taskId"]
    assert (started["status"], started["mode"]) == ("running", "headless")
    assert f'sidecar_wait with taskIds ["{task}"]' in started["message"]

    fold = server("wait", taskIds=[task])
    assert fold.startswith("[SIDECAR_FOLD]")
    assert "The total ignores tax." in fold
    assert server("read", taskId=task[:5], project=str(project)) == fold
    assert "Check the cart" in server("read", taskId=task, mode="conversation")
    assert server.json("read", taskId=task, mode="metadata")["project"] == str(project)
    status = server.json("status", taskId=task)
    assert (status["status"], status["agent"], status["briefing"]) == ("complete", "plan", "Check the cart")
    assert "second" in status["elapsed"]
    assert [row["id"] for row in server.json("list", status="completed", search="tax")] == [task]
    assert server.json("list", status="running") == []
    aborted = server.json("abort", taskId=task)
    assert aborted["status"] == "complete"
    assert "had already ended" in aborted["message"]


def test_a_failed_session_shows_as_failed(server, provider):
    provider.respond = lambda request: HttpError(401)
    assert "**Status:** error" in server("wait", taskIds=[server.start()])


def test_a_wait_gives_the_folds_that_are_ready_and_a_line_for_the_rest(server, provider):
    provider.script(Hang(), when="slow")
    slow, quick = server.start("slow"), server.start("quick")
    server("wait", taskIds=[quick])
    answer = server("wait", taskIds=[slow, quick], seconds=0.2)
    assert f"Session: {quick}" in answer
    assert f"Session {slow} is still running" in answer
    assert "sidecar_wait" in server("read", taskId=slow)
    assert server("read", taskId=slow).endswith(f"sidecar_wait for {slow} gives its fold.")
    assert server.json("abort", taskId=slow)["status"] == "aborted"


def test_a_wait_returns_before_the_clients_limit(sidecar, provider):
    provider.script(Hang())
    with connect(sidecar, name="claude-code", env={"MCP_TOOL_TIMEOUT": "500"}) as server:
        assert "still running" in server("wait", taskIds=[server.start()], seconds=3600)


def test_a_session_outlives_a_cancelled_wait_and_the_server(sidecar, provider):
    release, heard = threading.Event(), []
    provider.script(Reply("The cart is sound.", hold=release))

    async def on_progress(progress, total, message):
        heard.append(message)

    with connect(sidecar) as server:
        task = server.start()
        waiting = server.begin("wait", taskIds=[task], on_progress=on_progress)
        assert task in eventually(lambda: heard)[0]
        waiting.cancel()
        assert server.json("status", taskId=task)["status"] == "running"
    release.set()
    assert "The cart is sound." in sidecar("wait", task).stdout


def test_a_session_outlives_a_server_that_is_killed(sidecar, provider):
    release = threading.Event()
    provider.script(Reply("The cart is sound.", hold=release))
    with connect(sidecar) as server:
        task = server.start()
        [process] = sidecar.processes(lambda process: process.cmdline()[-1:] == ["mcp"])
        process.kill()
    release.set()
    with connect(sidecar) as server:
        assert "The cart is sound." in server("wait", taskIds=[task])


def test_a_legacy_code_page_garbles_nothing(sidecar):
    with connect(sidecar, env={"PYTHONIOENCODING": "cp1252", "LANG": "C"}) as server:
        assert server.json("status", taskId=server.start("合計を確認 🛒"))["briefing"] == "合計を確認 🛒"


def test_long_cjk_results_come_in_pages_that_join_up(server, sidecar, provider):
    provider.script("".join(f"第{number}項：合計に税が含まれていません🛒\n" for number in range(3000)))
    task = server.start()
    for mode, first in [
        ("summary", server("wait", taskIds=[task])),
        ("conversation", server("read", taskId=task, mode="conversation")),
    ]:
        pages = [first]
        while cut := CUT.search(pages[-1]):
            pages.append(server("read", **json.loads(cut[1])))
        assert max(map(estimate_tokens, pages)) < 25_000
        assert "".join(CUT.sub("", page) for page in pages).rstrip() == sidecar("read", task, f"--{mode}").stdout[:-1]
    assert len(pages) > 2
    assert "offset must be from 0" in server("read", taskId=task, offset=10**7, fails=True)


@given(st.text("a1 項🛒\n", max_size=600), st.integers(500, 2000))
def test_any_text_is_paged_within_the_limits(text, shared_by):
    joined = ""
    while len(joined) < len(text):
        page = page_of(text, len(joined), shared_by=shared_by)
        assert 0 < len(page.text) <= PAGE_CHARS // shared_by
        assert estimate_tokens(page.text) <= PAGE_TOKENS // shared_by
        joined += page.text
    assert joined == text


def test_a_session_is_steered_resumed_and_continued(server, provider):
    release = threading.Event()
    provider.script(Reply("Looking at the cart.", hold=release))
    task = server.start(agent="plan")
    provider.wait_for(1)
    server("send", taskId=task, message="Mind the tax", model="deepseek")
    release.set()
    server("wait", taskIds=[task])
    assert "Mind the tax" in provider.requests[-1].text
    assert "deepseek" in provider.requests[-1].model

    assert server.json("resume", taskId=task, noUi=True, prompt="And discounts?")["taskId"] == task
    server("wait", taskIds=[task])
    assert "And discounts?" in provider.requests[-1].text

    sequel = server.json("continue", taskId=task, noUi=True, prompt="Now refunds")["taskId"]
    server("wait", taskIds=[sequel])
    assert "Mind the tax" in provider.requests[-1].text
    status = server.json("status", taskId=sequel)
    assert (status["continuesFrom"], status["agent"]) == (task, "plan")


def test_a_council_gives_one_fold(server, provider):
    provider.script(call("fold", findings=["Tax is missing."]), when="gemini")
    provider.script(call("fold", findings=["Rounding is off."]), when="gpt")
    started = server.json("council", prompt="Check the cart", models=["gemini", "gpt"], crossCheck=False)
    fold = server("wait", taskIds=[started["taskId"]])
    assert fold.count("[SIDECAR_FOLD]") == 1
    assert "Tax is missing." in fold
    assert "Rounding is off." in fold


def test_isolated_changes_are_read_applied_and_undone(server, provider, project):
    subprocess.run([need("git"), "init", "-q", project], check=True)
    provider.script(call("write", path="tax.py", content="RATE = 0.2\n"), "I added the rate.")
    task = server.start(isolate=True)
    server("wait", taskIds=[task])
    assert "+RATE = 0.2" in server("read", taskId=task, mode="diff")
    assert not (project / "tax.py").exists()
    assert "tax.py" in server("apply", taskId=task)
    assert (project / "tax.py").read_text() == "RATE = 0.2\n"
    assert "tax.py" in server("apply", taskId=task, undo=True)
    assert not (project / "tax.py").exists()


@pytest.mark.parametrize("tool", ["start", "setup"])
def test_with_no_display_a_window_gives_its_address(server, tool):
    answer = server(tool, **({"prompt": "Check the cart"} if tool == "start" else {}))
    assert "no display" in answer
    with urlopen(re.search(r'http://127\.0\.0\.1[^\s"]+', answer)[0]) as page:
        assert page.headers.get_content_type() == "text/html"
