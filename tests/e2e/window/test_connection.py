from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from sidecar.core.domain import events as e
from sidecar.core.store.store import open_store
from tests.e2e.window.acts import press, say, see
from tests.e2e.window.browser import Window, processes_of
from tests.e2e.window.tunnel import Tunnel
from tests.support.program import eventually
from tests.support.provider import call

BRIEF = {"SIDECAR_WINDOW_GRACE": "0.15"}
LOST = "The connection is lost"


@pytest.fixture
def through(page):
    """Shows a window in `page` through a tunnel."""
    with ExitStack() as stack:

        def through(window):
            tunnel = stack.enter_context(closing(Tunnel(window)))
            page.goto(tunnel.url)
            return tunnel

        yield through


@pytest.fixture
def outlast_grace(sidecar, provider):
    """Returns once a window that begins now, and is never opened, has counted as closed."""
    provider.script("Tock", when="Tick, tick")
    return lambda: Window(sidecar.popen("start", "--prompt", "Tick, tick", env=BRIEF)).ending()


def test_a_click_while_the_connection_is_down_is_carried_out_when_it_is_back(start, through, page):
    tunnel = through(start())
    see(page, "the approach is sound")
    tunnel.drop()
    page.get_by_role("link", name="All sessions").click()
    expect(page.locator(".session")).to_have_count(0)
    see(page, LOST)
    tunnel.mend()
    see(page, "Check the cart")
    expect(page.get_by_text(LOST)).to_be_hidden()


def test_a_silent_connection_is_noticed_and_its_message_is_kept_and_arrives_once(start, through, page):
    page.clock.install()
    window = start()
    tunnel = through(window)
    see(page, "the approach is sound")
    tunnel.stall(only_answers=True)
    say(page, "My long message")

    def arrived():
        records = open_store().records(window.id, only=[e.MessageSent])
        return [record for record in records if record.event.text == "My long message"]

    eventually(arrived)
    box = page.get_by_role("textbox", name="Message")
    expect(box).to_have_value("My long message")
    page.clock.fast_forward(16_000)
    see(page, LOST)
    expect(box).to_have_value("My long message")
    tunnel.drop()
    tunnel.mend()
    expect(page.get_by_text(LOST)).to_be_hidden()
    box.press("Enter")
    expect(box).to_have_value("")
    assert len(arrived()) == 1


def test_a_sleeping_page_keeps_its_session_until_another_takes_its_place(start, through, page, outlast_grace):
    window = start(env=BRIEF)
    tunnel = through(window)
    see(page, "the approach is sound")
    tunnel.stall()
    eventually(lambda: tunnel.swallowed.count(b"beat") > 4)
    tunnel.drop()
    outlast_grace()
    page.goto(window.url)
    say(page, "Awake again")
    expect(page.locator(".reply")).to_have_count(2)
    page.close()
    assert window.ending()[0] == 4


@pytest.mark.cold
def test_the_time_that_the_machine_sleeps_does_not_count_as_closed(start, page, sidecar, outlast_grace):
    window = start(env=BRIEF)
    page.request.get(window.origin)  # It is serving, and its time without a page has begun.
    (host,) = processes_of(sidecar, "host")
    host.suspend()
    try:
        outlast_grace()
    finally:
        host.resume()
    page.goto(window.url)
    see(page, "the approach is sound")
    say(page, "Awake again")
    expect(page.locator(".reply")).to_have_count(2)


@pytest.mark.parametrize("missed", [1, 130])
def test_a_reconnect_keeps_the_readers_place_and_brings_all_that_was_missed(start, through, page, provider, missed):
    provider.script("\n\n".join(f"Paragraph {n}" for n in range(80)))
    window = start()
    tunnel = through(window)
    see(page, "Paragraph 79")
    expect(page.locator(".working")).to_be_hidden()
    page.locator(".scroller").evaluate("scroller => scroller.scrollTop = 600")
    expect(page.get_by_role("button", name="Go to the newest message")).to_be_visible()
    tunnel.drop()
    see(page, LOST)
    with open_store().writing(window.id, "cli", str) as writer:
        writer.append(*(e.Noticed(text=f"Missed {n}.") for n in range(missed)))
    tunnel.mend()
    expect(page.get_by_text("Missed ")).to_have_text([f"Missed {n}." for n in range(missed)])
    assert page.locator(".scroller").evaluate("scroller => scroller.scrollTop") == 600


def test_watching_a_subagent_keeps_its_parent_open(start, watch, page, provider, outlast_grace):
    provider.script(call("subagent", agent="chat", prompt="Leave a mark"), "The child is back")
    provider.script(call("bash", command="touch mark"), "Marked", when="Leave a mark")
    watch(start(env=BRIEF).id)
    page.get_by_role("link", name="Leave a mark").click()
    expect(page.get_by_role("link", name="Back to the parent session")).to_be_visible()
    outlast_grace()
    press(page, "Allow once")
    page.get_by_role("link", name="Back to the parent session").click()
    see(page, "The child is back")
