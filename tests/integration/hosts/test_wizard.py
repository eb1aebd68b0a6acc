"""The wizard's steps, through the API and in the terminal."""

import pytest

from sidecar import Sidecar
from sidecar.core.config.editing import save_variables, update_settings
from sidecar.core.config.providers import PROVIDERS, Provider
from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import Refused
from sidecar.core.models.routes import resolve_model
from sidecar.core.system.paths import keys_file
from tests.support.newcomer import answers, saved
from tests.support.newcomer import newcomer as newcomer
from tests.support.provider import HttpError

steps = Sidecar().setup
pytestmark = pytest.mark.usefixtures("newcomer")


@pytest.fixture
def have(provider):
    return lambda *names: save_variables(provider.environment(*names))


@pytest.fixture
def acme(provider, monkeypatch):
    provider.catalogues["acme"] = ["acme-large"]
    address, page = provider.base_url("acme"), "https://acme.example/keys"
    row = Provider("acme", "Acme", "compatible", address, ("ACME_API_KEY",), "ACME_BASE_URL", key_page=page)
    monkeypatch.setitem(PROVIDERS, "acme", row)
    return row


def test_a_hosted_provider_is_one_row_of_the_table(acme):
    assert [key.page for key in steps.state().keys if key.provider == "acme"] == [acme.key_page]
    assert "acme" not in [server.provider for server in steps.find_servers()]
    assert "The default model is now acme/acme-large." in steps.add_key("acme", "dummy-key-123456").message


def test_its_key_from_the_shell_brings_its_models_too(acme, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "dummy-key-123456")
    assert "The default model is now acme/acme-large." in steps.save_shell_key("acme").message


def test_its_models_are_offered_beside_another_providers(acme, have):
    have("openai")
    steps.add_key("acme", "dummy-key-123456")
    assert "acme/acme-large" in [choice.name for choice in steps.state().choices]


# Keys


@pytest.mark.parametrize("trouble", [HttpError(503), {"data": {"limit_remaining": 0}}])
def test_a_working_key_is_kept_unless_the_user_confirms(provider, have, trouble):
    have("openrouter")
    working, provider.keys["openrouter"] = provider.keys["openrouter"], "sk-or-v1-another"
    provider.pages["/openrouter/api/v1/key"] = trouble
    assert steps.add_key("openrouter", "sk-or-v1-another").needs_confirming
    assert resolve_model(read_config(), None).key == working
    assert steps.add_key("openrouter", "sk-or-v1-another", replace=True).saved
    assert resolve_model(read_config(), None).key == "sk-or-v1-another"


def test_the_terminal_keeps_a_working_key_on_enter_and_removes_one_when_told(newcomer, provider, have):
    have("openrouter", "openai")
    working, provider.keys["openrouter"] = provider.keys["openrouter"], None
    provider.pages["/openrouter/api/v1/key"] = HttpError(503)
    said = newcomer("setup", "--api-keys", input=answers("1", "pasted-by-mistake", "", "remove openai", "")).stderr
    assert "Replace it anyway? [no]" in said
    assert resolve_model(read_config(), None).key == working
    assert provider.keys["openai"] not in keys_file().read_text()


def test_removing_a_key_takes_each_of_its_names_and_leaves_the_rest_of_the_file(have):
    before = "# Mine\n" + keys_file().read_text()
    keys_file().write_text(f"{before}export GEMINI_API_KEY='one'\ngoogle_generative_ai_api_key=two\n")
    steps.remove_key("Google")
    assert keys_file().read_text() == before


def test_a_key_that_is_not_sidecars_to_remove_is_named(provider, monkeypatch):
    for name, value in provider.environment("openai").items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Refused, match="OPENAI_API_KEY in the environment"):
        steps.remove_key("openai")


def test_the_first_key_brings_a_default_that_works_and_its_removal_another(provider):
    assert "The default model is now gpt." in steps.add_key("openai", provider.keys["openai"]).message
    steps.add_key("deepseek", provider.keys["deepseek"])
    assert resolve_model(read_config(), None).provider == "openai"
    steps.remove_key("openai")
    assert resolve_model(read_config(), None).provider == "deepseek"


def test_a_default_that_the_user_chose_is_not_replaced_by_a_new_key(provider):
    steps.choose_default("opus")
    steps.add_key("openai", provider.keys["openai"])
    assert steps.state().default_problem == "opus needs a key for OpenRouter or Anthropic."


def test_the_terminal_starts_from_a_key_in_the_shell_and_saves_it_with_its_address(newcomer, provider):
    save_variables({"OPENAI_BASE_URL": None})
    wizard = newcomer("setup", input=answers("", "", "", "no"), env=provider.environment("openai"))
    assert wizard.stderr.index("It works only in this shell") < wizard.stderr.index("Sidecar is ready")
    assert "sidecar setup" not in wizard.stderr
    route = resolve_model(read_config(), None)
    assert (route.key, route.base_url) == (provider.keys["openai"], provider.base_url("openai"))


def test_a_shells_key_is_not_saved_beside_another_address(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", provider.keys["openai"])
    monkeypatch.setenv("OPENAI_BASE_URL", provider.base_url("gateway"))
    with pytest.raises(Refused, match="another address"):
        steps.save_shell_key("openai")


# Aliases


@pytest.mark.parametrize(
    ("alias", "through_openrouter", "direct"),
    [
        ("gpt", "openrouter/openai/gpt-5.4", "openai/gpt-5.4"),
        ("gpt", "openrouter/openai/gpt-6.1-sol", "openai/gpt-6.1-sol"),
        ("opus", "openrouter/anthropic/claude-opus-5.5", "anthropic/claude-opus-5-5"),
        ("gemini", "openrouter/~google/gemini-flash-latest", "google/gemini-flash-latest"),
        ("mine", "openrouter/deepseek/deepseek-v4-pro", "deepseek/deepseek-v4-pro"),
    ],
)
@pytest.mark.parametrize("pinned_direct", [False, True])
def test_routing_a_pinned_alias_there_and_back_changes_only_its_route(
    have, alias, through_openrouter, direct, pinned_direct
):
    have()
    pin, other = (direct, through_openrouter) if pinned_direct else (through_openrouter, direct)
    steps.add_alias(f"{alias}={pin}")
    steps.route_alias(alias, other.partition("/")[0])
    assert resolve_model(read_config(), alias).name == other
    steps.route_alias(alias, pin.partition("/")[0])
    assert resolve_model(read_config(), alias).name == pin
    assert saved() == {"aliases": {alias: pin}}


@pytest.mark.parametrize("routed", [{"routes": {"gpt": "openai"}}, {"aliases": {"gpt": "openai/gpt-6.1-sol"}}])
def test_a_routed_alias_falls_back_when_its_key_is_gone(have, routed):
    have("openrouter")
    update_settings(**routed)
    assert resolve_model(read_config(), "gpt").provider == "openrouter"


def test_an_alias_that_cannot_work_is_shown_with_its_problem(have):
    have("openrouter")
    update_settings(aliases={"old": "gone/model", "private": "openai/tuned"})
    assert [own.problem for own in steps.state().own_aliases] == [
        "gone/model is no alias, and no model of a provider that is set up.",
        "private needs a key for OpenAI.",
    ]


def test_what_used_a_removed_alias_keeps_its_model(have):
    have()
    update_settings(default="Fast", aliases={"FAST": "openai/gpt-5.4", "quick": "fast", "gpt": "openai/gpt-5.4"})
    for name in ("fast", "gpt"):
        steps.remove_alias(name)
    assert saved() == {"default": "openai/gpt-5.4", "aliases": {"quick": "openai/gpt-5.4"}}
    with pytest.raises(Refused, match="built in"):
        steps.remove_alias("gpt")


# Servers


def test_the_options_add_a_server_and_remove_a_key_and_an_alias(newcomer, provider, have):
    have("openai")
    steps.add_alias("fast=gpt")
    provider.catalogues["lab"] = ["text-embedder", "coder"]
    server = f"Lab={provider.base_url('lab')}/"
    said = newcomer("setup", "--add-provider", server, "--remove-key", "openai", "--remove-alias", "fast").stdout
    assert "It has 2 models." in said
    assert saved() == {"providers": {"lab": {"baseUrl": provider.base_url("lab")}}, "default": "lab/coder"}


def test_the_terminal_offers_a_running_ollama_and_adds_a_server_with_a_key(newcomer, provider):
    save_variables({"OLLAMA_BASE_URL": None})
    provider.catalogues["ollama"], provider.catalogues["lab"], provider.keys["lab"] = ["qwen3:8b"], ["coder"], "lab-key"
    typed = answers("", "add server", provider.base_url("lab"), "lab", "lab-key", "", "", "no")
    said = newcomer("setup", input=typed, env=provider.environment("ollama")).stderr
    assert "Add Ollama? [yes]" in said
    assert "Sidecar is ready. The default model is ollama/qwen3:8b" in said
    assert resolve_model(read_config(), "lab/coder").key == "lab-key"


def test_a_servers_key_does_not_follow_it_to_another_address_or_outlive_it(provider):
    steps.add_provider(f"lab={provider.base_url('lab')}", "lab-key")
    steps.add_provider(f"lab={provider.base_url('other')}")
    assert resolve_model(read_config(), "lab/coder").key is None
    steps.remove_provider("lab")
    assert "lab-key" not in keys_file().read_text()


@pytest.mark.parametrize(
    "bad", ["lab", "={}", "a/b={}", "openai={}", "codex={}", "lab=ftp://localhost", "lab={}?key=1"]
)
def test_a_bad_server_is_refused(provider, bad):
    with pytest.raises(Refused):
        steps.add_provider(bad.format(provider.base_url("lab")))


# Being ready


@pytest.mark.parametrize(
    ("model", "listed"),
    [
        ("gpt", "openai/gpt-6.1-sol"),
        ("openrouter/x/alpha:nitro", "x/alpha"),
        ("ollama/qwen3", "qwen3:latest"),
        ("anthropic/claude-haiku-4-5", "claude-haiku-4-5-20251001"),
    ],
)
def test_a_model_that_its_provider_lists_is_ready(provider, have, model, listed):
    have()
    steps.choose_default(model)
    provider.catalogues[resolve_model(read_config(), None).provider] = [listed]
    assert steps.check_default().ready


@pytest.mark.parametrize(
    ("model", "pages", "words"),
    [
        ("openrouter/x/alpah", {}, "Did you mean x/alpha?"),
        ("ollama/qwen3", {}, "ollama pull qwen3"),
        ("ollama/qwen3", {"/ollama/v1/models": HttpError(502)}, "gave no list"),
        ("openrouter/x/alpha", {"/openrouter/api/v1/key": HttpError(401)}, "rejects this key"),
        ("openrouter/x/alpha", {"/openrouter/api/v1/key": HttpError(402)}, "no credit"),
        ("openrouter/x/alpha", {"/openrouter/api/v1/key": HttpError(503)}, "could not be checked"),
        ("openai/gpt-5.4", {}, "needs a key for OpenAI"),
    ],
)
def test_a_default_that_cannot_be_reached_is_not_ready(provider, have, model, pages, words):
    have("openrouter")
    steps.choose_default(model)
    provider.catalogues["openrouter"], provider.pages = ["x/alpha"], pages
    found = steps.check_default()
    assert not found.ready
    assert words in found.detail


def test_a_provider_that_gave_no_list_is_named_and_asked_again(provider, have):
    have("openrouter")
    provider.catalogues["openrouter"], provider.pages["/openrouter/api/v1/models"] = ["x/alpha"], HttpError(503)
    assert Sidecar().models().unanswered == ("OpenRouter",)
    provider.pages.clear()
    found = Sidecar().models()
    assert ([row.model for row in found.providers["openrouter"]], found.unanswered) == (["openrouter/x/alpha"], ())
