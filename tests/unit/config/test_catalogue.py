import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.models.catalogue import list_models, refresh_catalogue
from sidecar.core.models.key_check import check_key
from sidecar.core.models.prices import cost_of
from sidecar.core.models.routes import resolve_model
from sidecar.core.system import paths
from tests.support.provider import HttpError

FLASH = {
    "id": "google/gemini-3.8-flash",
    "context_length": 500_000,
    "top_provider": {"max_completion_tokens": 9000},
    "architecture": {"input_modalities": ["text", "image"]},
    "pricing": {"prompt": "0.000002", "completion": "0.00001", "input_cache_read": "0.0000005"},
}


@pytest.fixture
def openrouter(provider, export):
    export(provider.environment("openrouter"))
    provider.catalogues["openrouter"] = [FLASH, {"id": "lab/auto", "pricing": {"prompt": "-1", "completion": "-1"}}]
    return provider


def test_a_retired_id_falls_to_the_next_with_the_catalogues_facts(openrouter):
    assert resolve_model(read_config(), "gemini").model_id == "~google/gemini-flash-latest"
    assert not openrouter.page_requests
    refresh_catalogue(read_config())
    route = resolve_model(read_config(), "gemini")
    assert (route.model_id, route.window, route.max_output, route.takes_pdfs) == (FLASH["id"], 500_000, 9000, False)
    assert "no longer lists" in route.notices[0]
    assert (
        resolve_model(read_config(), "openrouter/~google/gemini-flash-latest").model_id == "~google/gemini-flash-latest"
    )


def test_only_configured_providers_are_asked_and_only_once_a_day(openrouter):
    refresh_catalogue(read_config())
    refresh_catalogue(read_config())
    assert openrouter.page_requests == ["/openrouter/api/v1/models"]
    assert len(list((paths.data_dir() / "catalogue").glob("*.tried"))) == 1


@pytest.mark.parametrize("answer", [HttpError(500), {"data": [1]}, {"data": []}, "text"])
def test_a_failure_is_quiet_rests_and_keeps_the_old_list(openrouter, answer):
    openrouter.pages["/openrouter/api/v1/models"] = answer
    refresh_catalogue(read_config())
    refresh_catalogue(read_config())
    assert len(openrouter.page_requests) == 1
    openrouter.pages.clear()
    refresh_catalogue(read_config(), force=True)
    openrouter.pages["/openrouter/api/v1/models"] = answer
    refresh_catalogue(read_config(), force=True)
    assert resolve_model(read_config(), "gemini").window == 500_000


def test_a_damaged_cache_is_ignored(openrouter):
    refresh_catalogue(read_config())
    next((paths.data_dir() / "catalogue").glob("*.json")).write_text("[")
    assert resolve_model(read_config(), "gemini").model_id == "~google/gemini-flash-latest"


def test_each_provider_tells_its_windows_in_its_own_way(provider, export):
    export(provider.environment("google", "anthropic", "ollama", "lmstudio"))
    provider.catalogues.update(
        google=[{"name": "models/a", "inputTokenLimit": 1001}],
        anthropic=[{"id": "a", "max_input_tokens": 1002}],
        ollama=["a:latest", "b:7b"],
    )
    provider.pages.update(
        {
            "/ollama/api/ps": {"models": [{"name": "a:latest", "context_length": 1003}]},
            "/ollama/api/show": {"parameters": "top_k 4\nnum_ctx   1004", "capabilities": ["vision"]},
            "/lmstudio/api/v0/models": {"data": [{"id": "a", "loaded_context_length": 1005, "type": "vlm"}]},
        }
    )
    refresh_catalogue(read_config())
    routes = [
        resolve_model(read_config(), name)
        for name in ("google/a", "anthropic/a", "ollama/a", "ollama/b:7b", "lmstudio/a")
    ]
    assert [route.window for route in routes] == [1001, 1002, 1003, 1004, 1005]
    assert [route.takes_images for route in routes] == [False, False, True, True, True]


def test_the_list_shows_routes_prices_keys_and_a_broken_alias(openrouter, save):
    save(config={"aliases": {"direct": "openai/gpt-5.4", "broken": "nowhere/x"}})
    refresh_catalogue(read_config())
    models = list_models(read_config())
    rows = {row.alias: row for row in models.aliases}
    assert (rows["gemini"].input_price, rows["gemini"].has_key, rows["gemini"].is_default) == (2, True, True)
    assert rows["direct"].input_price > 0
    assert rows["direct"].chosen
    assert not rows["direct"].has_key
    assert "Unknown provider" in rows["broken"].notices[0]
    assert [row.output_price for row in models.providers["openrouter"]] == [10, None]


def test_a_reply_is_priced_by_override_then_catalogue_for_the_model_that_answered(openrouter, save):
    route = resolve_model(read_config(), "gemini")
    refresh_catalogue(read_config())
    assert cost_of(read_config().settings, route, FLASH["id"], 1000, 100, 600, 0) == pytest.approx(
        (400 * 2 + 600 * 0.5 + 100 * 10) / 1e6
    )
    save(config={"models": {route.name: {"inputPrice": 1, "outputPrice": 3}}})
    assert cost_of(read_config().settings, route, FLASH["id"], 1000, 100, 600, 0) == pytest.approx(1300 / 1e6)


def test_published_prices_fill_in_local_models_are_free_and_unknown_is_not_zero(save):
    def cost(model):
        return cost_of(
            read_config().settings, resolve_model(read_config(), model, need_key=False), None, 1000, 100, 200, 100
        )

    save(config={"providers": {"lab": {"baseUrl": "http://127.0.0.1:1"}}})
    assert 0 < cost("openai/gpt-5.4") < cost("openai/gpt-5.4-pro")
    assert [cost("ollama/a"), cost("openrouter/lab/new"), cost("lab/gpt-5.4")] == [0, None, None]


@pytest.mark.parametrize("name", ["openrouter", "google", "openai", "anthropic", "deepseek"])
def test_a_key_is_checked_where_it_will_be_used(provider, save, name):
    save(env="\n".join(f"{key}={value}" for key, value in provider.environment(name).items() if key.endswith("URL")))
    assert check_key(read_config(), name, provider.keys[name]).verdict == "valid"
    wrong = check_key(read_config(), name, "mistyped")
    assert wrong.verdict == "invalid"
    assert "mistyped" not in wrong.message
    provider.balance = 0
    assert check_key(read_config(), name, provider.keys[name]).verdict == (
        "unfunded" if name in ("openrouter", "deepseek") else "valid"
    )


def test_a_providers_fault_is_no_verdict_on_the_key(openrouter):
    openrouter.pages["/openrouter/api/v1/key"] = HttpError(503)
    assert check_key(read_config(), "openrouter", openrouter.keys["openrouter"]).verdict == "unchecked"
