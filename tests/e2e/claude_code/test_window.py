"""Fold, pressed in Qt's web view, reaches the real Claude Code."""

import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.e2e.window.acts import press
from tests.e2e.window.browser import native_page, processes_of, virtual_screen
from tests.support.program import eventually
from tests.support.provider import call


@pytest.mark.skipif(sys.platform != "linux", reason="It needs X11")
def test_the_window_says_that_claude_has_the_fold_and_closes_by_itself(open_terminal, claude, provider, sidecar):
    pytest.importorskip("PySide6", reason="The gui extra is not installed")
    terminal = open_terminal()
    terminal.type("Why is the cart slow?")
    terminal.shows("Noted.")
    provider.script("Hello.", call("fold", findings=["Found a loop."]))
    with virtual_screen() as screen, sync_playwright() as playwright:
        sidecar("start", "--detach", "--prompt", "Check", "--session-id", terminal.conversation, env=screen)
        page = native_page(playwright, screen)
        expect(page.get_by_text("Hello.")).to_be_visible(timeout=60_000)
        press(page, "Fold")
        said = page.get_by_text("Claude has this fold.").or_(page.get_by_text("on its way to Claude"))
        expect(said).to_be_visible(timeout=60_000)
        claude.hears("Found a loop.")
        eventually(lambda: not processes_of(sidecar, "native_window") and not processes_of(sidecar, "host"))
    assert sidecar.metadata("last")["delivery"] == "delivered"
