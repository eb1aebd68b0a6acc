import json

import pytest
from playwright.sync_api import expect

from sidecar.core.config.editing import save_variables, update_settings
from sidecar.core.config.reading import read_config
from sidecar.core.models.routes import resolve_model
from sidecar.core.system.paths import config_file, keys_file
from tests.e2e.engines.programs import set_up_codex
from tests.e2e.window.accessibility import serious_faults
from tests.e2e.window.acts import button, pick, press, see, tab_to
from tests.support.environment import need
from tests.support.newcomer import newcomer as newcomer
from tests.support.newcomer import saved
from tests.support.provider import HttpError


@pytest.fixture
def wizard(newcomer, watch, page):
    def wizard(**more):
        watch(**more)
        page.get_by_role("link", name="Setup").click()

    return wizard


def key_box(page, label):
    return page.get_by_label(f"{label} key", exact=True)


def enter(page, label, key):
    key_box(page, label).fill(key)
    page.keyboard.press("Enter")


def hold_first(page, call):
    """Keeps the page's next such call from the server. Returns the function that lets it go."""
    held = []
    page.route(f"**/api/{call}", lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.evaluate("0")
        held[0].continue_()

    return release


def by_keyboard(page, control, key="Enter"):
    tab_to(page, control)
    page.keyboard.press(key)


def test_a_newcomer_gets_to_ready_by_keyboard_and_no_key_comes_back(wizard, page, provider, home):
    (home / ".claude").mkdir()
    answers = []
    page.on("requestfinished", lambda request: request.method == "POST" and answers.append(request.response().text()))
    wizard()
    enter(page, "OpenRouter", "sk-or-v1-wrong")
    see(page, "OpenRouter rejects this key")
    assert "wrong" not in keys_file().read_text()
    enter(page, "OpenAI", provider.keys["openai"])
    see(page, "The default model is now gpt.")
    enter(page, "OpenRouter", provider.keys["openrouter"])
    see(page, "OpenRouter accepts this key")
    assert serious_faults(page) == []

    by_keyboard(page, button(page, "Next"))
    by_keyboard(page, page.get_by_role("radio", checked=True), "ArrowDown")
    page.keyboard.press("ArrowDown")
    assert serious_faults(page) == []
    expect(page.get_by_role("radio", name="codex", checked=True)).to_be_focused()
    by_keyboard(page, button(page, "Next"))
    by_keyboard(page, page.get_by_label("Route for codex"), "ArrowDown")
    expect(page.get_by_text("openai/gpt-5.3-codex", exact=True)).to_be_visible()
    expect(page.get_by_label("Route for codex")).to_be_focused()
    by_keyboard(page, button(page, "Next"))
    expect(page.locator(".facts")).to_contain_text("To OpenAIcodex")
    by_keyboard(page, button(page, "Register and finish"))
    see(page, "Sidecar is ready")

    assert "sidecar" in json.loads((home / ".claude.json").read_text())["mcpServers"]
    assert resolve_model(read_config(), None).name == "openai/gpt-5.3-codex"
    shown = page.content() + "".join(answers)
    assert "key_name" in shown
    assert not any(provider.keys[name] in shown for name in ("openrouter", "openai"))


def test_the_screen_is_what_is_saved_whatever_is_done_meanwhile(wizard, page, provider):
    save_variables(provider.environment("openrouter"))
    update_settings(aliases={"gpt": "openrouter/openai/gpt-5.4", "old": "gone/model"})
    wizard()

    # A second key is pasted during the check of the first, and Next is pressed during both.
    release = hold_first(page, "check_key")
    enter(page, "OpenAI", provider.keys["openai"])
    see(page, "Checking with OpenAI…")
    page.evaluate("navigator.clipboard.writeText('sk-wrong')")
    page.keyboard.press("ControlOrMeta+V")
    press(page, "Next")
    see(page, "Waiting for the check…")
    release()
    see(page, "OpenAI rejects this key")
    expect(page.get_by_text("Waiting for the check…")).to_be_hidden()
    expect(key_box(page, "OpenAI")).to_have_value("sk-wrong")
    assert resolve_model(read_config(), "openai/gpt-5.4").key == provider.keys["openai"]

    working, provider.keys["openrouter"] = provider.keys["openrouter"], None
    provider.pages["/openrouter/api/v1/key"] = HttpError(503)
    enter(page, "OpenRouter", "sk-or-v1-unknown")
    see(page, "Your present key is kept.")
    assert resolve_model(read_config(), None).key == working
    press(page, "Replace it anyway")
    see(page, "HTTP 503. Saved.")
    assert resolve_model(read_config(), None).key == "sk-or-v1-unknown"

    page.get_by_role("button", name="Routing").click()
    route = page.get_by_label("Route for gpt", exact=True)
    release = hold_first(page, "route_alias")
    for choice in ("openai", "openrouter", "openai"):
        route.select_option(choice)
    release()
    expect(page.get_by_text("openai/gpt-5.4", exact=True)).to_be_visible()
    assert saved()["routes"] == {"gpt": "openai"}
    see(page, "gone/model is no alias")
    assert serious_faults(page) == []
    press(page, "Remove the alias old")
    see(page, "Removed the alias old.")

    before = config_file().read_text()
    config_file().write_text("{")
    route.select_option("openrouter")
    see(page, "not valid JSON")
    expect(route).to_have_value("openai")
    config_file().write_text(before)

    page.get_by_role("button", name="Keys").click()
    see(page, "OpenAI rejects this key")
    press(page, "Remove the OpenAI key")
    press(page, "Remove")
    see(page, "Removed the saved OpenAI key.")
    assert resolve_model(read_config(), "gpt").name == "openrouter/openai/gpt-5.4"


def test_it_says_ready_only_when_the_default_model_can_be_reached(wizard, page, provider):
    provider.catalogues["openai"], provider.pages["/openai/v1/models"] = ["gpt-6.2-sol"], HttpError(401)
    wizard(env=provider.environment("openai"))
    see(page, "only in this shell")
    page.get_by_role("button", name="Review").click()
    press(page, "Skip")
    see(page, "Not ready yet")
    see(page, "The default model is openai/gpt-6.2-sol. OpenAI rejects this key.")

    page.get_by_role("button", name="Model").click()
    press(page, "Another model…")
    see(page, "OpenAI gave no list of models")
    provider.pages.clear()
    press(page, "Try again")
    expect(page.locator("[data-name='openai/gpt-6.2-sol']")).to_be_visible()
    pick(page, "openai/gpt-6.2-sal")
    page.get_by_role("button", name="Review").click()
    see(page, "OpenAI has no model gpt-6.2-sal. Did you mean gpt-6.2-sol?")

    update_settings(default="gpt")
    press(page, "Check again")
    see(page, "It works only in this shell")
    assert serious_faults(page) == []
    press(page, "Save the OpenAI key")
    see(page, "and OpenAI answers")
    assert resolve_model(read_config(), None).key == provider.keys["openai"]


def test_it_starts_from_codex_and_a_running_ollama_and_adds_a_server(wizard, newcomer, page, provider, home):
    newcomer.environment["CODEX_COMMAND"] = need("codex")
    set_up_codex(newcomer, provider, home)
    save_variables({"OLLAMA_BASE_URL": None})
    provider.catalogues["ollama"], provider.catalogues["lab"] = ["qwen3:8b"], ["coder"]
    wizard(env=provider.environment("ollama"))
    expect(button(page, "Use Ollama")).to_be_visible()
    assert serious_faults(page) == []
    press(page, "Use Codex")
    expect(button(page, "Use Codex")).to_be_hidden()
    press(page, "Use Ollama")
    expect(button(page, "Remove Ollama")).to_be_visible()

    press(page, "Add your own server…")
    page.get_by_label("Address").fill(provider.base_url("lab"))
    page.get_by_label("Name").fill("lab")
    assert serious_faults(page) == []
    press(page, "Add")
    expect(button(page, "Remove lab")).to_be_visible()
    press(page, "Next")
    expect(page.locator(".choice strong")).to_have_text(["gpt", "codex", "ollama/qwen3:8b", "lab/coder"])
    page.get_by_role("button", name="Review").click()
    see(page, "Codex is logged in with ChatGPT")
    assert list(saved()["providers"]) == ["ollama", "lab"]
