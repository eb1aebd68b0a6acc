import json
import os
import sys

import pytest

from sidecar import Sidecar
from sidecar.core.admin.setup_state import setup_state
from sidecar.core.config.editing import save_variables
from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import Refused
from sidecar.core.system.paths import config_file, keys_file, make_private
from tests.support.environment import need
from tests.support.newcomer import answers, saved
from tests.support.newcomer import newcomer as newcomer
from tests.support.provider import HttpError

steps = Sidecar().setup


def checks(program, expect):
    return {check["name"]: check for check in json.loads(program("doctor", "--json", expect=expect).stdout)}


def test_the_wizard_takes_a_newcomer_to_a_working_start(newcomer, provider, home):
    assert "Run `sidecar setup`" in newcomer.start(expect=1).stderr
    keys = ["", "sk-wrong", provider.keys["openrouter"], "9", "Google", provider.keys["google"], ""]
    wizard = newcomer("setup", input=answers(*keys, "gemni", "Gemini-Pro", "y", "", "openai", "google", ""))
    for words in ("rejects this key", "accepts this key", "Did you mean gemini?", "can go to openrouter or google"):
        assert words in wizard.stderr
    assert provider.keys["google"] not in wizard.stderr + wizard.stdout + repr(setup_state(read_config()))
    assert "sk-wrong" not in keys_file().read_text()
    assert sys.platform == "win32" or keys_file().stat().st_mode & 0o777 == 0o600
    assert saved() == {"default": "gemini-pro", "routes": {"gemini-pro": "google"}}
    assert "sidecar" in json.loads((home / ".claude.json").read_text())["mcpServers"]
    newcomer.start()
    assert (provider.requests[0].provider, provider.requests[0].model) == ("google", "gemini-pro-latest")


def test_the_wizard_suggests_a_default_that_the_keys_reach(newcomer, provider, home):
    newcomer("setup", "--no-ui", input=answers("deepseek", provider.keys["deepseek"], "", "", "no"))
    assert saved() == {"default": "deepseek"}
    assert not (home / ".claude.json").exists()


def test_input_that_ends_early_keeps_what_was_answered(newcomer, provider):
    assert "input ended" in newcomer("setup", input=answers("1", provider.keys["openrouter"], ""), expect=1).stderr
    assert provider.keys["openrouter"] in keys_file().read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_key_is_hidden_as_it_is_typed(newcomer, provider):
    import subprocess

    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [need("sidecar"), "setup", "--api-keys"]
    screen = b""
    with subprocess.Popen(command, env=newcomer.environment, start_new_session=True, **streams) as wizard:
        for prompt, typed in [(b"[1]: ", ""), (b"go back): ", provider.keys["openrouter"]), (b"[done]: ", "")]:
            while not screen.endswith(prompt):
                screen += os.read(ours, 4096)
            os.write(ours, f"{typed}\n".encode())
    os.close(ours)
    os.close(theirs)
    assert wizard.returncode == 0
    assert b"accepts this key" in screen
    assert b"sk-or" not in screen


def test_keys_that_are_unfunded_unchecked_or_hidden_are_saved_with_a_word(newcomer, provider, monkeypatch):
    provider.balance = 0
    assert steps.add_key("deepseek", f' "{provider.keys["deepseek"]}"\n').verdict == "unfunded"
    provider.pages["/openai/v1/models"] = HttpError(503)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-shell")
    check = steps.add_key("openai", provider.keys["openai"])
    assert check.verdict == "unchecked"
    assert "OPENAI_API_KEY in the environment comes first" in check.message
    assert provider.keys["openai"] in keys_file().read_text()
    assert provider.keys["deepseek"] in keys_file().read_text()


def test_routing_back_to_the_built_in_route_saves_nothing(newcomer, provider):
    for name in ("openrouter", "openai"):
        steps.add_key(name, provider.keys[name])
    steps.route_alias("GPT", "openai")
    assert saved() == {"routes": {"gpt": "openai"}}
    steps.route_alias("gpt", "openrouter")
    assert saved() == {}


def test_an_added_alias_is_listed_used_and_announced_once_to_claude(sidecar, provider):
    make_private(config_file().parent)
    config_file().write_text('{"theme": "dark"}')
    sidecar("setup", "--add-alias", "Fast = deepseek/deepseek-v4-flash")
    assert saved() == {"theme": "dark", "aliases": {"fast": "deepseek/deepseek-v4-flash"}}
    assert "| fast | deepseek/deepseek-v4-flash |" in sidecar("guide").stdout
    assert "[SIDECAR_CONFIG_UPDATE]" not in sidecar.start("--model", "fast").stderr
    assert "[SIDECAR_CONFIG_UPDATE]" in sidecar.start("--no-context", env={"CLAUDECODE": "1"}).stderr
    assert "[SIDECAR_CONFIG_UPDATE]" not in sidecar.start("--no-context", env={"CLAUDECODE": "1"}).stderr
    assert provider.requests[0].model == "deepseek-v4-flash"


@pytest.mark.parametrize("assignment", ["fast", "=gpt", "fast=", "a/b=gpt", "fast=nothing", "gpt=GPT", "fast=review"])
def test_a_bad_alias_is_refused(assignment):
    steps.add_alias("review=gpt")
    with pytest.raises(Refused):
        steps.add_alias(assignment)
    assert saved() == {"aliases": {"review": "gpt"}}


def test_models_shows_the_live_catalogue_and_passes_over_a_retired_id(sidecar, provider):
    pricing = {"prompt": "0.0000005", "completion": "0.000003"}
    provider.catalogues["openrouter"] = [
        {"id": "google/gemini-3.8-flash", "context_length": 900000, "pricing": pricing}
    ]
    shown = sidecar("models")
    row = ["gemini", "openrouter/google/gemini-3.8-flash", "900,000", "0.50", "3.00", "default"]
    assert shown.stdout.splitlines()[1].split() == row
    assert "no longer lists" in shown.stderr
    asked = len(provider.page_requests)
    assert json.loads(sidecar("models", "--json").stdout)[0]["contextWindow"] == 900000
    assert len(provider.page_requests) == asked


def test_doctor_names_each_fault_with_its_fix_and_no_secret(newcomer, provider):
    save_variables({"OLLAMA_BASE_URL": None, "LMSTUDIO_BASE_URL": None})
    found = checks(newcomer, expect=1)
    assert "sidecar setup" in found["Keys"]["detail"]
    assert "--register" in found["Claude Code"]["detail"]
    assert {"Plug-in", "Conversation", "Store", "Sandbox", "Window"} <= found.keys()

    steps.add_key("openrouter", provider.keys["openrouter"])
    steps.register()
    found = checks(newcomer, expect=0)
    assert {found[name]["state"] for name in ("OpenRouter", "Default model", "Claude Code", "Plug-in", "Store")} == {
        "ok"
    }

    revoked = "sk-proj-revoked0123456789"
    report = newcomer("doctor", env=provider.environment("openai") | {"OPENAI_API_KEY": revoked}, expect=1).stdout
    assert "OpenAI rejects this key" in report
    assert revoked not in report
    assert provider.keys["openrouter"] not in report


def test_doctor_goes_on_past_a_broken_config_and_store(sidecar, home):
    make_private(config_file().parent)
    config_file().write_text("{")
    (make_private(home / "data") / "sidecar.db").write_text("This is no database. " * 100)
    found = checks(sidecar, expect=1)
    assert "not valid JSON" in found["Keys"]["detail"]
    assert found["Store"]["state"] == "problem"
    assert "Window" in found
