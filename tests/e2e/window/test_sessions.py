import os
import threading

from playwright.sync_api import expect

from sidecar.core.domain import events as e
from sidecar.core.hosts.update_notice import record_file
from sidecar.core.store.store import open_store
from tests.e2e.window.acts import button, press, say, see
from tests.support.provider import Reply, call
from tests.support.run import INSTRUCTIONS, forked


def test_changes_can_be_applied_and_undone(sidecar, watch, page, provider, project):
    provider.script(call("write", path="tax.py", content="RATE = 20\n"), "Written")
    watch(sidecar.start("--isolate").id)
    page.get_by_role("button", name="Changes").click()
    expect(page.get_by_role("complementary").locator(".line.added")).to_have_text("RATE = 20")
    assert not (project / "tax.py").exists()
    press(page, "Apply to the project")
    expect(button(page, "Undo")).to_be_visible()
    see(page, "Merged tax.py")
    assert (project / "tax.py").read_text() == "RATE = 20\n"
    with page.expect_response("**/api/undo"):
        press(page, "Undo")
    assert not (project / "tax.py").exists()


def test_any_moment_of_the_timeline_shows_the_session_as_it_was(sidecar, watch, page, provider):
    provider.script(call("read", path="cart.py"), "The last word")
    page.set_viewport_size({"width": 1200, "height": 760})
    watch(sidecar.start().id[:5])
    press(page, "Timeline")
    page.get_by_role("button", name="→ read cart.py").click()
    see(page, "running read cart.py")
    expect(page.get_by_role("log")).not_to_contain_text("The last word")
    page.get_by_role("slider").press("End")
    expect(page.locator(".past")).to_contain_text("The last word")
    press(page, "Back to now")
    expect(page.get_by_role("article", name="The fold")).to_be_visible()


def test_the_list_searches_resumes_and_continues(sidecar, watch, page, provider):
    first = sidecar.start(prompt="Audit the taxes").id
    sidecar.start(prompt="Rename the basket")
    watch()
    expect(page.locator(".listed")).to_have_count(2)
    page.get_by_role("searchbox").fill("taxes")
    expect(page.locator(".listed")).to_have_count(1)
    provider.script("Back again", "Summed up", "A new start")
    press(page, "Resume")
    say(page, "One more thing")
    see(page, "Back again")
    press(page, "Fold")
    press(page, "Continue…")
    page.get_by_label("The new task").fill("Now the shipping")
    press(page, "Start")
    see(page, "A new start")
    newest = sidecar.listed()[0]
    assert (newest["continuesFrom"], newest["status"], newest["mode"]) == (first, "running", "interactive")


def test_a_councils_members_stream_side_by_side_and_are_listed_under_it(sidecar, watch, page, provider):
    gate = threading.Event()
    provider.respond = lambda request: Reply(f"{request.model} thinks so, at some length", hold=gate)
    models = "openrouter/x/alpha,openrouter/x/beta"
    page.set_viewport_size({"width": 1200, "height": 760})
    watch(sidecar("council", "--models", models, "--prompt", "Review", "--no-cross-check", "--detach").stdout.strip())
    alpha, beta = (page.get_by_role("region", name=name) for name in ("x/alpha", "x/beta"))
    expect(alpha).to_contain_text("x/alpha thinks")
    expect(beta).to_contain_text("x/beta thinks")
    left, right = alpha.bounding_box(), beta.bounding_box()
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    gate.set()
    expect(page.locator(".own .fold")).to_contain_text("Members")
    page.get_by_role("link", name="All sessions").click()
    expect(page.locator(".sessions .sessions a")).to_have_text(["alpha", "beta", "Synthesis by alpha"])


def test_members_keep_their_order_when_an_id_is_all_digits(watch, page, project):
    members = {"bbbb0000": "x/alpha", "22220000": "x/beta", "11110000": "x/gamma"}
    with open_store().writing("aaaa0000", "cli", str) as writer:
        writer.append(forked(project, role="council", members=tuple(members.values())), blobs=[INSTRUCTIONS])
        for member_id, model in members.items():
            writer.other(member_id).append(forked(project, role="member", model=model, parent_id="aaaa0000"))
            writer.append(e.ChildStarted(child_id=member_id, role="member", agent="build", model=model))
    watch("aaaa")
    expect(page.locator(".member > header a")).to_have_text(["alpha", "beta", "gamma"])


def test_a_long_session_opens_at_its_end_and_loads_the_rest_on_scrolling_back(watch, page, project):
    with open_store().writing("aaaa0000", "cli", str) as writer:
        writer.append(forked(project), blobs=[INSTRUCTIONS])
        writer.append(*(e.ModelReplied(model="a/b", text=f"Reply {n}.") for n in range(150)))
        writer.end("partial", "Enough")
    watch("aaaa")
    expect(page.get_by_text("Enough").first).to_be_in_viewport()
    assert page.locator(".reply").count() < 100
    page.mouse.move(8, 150)
    while page.locator(".bubble").count() == 0:
        page.mouse.wheel(0, -100_000)
    expect(page.locator(".reply .prose")).to_have_text([f"Reply {n}." for n in range(150)])


def test_a_worker_that_dies_shows_as_crashed(sidecar, chat, page):
    window = chat()
    see(page, "the approach is sound")
    os.kill(sidecar.metadata(window.id)["pid"], 9)
    see(page, "The worker died")
    expect(button(page, "Resume")).to_be_visible()


def test_a_newer_version_shows_a_banner(watch, page):
    record_file().parent.mkdir(parents=True)
    record_file().write_text("9.9.9")
    watch(env={"SIDECAR_NO_UPDATE_CHECK": ""})
    see(page, "A newer Sidecar is available (9.9.9)")
    expect(button(page, "Update")).to_be_visible()
    press(page, "Dismiss")
    expect(button(page, "Update")).to_be_hidden()
