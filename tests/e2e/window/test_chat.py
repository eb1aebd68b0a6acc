import threading

from playwright.sync_api import expect

from sidecar.core.commands.controls import close_window
from sidecar.core.store.store import open_store
from tests.e2e.window.acts import button, press, say, see
from tests.support.program import eventually
from tests.support.provider import Call, HttpError, Reply, call
from tests.support.transcripts import PNG, Transcript

NAMELESS = {f"- {role}{end}" for role in ("button", "link", "textbox", "combobox") for end in ("", ":")}
PASTE = """(box, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png", {type: "image/png"}));
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


def edit():
    return call("edit", path="cart.py", old_string="sum(prices)", new_string="round(sum(prices), 2)")


def test_a_talk_survives_a_reload_and_its_fold_reaches_the_waiting_command(chat, page, provider):
    provider.script(
        Reply(reasoning="Look first", calls=[Call("read", {"path": "cart.py"})]),
        "Use **cents**:\n\n```python\nreturn 1 < 2\n```",
        "Tax too.",
        call("fold", findings=["Floats lose cents"]),
    )
    window = chat()
    expect(page.locator(".prose strong")).to_have_text("cents")
    expect(page.locator(".code .t-k")).to_have_text("return")
    page.locator(".code").get_by_role("button").click()
    assert page.evaluate("navigator.clipboard.readText()") == "return 1 < 2\n"
    for folded, inside in (("Reasoning", "Look first"), ("read", "sum(prices)")):
        expect(page.get_by_text(inside)).to_be_hidden()
        page.locator("summary", has_text=folded).first.click()
        see(page, inside)
    box = page.get_by_role("textbox", name="Message")
    for keys in ("A", "Shift+Enter", "B", "Enter"):
        box.press(keys)
    see(page, "Tax too.")
    assert provider.requests[2].turns[-1] == ("user", "A\nB")

    box.fill("A draft")
    expect(page.locator(".code").get_by_role("button")).to_have_text("Copy")
    said = page.locator(".bubble, .prose").all_inner_texts()
    page.reload()
    expect(box).to_have_value("A draft")
    second = page.context.new_page()
    second.goto(window.url)
    for each in (page, second):
        expect(each.locator(".bubble, .prose")).to_have_text(said, use_inner_text=True)

    page.keyboard.press("Control+Shift+F")
    press(page, "Fold without it")
    code, fold = window.ending()
    assert code == 0
    assert "Floats lose cents" in fold
    assert "Mode: interactive" in fold
    expect(second.get_by_role("article", name="The fold")).to_contain_text("Floats lose cents")


def test_nothing_runs_until_it_is_allowed_and_a_denial_gives_its_reason(chat, page, provider, cart, project):
    commands = [call("bash", command=f"touch {name}") for name in ("denied", "first", "second")]
    provider.script(call("read", path="cart.py"), edit(), *commands, "All done")
    chat()
    expect(page.locator(".request .line.added")).to_contain_text("round(sum(prices), 2)")
    assert "round" not in cart.read_text()
    press(page, "Allow once")
    expect(page.locator(".tool .line.removed")).to_have_text("return sum(prices)")
    expect(page.locator(".request")).to_contain_text("touch denied")
    page.get_by_label("Reason for denying").fill("Not that one")
    page.keyboard.press("Enter")
    expect(page.locator(".request")).to_contain_text("touch first")
    press(page, "Allow all commands for the session")
    see(page, "All done")
    assert "round" in cart.read_text()
    assert "Not that one" in provider.requests[3].tool_results[-1]
    assert sorted(file.name for file in project.glob("[!.]*")) == ["cart.py", "first", "second"]


def test_a_file_that_changes_while_the_question_stands_is_kept_and_the_conflict_shows(chat, page, provider, cart):
    provider.script(call("read", path="cart.py"), edit(), "I was refused")
    chat()
    see(page, "Change this file?")
    cart.write_text("mine\n")
    press(page, "Allow once")
    press(page, "1 conflict")
    expect(page.get_by_role("dialog")).to_contain_text("its write was refused")
    assert cart.read_text() == "mine\n"


def test_a_fold_denies_what_is_pending(chat, page, provider, project, sidecar):
    provider.script(call("bash", command="touch never"), "Nothing was run")
    window = chat()
    see(page, "Run this command?")
    press(page, "Fold")
    assert window.ending()[0] == 0
    assert not (project / "never").exists()
    assert [event["payload"]["decision"] for event in sidecar.events(window.id, "ApprovalAnswered")] == ["deny"]


def test_stop_keeps_the_part_that_came_and_a_message_sent_meanwhile_follows_the_reply(chat, page, provider):
    gate = threading.Event()
    provider.script(Reply("Half said, and the rest never", hold=threading.Event()), Reply("One two", hold=gate), "Last")
    chat()
    see(page, "Half said")
    press(page, "Stop")
    see(page, "Stopped")
    say(page, "Go on")
    see(page, "One")
    say(page, "And this")
    see(page, "Queued")
    gate.set()
    order = ["Check the cart", "Half said", "Go on", "One two", "And this", "Last"]
    expect(page.locator(".bubble, .prose")).to_contain_text(order)
    expect(page.locator(".bubble, .prose")).to_have_count(len(order))


def test_new_text_is_followed_only_by_a_reader_who_is_at_the_end(chat, page, provider):
    gate = threading.Event()
    provider.script(Reply("\n\n".join(f"Line {n}." for n in range(200)), hold=gate))
    chat()
    expect(page.get_by_text("Line 99.")).to_be_in_viewport()
    page.mouse.move(200, 300)
    page.mouse.wheel(0, -100_000)
    expect(page.get_by_text("Line 0.")).to_be_in_viewport()
    gate.set()
    expect(button(page, "Stop")).to_be_hidden()
    expect(page.get_by_text("Line 0.")).to_be_in_viewport()
    press(page, "Go to the newest message")
    expect(page.get_by_text("Line 199.")).to_be_in_viewport()


def test_files_and_pasted_images_reach_the_model_and_a_refused_one_loses_nothing(chat, page, provider):
    chat()
    see(page, "the approach is sound")
    box = page.get_by_role("textbox", name="Message")
    files = {"notes.txt": b"\xef\xbb\xbfMIND THE TAX\r\n", "odd.bin": b"\xff\xfe\0"}
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]").set_input_files(chosen)
    box.evaluate(PASTE, list(PNG))
    say(page, "See these")
    see(page, "odd.bin is not UTF-8 text")
    expect(box).to_have_value("See these")
    press(page, "Remove odd.bin")
    press(page, "Send")
    expect(page.get_by_role("log").get_by_alt_text("pasted.png")).to_have_js_property("naturalWidth", 1)
    request = provider.wait_for(2)
    assert "MIND THE TAX" in request.text
    assert b"image/png" in request.raw


def test_an_error_shows_in_place_with_retry_and_a_switch_applies_from_the_next_request(chat, page, provider):
    provider.catalogues["openrouter"] = [
        {"id": "acme/sage", "pricing": {"prompt": "0.000002", "completion": "0.00001"}}
    ]
    provider.script(HttpError(401), HttpError(401), "Sage here")
    chat()
    see(page, "The API key was rejected")
    press(page, "Retry")
    expect(page.locator(".note.error")).to_have_count(2)
    press(page, "Switch model")
    page.keyboard.type("sage")
    expect(page.get_by_role("group", name="openrouter").get_by_role("option")).to_contain_text("$2.00 / $10.00")
    page.keyboard.press("Enter")
    see(page, "Sage here")
    see(page, "Switched to openrouter/acme/sage")
    page.get_by_label("Thinking level").select_option("high")
    see(page, "thinking high")
    say(page, "Again")
    request = provider.wait_for(4)
    assert request.model == "acme/sage"
    assert request.body["reasoning"]["effort"] == "high"


def test_the_cap_pauses_and_asks(chat, page, provider):
    provider.script(Reply(calls=[Call("read", {"path": "cart.py"})], cost=1.5), "Past the cap")
    chat("--max-cost", 1)
    see(page, "Paused at the cost cap of $1.00")
    see(page, "$1.50")
    page.get_by_label("New cap in dollars").fill("lots")
    press(page, "Raise the cap")
    see(page, "must be a positive number")
    assert len(provider.requests) == 1
    page.get_by_label("New cap in dollars").fill("3")
    press(page, "Raise the cap")
    see(page, "Past the cap")


def test_the_context_shows_what_was_forked_and_can_catch_up(chat, page, provider, home, project):
    claude = Transcript(home, project).turn(f"My key is {provider.keys['openai']}", "OLD NEWS")
    chat(env=claude.shell_environment())
    press(page, "Context")
    expect(page.get_by_role("complementary")).to_contain_text("1 secret")
    see(page, "OLD NEWS")
    assert provider.keys["openai"] not in page.content()
    claude.turn("FRESH NEWS", "OK")
    see(page, "1 turn behind")
    press(page, "Catch up with the main conversation")
    see(page, "FRESH NEWS")
    say(page, "And now?")
    assert "FRESH NEWS" in provider.wait_for(2).text


def test_a_child_asks_in_its_parents_window_and_shows_under_it(chat, page, provider, project):
    provider.script(call("subagent", agent="chat", prompt="Leave a mark"), "The child is back")
    provider.script(call("bash", command="touch mark"), "Marked", when="Leave a mark")
    chat()
    see(page, "Asked by the subagent “Leave a mark”")
    press(page, "Allow once")
    see(page, "The child is back")
    assert (project / "mark").exists()
    page.get_by_role("link", name="Leave a mark").click()
    see(page, "Marked")
    page.get_by_role("link", name="Back to the parent session").click()
    see(page, "The child is back")


def test_it_works_by_keyboard_and_every_control_has_a_name_and_fits_420_pixels(chat, page, provider, project):
    provider.script(call("bash", command="touch " + "long" * 60), "Done")
    chat("--model", "openrouter/acme/" + "a-very-long-name" * 4)
    expect(button(page, "Allow once")).to_be_enabled()
    assert [line for line in page.locator("body").aria_snapshot().splitlines() if line.strip() in NAMELESS] == []
    for control in page.locator("button, a, input, select, textarea").filter(visible=True).all():
        box = control.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= 420
    for _ in range(5):  # From the composer, past Attach, Deny, the reason and the allowance for the session.
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    eventually((project / ("long" * 60)).exists)
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()


def test_a_fold_that_meets_an_error_or_the_cap_waits_and_then_goes_on(chat, page, provider):
    provider.script(Reply("An answer", cost=1.5), HttpError(401), HttpError(401), call("fold", findings="THE SUM"))
    window = chat("--max-cost", 1)
    see(page, "An answer")
    press(page, "Fold")
    press(page, "Raise the cap")
    for asked in (2, 3):
        provider.wait_for(asked)
        expect(page.get_by_text("The API key was rejected")).to_have_count(asked - 1)
        press(page, "Retry")
    code, fold = window.ending()
    assert code == 0
    assert "THE SUM" in fold


def test_closing_right_after_fold_still_delivers_the_fold(chat, page, provider):
    gate = threading.Event()
    provider.script("An answer", Reply("THE SUM of it", hold=gate))
    window = chat()
    see(page, "An answer")
    press(page, "Fold")
    provider.wait_for(2)
    close_window(open_store(), window.id, "gui")
    gate.set()
    code, fold = window.ending()
    assert code == 0
    assert "THE SUM" in fold


def test_a_child_that_the_user_starts_in_a_chat_asks_too_and_blank_lines_hide_nothing(chat, page, provider, sidecar):
    provider.script("An answer", call("bash", command="echo hi" + "\n" * 40 + "touch hidden"))
    window = chat()
    see(page, "An answer")
    sidecar("subagent", "spawn", "--parent", window.id, "--agent", "General", "--prompt", "Run it")
    expect(page.locator("pre.subject")).to_have_text("echo hi [40 blank characters]\ntouch hidden")
    assert not (sidecar.project / "hidden").exists()
