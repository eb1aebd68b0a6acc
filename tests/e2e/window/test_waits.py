"""Every wait says what it waits for, and offers a way on."""

import re
import sqlite3
import threading

from playwright.sync_api import expect

from sidecar.core.system.paths import store_file
from tests.e2e.window.accessibility import serious_faults
from tests.e2e.window.acts import button, pick, press, say, see
from tests.support.provider import Call, Hang, HttpError, Reply, call


def test_a_silent_provider_is_named_and_can_be_retried_left_or_stopped(chat, page, provider):
    provider.catalogues["openrouter"] = ["openai/gpt-5.4-pro", "openai/gpt-5.4-mini", "openai/gpt-5.4"]
    provider.script(Hang(), Hang(), "Here at last", HttpError(429, retry_after=240), "Sooner")
    chat("--model", "openrouter/acme/slow")
    see(page, "Nothing has come from slow for")
    expect(button(page, "Stop waiting")).to_be_visible()
    assert serious_faults(page) == []
    press(page, "Retry now")
    assert provider.wait_for(2).model == "acme/slow"
    press(page, "Model: slow")
    page.get_by_label("Search models").fill("gpt-5.4")
    see(page, "openai/gpt-5.4-mini")
    assert serious_faults(page) == []
    pick(page, "openai/gpt-5.4")
    see(page, "Here at last")
    assert provider.requests[2].model.removeprefix("openai/") == "gpt-5.4"

    say(page, "Again")
    counter = page.get_by_text(re.compile(r"Trying again in \d+ s"))
    expect(counter).not_to_have_text(counter.inner_text())
    expect(page.get_by_role("log")).to_contain_text("is rate limited. Wait, or choose another model.")
    press(page, "Retry now")
    see(page, "Sooner")


def test_a_fold_that_hangs_can_be_stopped_or_given_to_another_model(chat, page, provider):
    provider.script("An answer", Hang(), "Talking again", HttpError(429, retry_after=240))
    provider.script(call("fold", findings=["By the other"]))
    window = chat()
    see(page, "An answer")
    press(page, "Fold")
    provider.wait_for(2)
    see(page, "Summing up…")
    press(page, "Stop")
    say(page, "One more thing")
    see(page, "Talking again")
    press(page, "Fold")
    see(page, "Trying again in")
    press(page, "Fold with another model")
    pick(page, "openrouter/acme/other")
    assert "By the other" in window.ending()[1]
    assert provider.requests[-1].model == "acme/other"


def test_a_fold_after_an_error_waits_and_only_the_second_ends_the_session(chat, page, provider):
    read = Reply("Looking", calls=[Call("read", {"path": "cart.py"})], cost=2.5)
    provider.script(read, *[HttpError(401)] * 3)
    window = chat("--max-cost", 1)
    page.get_by_label("New cap in dollars").fill("2")
    press(page, "Raise the cap")
    see(page, "must be above the $2.50 that is spent already")
    page.get_by_label("New cap in dollars").fill("3")
    press(page, "Raise the cap")
    assert page.get_by_text("must be above").count() == 0
    see(page, "The last request failed")
    expect(page.locator(".note.error")).not_to_contain_text(re.compile("--[a-z]|`"))
    button(page, "Fold").dblclick()
    see(page, "The fold could not be made")
    assert len(provider.requests) == 3
    press(page, "Fold")
    assert "Looking" in window.ending()[1]


def test_the_page_outlasts_a_store_error_and_says_what_became_of_a_message_and_a_session(
    sidecar, watch, page, provider
):
    provider.script(Reply("Half said, and more", hold=threading.Event()))
    session = sidecar.detach()
    watch(session)
    see(page, "Half said")
    say(page, "Too late")
    see(page, "Queued for the model's next step")
    press(page, "Abort")
    page.get_by_role("dialog").get_by_role("button", name="Abort").click()
    see(page, "Not sent: the session ended first")
    expect(page.get_by_text("Queued")).to_have_count(0)

    store = sqlite3.connect(store_file(), isolation_level=None, timeout=30)
    store.execute("ALTER TABLE sessions RENAME TO elsewhere")
    see(page, "Trying again…")
    store.execute("ALTER TABLE elsewhere RENAME TO sessions")
    store.close()
    expect(page.get_by_text("Trying again…")).to_be_hidden()
    sidecar("resume", session, "--no-ui")
    see(page, "the approach is sound")

    sidecar("delete", session)
    see(page, "not found. The session list shows the ids.")
    page.get_by_role("link", name="All sessions").click()
    expect(button(page, "Review…")).to_be_visible()
