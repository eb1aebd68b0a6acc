import pytest

from sidecar.core.commands.run_settings import engine_of
from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import Refused
from sidecar.core.models.engine_routes import engine_for, route_on
from tests.e2e.engines.programs import configure


@pytest.mark.parametrize(
    ("engine", "asked", "model", "runs_on"),
    [
        ("codex", None, "codex/default", "codex"),
        ("codex", "gpt", "codex/default", "codex"),
        ("codex", "gpt-5.5", "codex/gpt-5.5", "codex"),
        ("codex", "openai/gpt-5.5", "codex/gpt-5.5", "codex"),
        ("codex", "openrouter/openai/gpt-5.5", "codex/gpt-5.5", "codex"),
        ("codex", "ollama/qwen3", "ollama/qwen3", "builtin"),
        ("builtin", "codex/gpt-5.5", "codex/gpt-5.5", "codex"),
        ("gemini", None, "google/gemini-flash-latest", "gemini"),
        ("gemini", "gemini-pro", "google/gemini-pro-latest", "gemini"),
        ("gemini", "gemini-3.8-flash", "google/gemini-3.8-flash", "gemini"),
        ("opencode", "theirs/small", "theirs/small", "opencode"),
        ("mine", None, "mine/default", "mine"),
        ("ollama", None, "ollama-engine/default", "ollama"),
    ],
)
def test_what_a_name_means_on_an_engine(engine, asked, model, runs_on):
    name = route_on(read_config(), asked, engine).name
    assert (name, engine_for(read_config().settings, name, engine)) == (model, runs_on)


@pytest.mark.parametrize(("engine", "model"), [("gemini", "gpt"), ("opencode", "codex/default"), ("codex", "ollama/x")])
def test_a_model_that_the_named_engine_cannot_run_is_refused(engine, model):
    with pytest.raises(Refused, match="runs o"):
        engine_of(read_config().settings, [route_on(read_config(), model, engine)], engine, is_named=True)


def test_a_users_own_server_or_agent_called_codex_keeps_its_name():
    configure(providers={"codex": {"baseUrl": "http://localhost:1/v1"}})
    assert (
        engine_for(read_config().settings, route_on(read_config(), "codex/small", "builtin").name, "builtin")
        == "builtin"
    )
    configure(engines={"codex": {"command": ["codex-acp"]}})
    assert (
        engine_for(read_config().settings, route_on(read_config(), "openai/gpt-5.5", "codex").name, "codex") == "codex"
    )
