import subprocess
import sys
import threading
import time

import pytest
from playwright.sync_api import expect

from sidecar.frontends.gui.native_window import frame
from tests.e2e.window.acts import press, say, see
from tests.e2e.window.browser import Window, native_page, processes_of, virtual_screen
from tests.e2e.window.x11 import close_windows
from tests.support.program import eventually
from tests.support.provider import Reply, call

BRIEF = {"SIDECAR_WINDOW_GRACE": "0.1"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs X11")


@pytest.fixture
def link(sidecar, tmp_path):
    """The file into which the system's browser writes the address that it was given."""
    link, browser = tmp_path / "link", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {link}.new && mv {link}.new {link}\n')
    browser.chmod(0o755)
    sidecar.environment["BROWSER"] = str(browser)
    return link


def test_a_closed_tab_ends_the_session_with_its_last_reply_and_it_can_be_resumed(chat, page, provider, sidecar):
    provider.script("A whole reply", call("bash", command="touch never"), "Here again")
    window = chat(env=BRIEF)
    see(page, "A whole reply")
    say(page, "Run it")
    see(page, "Run this command?")
    page.goto("about:blank")
    code, fold = window.ending()
    assert code == 4
    assert "A whole reply" in fold
    assert not (sidecar.project / "never").exists()
    eventually(lambda: not sidecar.processes())
    page.goto(Window(sidecar.popen("resume", window.id)).url)
    say(page, "Still there?")
    see(page, "Here again")


def test_an_address_that_is_never_opened_counts_as_closed(start, sidecar):
    assert start(env={"SIDECAR_WINDOW_GRACE": "0.01"}).ending()[0] == 4
    eventually(lambda: not sidecar.processes())


def test_a_wrong_grace_time_is_refused_before_anything_starts(sidecar):
    refusal = sidecar("start", "--prompt", "Hi", env={"SIDECAR_WINDOW_GRACE": "soon"}, expect=1)
    assert "SIDECAR_WINDOW_GRACE must be a positive number" in refusal.stderr
    assert sidecar.listed() == []


def test_a_session_that_is_open_in_another_window_outlasts_its_own_unopened_one(start, watch, page, sidecar):
    window = start(env={"SIDECAR_WINDOW_GRACE": "0.15"})
    watch(window.id)
    time.sleep(11)
    assert window.command.poll() is None
    page.close()
    assert window.ending()[0] == 4


@linux
def test_the_window_outlives_its_waiting_command_but_the_session_does_not_outlive_the_window(chat, page, sidecar):
    window = chat()
    see(page, "the approach is sound")
    window.command.terminate()
    window.ending()
    say(page, "Still there?")
    expect(page.locator(".reply")).to_have_count(2)
    processes_of(sidecar, "host")[0].kill()
    assert "window was closed" in sidecar("wait", window.id, expect=4).stdout
    see(page, "This window has closed")


def test_a_window_that_only_watches_leaves_the_session_running(sidecar, watch, page, provider):
    gate = threading.Event()
    provider.script(Reply("Thinking it over", hold=gate))
    session = sidecar.detach()
    watch(session, env=BRIEF)
    see(page, "Thinking")
    page.close()
    eventually(lambda: not processes_of(sidecar, "host"))
    gate.set()
    assert "Thinking it over" in sidecar("wait", session).stdout


def test_a_later_run_belongs_to_the_window_that_resumed_it(chat, page, sidecar):
    first = chat()
    (old,) = processes_of(sidecar, "host")
    press(page, "Fold")
    first.ending()
    second = page.context.new_page()
    second.goto(Window(sidecar.popen("resume", first.id)).url)
    old.terminate()
    eventually(lambda: old not in processes_of(sidecar, "host"))
    say(second, "Still there?")
    expect(second.get_by_role("log")).to_contain_text("Still there?")
    assert sidecar.metadata(first.id)["status"] == "running"


def test_more_tabs_than_a_browsers_six_connections_all_follow_and_can_talk(chat, page, provider):
    provider.script("Hello", "To all of you")
    window = chat()
    tabs = [page, *(page.context.new_page() for _ in range(7))]
    for tab in tabs[1:]:
        tab.goto(window.url)
        see(tab, "Hello")
    say(tabs[-1], "Anyone there?")
    for tab in tabs:
        see(tab, "To all of you")


def test_open_refuses_an_unknown_session(sidecar):
    assert "not found" in sidecar("open", "ffff", expect=1).stderr


@linux
def test_without_a_working_web_view_the_browser_gets_a_link_that_works_once(sidecar, page, tmp_path, link):
    broken = {"WAYLAND_DISPLAY": str(tmp_path / "none"), "QT_QPA_PLATFORM": "none"}
    sidecar("start", "--prompt", "Check the cart", "--detach", env=broken)
    eventually(link.exists)
    address = link.read_text().strip()
    assert "sidecar_win_" not in address
    page.goto(address)
    see(page, "the approach is sound")
    assert page.request.get(address).status == 403


@pytest.fixture
def native(sidecar, playwright, link):
    """Runs a command that opens the real window, and returns it and the page."""
    pytest.importorskip("PySide6", reason="The gui extra is not installed")
    with virtual_screen() as screen:

        def native(*arguments):
            return sidecar.popen(*arguments, env=screen), native_page(playwright, screen)

        native.display = screen["DISPLAY"]
        yield native


@linux
def test_the_real_window_talks_approves_and_folds_and_then_goes_away(native, sidecar, provider, project, link):
    hello = f"[Hello]({provider.url}/page)"
    provider.script(hello, call("bash", command="touch made"), "It is made", call("fold", findings=["Made it"]))
    command, page = native("start", "--prompt", "Check", "--position", "left")
    page.get_by_role("link", name="Hello").click(no_wait_after=True)
    assert eventually(link.exists)
    assert link.read_text() == f"{provider.url}/page\n"
    press(page, "Copy")
    page.get_by_role("textbox").press("Control+V")
    expect(page.get_by_role("textbox")).to_have_value(hello)
    assert page.evaluate("screenX") < 50
    assert page.evaluate("innerWidth") == 560
    say(page, "Make it")
    press(page, "Allow once")
    see(page, "It is made")
    press(page, "Fold")
    assert "Made it" in command.communicate(timeout=60)[0]
    assert (project / "made").exists()
    eventually(lambda: not sidecar.processes())


@linux
@pytest.mark.parametrize("by", ["keys", "its frame"])
def test_closing_the_real_window_ends_the_session_at_once(native, sidecar, by):
    command, page = native("start", "--prompt", "Check")
    see(page, "the approach is sound")
    assert page.evaluate("screenX") > 800
    page.keyboard.press("Control+W") if by == "keys" else close_windows(native.display)
    assert "the approach is sound" in command.communicate(timeout=60)[0]
    assert command.returncode == 4
    eventually(lambda: not sidecar.processes())


@linux
def test_the_real_window_asks_before_it_loses_a_draft(native, sidecar):
    command, page = native("start", "--prompt", "Check")
    see(page, "the approach is sound")
    with page.expect_response(lambda response: "Half a thought" in (response.request.post_data or "")):
        page.get_by_role("textbox", name="Message").fill("Half a thought")
    page.keyboard.press("Control+W")
    press(page, "Cancel")
    close_windows(native.display)
    with pytest.raises(subprocess.TimeoutExpired):
        command.wait(3)
    close_windows(native.display)  # This time it is the question that closes, which means no.
    page.keyboard.press("Control+W")
    press(page, "Close and lose it")
    assert "the approach is sound" in command.communicate(timeout=60)[0]


@linux
def test_setup_opens_the_wizard_in_the_real_window(native, sidecar):
    _, page = native("setup")
    press(page, "Check the OpenRouter key")
    see(page, "OpenRouter accepts this key")
    for name in ("Next", "Next", "Next", "Skip", "Close"):
        expect(page.locator("[aria-busy]")).to_have_count(0)
        press(page, name)
    eventually(lambda: not sidecar.processes())


@pytest.mark.parametrize("position", ["left", "right", "center"])
@pytest.mark.parametrize("screen", [(500, 700), (1366, 768), (3840, 2160)])
def test_the_window_fits_any_screen(position, screen):
    left, top, width, height = frame(position, *screen)
    assert left >= 0
    assert top >= 0
    assert left + width <= screen[0]
    assert top + height <= screen[1]
