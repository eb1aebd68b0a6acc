import threading

from playwright.sync_api import expect

from tests.e2e.window.accessibility import serious_faults
from tests.e2e.window.acts import button, press, see, tab_to
from tests.integration.review.conftest import shop as shop
from tests.integration.review.shop import AFTER, FIXED, finding, fold
from tests.support.provider import Reply, call


def test_undo_asks_about_what_changed_while_a_long_command_ran(sidecar, watch, page, provider, project):
    provider.script(call("bash", command="echo 1 > ours.txt; echo 2 > theirs.txt; sleep 1.1"), "Done")
    watch(sidecar.start().id)
    page.get_by_role("button", name="Changes").click()
    expect(page.get_by_role("complementary")).to_contain_text("may be someone else's work")
    press(page, "Undo")
    question = page.get_by_role("dialog")
    question.get_by_label("ours.txt").check()
    question.get_by_role("button", name="Undo").click()
    see(page, "This has been undone.")
    assert [file.name for file in project.glob("*.txt")] == ["theirs.txt"]


def file_in(page, name):
    return page.get_by_role("complementary").locator(".diff", has_text=name)


def test_each_file_shows_its_true_state_through_clashes_and_a_double_click_acts_once(
    sidecar, watch, page, provider, project
):
    gate = threading.Event()
    provider.script(call("write", path="own.txt", content="1\n"), call("subagent", agent="general", prompt="Add yours"))
    written = call("write", path="childs.txt", content="2\n")
    provider.script(written, Reply("It is added", hold=gate), when="Add yours")
    page.set_viewport_size({"width": 1400, "height": 800})
    watch(sidecar.detach())
    page.get_by_role("button", name="Changes").click()
    expect(file_in(page, "childs.txt")).to_be_visible()
    expect(page.get_by_role("button", name="Changes")).to_have_text("Changes2")
    gate.set()

    expect(button(page, "Undo")).to_be_enabled()
    (project / "own.txt").write_text("mine\n")
    button(page, "Undo").dblclick()
    expect(file_in(page, "own.txt")).to_contain_text("Undo could not take this back")
    expect(file_in(page, "childs.txt")).to_contain_text("This has been undone. Redo puts it back.")
    assert not (project / "childs.txt").exists()
    assert serious_faults(page) == []

    (project / "childs.txt").write_text("theirs\n")
    press(page, "Redo")
    see(page, "No changes applied, with 1 clash")
    expect(file_in(page, "childs.txt")).to_contain_text("This has been undone. Redo puts it back.")
    page.get_by_role("link", name="Add yours").click()
    expect(page.get_by_role("link", name="Back to the parent session")).to_be_visible()
    page.get_by_role("button", name="Changes").click()
    expect(file_in(page, "childs.txt")).to_contain_text("This has been undone.")
    expect(button(page, "Undo")).to_be_disabled()

    page.get_by_role("link", name="Back to the parent session").click()
    expect(page.get_by_role("link", name="All sessions")).to_be_visible()
    page.get_by_role("button", name="Changes").click()
    (project / "childs.txt").unlink()
    press(page, "Redo")
    expect(file_in(page, "childs.txt")).to_contain_text("This change is in the project. Undo takes it back.")


def test_continuing_asks_about_unapplied_work_and_apply_twice_applies_once(sidecar, watch, page, provider, project):
    provider.script(call("write", path="tax.py", content="RATE = 20\n"), "Written", "A new start")
    source = sidecar.start("--isolate").id
    watch(source)
    expect(page.get_by_role("article", name="The fold")).to_contain_text("Apply (under Changes) merges")
    page.get_by_role("button", name="Changes").click()
    expect(file_in(page, "tax.py")).to_contain_text("This is only in the private copy.")
    button(page, "Apply to the project").dblclick()
    expect(file_in(page, "tax.py")).to_contain_text("This change is in the project.")
    press(page, "Undo")
    expect(file_in(page, "tax.py")).to_contain_text("This is only in the private copy.")

    press(page, "Continue…")
    press(page, "Apply them")
    page.get_by_label("The new task").fill("Now the shipping")
    assert (project / "tax.py").exists()
    press(page, "Start")
    see(page, "A new start")
    page.get_by_role("link", name=f"continues {source}").click()
    expect(button(page, source)).to_be_visible()


def test_a_reviews_changes_are_its_applied_fixes_and_move_by_keyboard(sidecar, watch, page, provider, shop):
    provider.script(call("write", path="scratch.py", content="1\n"), fold(finding()))
    sidecar("review")
    page.set_viewport_size({"width": 1400, "height": 800})
    watch("last")
    page.get_by_role("button", name="Changes").click()
    see(page, "Fixes that you apply appear here.")
    see(page, "Verdict:")
    expect(page.locator("body")).not_to_contain_text("sidecar apply")
    sidecar("apply", "last", "--finding", 1)
    expect(file_in(page, "cart.py")).to_contain_text("This change is in the project. Undo takes it back.")
    for name, said, content in (("Undo", "has been undone", AFTER), ("Redo", "is in the project", FIXED)):
        tab_to(page, button(page, name))
        page.keyboard.press("Enter")
        expect(file_in(page, "cart.py")).to_contain_text(said)
        expect(file_in(page, "cart.py").locator(".line.added")).to_contain_text("return round(")
        assert (shop / "cart.py").read_text() == content


def test_a_deleted_file_is_said_to_be_deleted(sidecar, watch, page, provider, shop):
    provider.script(call("bash", command="rm cart.py"), "Done")
    watch(sidecar.start().id)
    page.get_by_role("button", name="Changes").click()
    expect(file_in(page, "cart.py")).to_contain_text("The file is deleted")
