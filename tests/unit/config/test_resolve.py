import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import Refused
from sidecar.core.models.alias_notice import config_update_notice
from sidecar.core.models.aliases import BUILT_IN, NODE_STOCK
from sidecar.core.models.routes import next_route, resolve_model


def test_an_alias_goes_to_whichever_provider_has_a_key_openrouter_first(export):
    export(GEMINI_API_KEY="a")
    assert resolve_model(read_config(), None).name == "google/gemini-flash-latest"
    export(OPENROUTER_API_KEY="b")
    assert resolve_model(read_config(), " GEMINI ").name == "openrouter/~google/gemini-flash-latest"
    for alias in BUILT_IN:
        assert resolve_model(read_config(), resolve_model(read_config(), alias).name) == resolve_model(
            read_config(), alias
        )


def test_the_users_routing_wins_and_never_falls_to_another_model(save, export):
    save(config={"default": "Review", "aliases": {"GPT": "openai/gpt-x", "review": "gpt"}})
    export(OPENROUTER_API_KEY="a")
    with pytest.raises(Refused, match="OPENAI_API_KEY environment variable is required for OpenAI models"):
        resolve_model(read_config(), None)
    export(OPENAI_API_KEY="b")
    assert resolve_model(read_config(), None).name == "openai/gpt-x"
    assert next_route(read_config(), resolve_model(read_config(), None)) is None


def test_the_node_tools_stock_aliases_work_as_saved_and_outlive_their_ids(save, export, project):
    save(config={"default": "gemini", "aliases": {name: models[0] for name, models in NODE_STOCK.items()}})
    export(ANTHROPIC_API_KEY="a")
    assert resolve_model(read_config(), "opus").name == "anthropic/claude-opus-4-6"
    export(OPENROUTER_API_KEY="b")
    assert resolve_model(read_config(), None).name == NODE_STOCK["gemini"][0]
    assert next_route(read_config(), resolve_model(read_config(), None)).name == BUILT_IN["gemini"][0]
    assert config_update_notice(read_config().settings, project) is None


def test_the_next_route_follows_the_list_and_stays_with_the_provider(export):
    export(OPENROUTER_API_KEY="a", GEMINI_API_KEY="b")
    second = next_route(read_config(), resolve_model(read_config(), "gemini"))
    assert (second.model_id, next_route(read_config(), second)) == ("google/gemini-3.8-flash", None)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (None, "OPENROUTER_API_KEY environment variable is required for OpenRouter models.*`sidecar setup`"),
        ("gemni", "--model must be in format provider/model.*Did you mean gemini"),
        ("", "--model must be in format provider/model"),
        ("openai/", "--model must be in format provider/model"),
        ("x-ai/grok-4.7", "Unknown provider 'x-ai'.*openrouter/x-ai/grok-4.7"),
    ],
)
def test_a_refusal_names_the_fix(model, message):
    with pytest.raises(Refused, match=message):
        resolve_model(read_config(), model)


def test_a_key_or_address_that_cannot_be_sent_is_refused_unquoted(export):
    export(OPENAI_API_KEY="“quoted”", DEEPSEEK_API_KEY="a", DEEPSEEK_BASE_URL="nowhere")
    with pytest.raises(Refused, match="OPENAI_API_KEY in the environment") as refusal:
        resolve_model(read_config(), "openai/x")
    assert "quoted" not in str(refusal.value)
    with pytest.raises(Refused, match="DEEPSEEK_BASE_URL must be a web address"):
        resolve_model(read_config(), "deepseek")


def test_a_configured_server_has_its_own_key_and_overrides(save):
    server = {"baseUrl": "http://127.0.0.1:1/v1", "apiKeyEnv": "LAB_KEY"}
    save(config={"providers": {"Lab": server}, "models": {"lab/a/B": {"window": 9000, "images": True}}})
    assert resolve_model(read_config(), "lab/x", need_key=False).key is None
    save(env="LAB_KEY=abc")
    route, other = resolve_model(read_config(), "lab/a/B"), resolve_model(read_config(), "lab/x")
    assert (route.key, route.window, route.window_known, route.takes_images) == ("abc", 9000, True, True)
    assert (other.window, other.window_known, other.takes_images) == (128_000, False, False)
