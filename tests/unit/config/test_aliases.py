import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.models.aliases import BUILT_IN
from sidecar.core.models.routes import next_route, resolve_model


@pytest.mark.parametrize("alias", BUILT_IN)
def test_every_alias_has_a_successor(alias):
    assert next_route(read_config(), resolve_model(read_config(), alias, need_key=False)) is not None


def test_codex_falls_to_the_current_gpt_at_openai(export):
    export(OPENAI_API_KEY="dummy")
    assert (
        next_route(read_config(), resolve_model(read_config(), "codex")).name
        == resolve_model(read_config(), "gpt").name
    )


def test_deepseeks_window_is_a_million_tokens():
    assert resolve_model(read_config(), "deepseek/deepseek-v4-pro", need_key=False).window == 1_000_000
