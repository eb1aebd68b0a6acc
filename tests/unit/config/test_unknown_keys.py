import pytest

from sidecar import Refused, Sidecar
from sidecar.core.config.reading import read_config
from sidecar.core.system.paths import config_file


@pytest.mark.parametrize(
    ("config", "told"),
    [
        ({"models": {"a/b": {"windw": 9000}}}, "models.a/b.windw is ignored. Did you mean window?"),
        ({"Models": {"a/b": {"input_prize": 1}}}, "models.a/b.input_prize is ignored. Did you mean inputPrice?"),
        (
            {"providers": {"lab": {"baseUrl": "http://a", "apiKeyVar": "K"}}},
            "providers.lab.apiKeyVar is ignored. Did you mean apiKeyEnv?",
        ),
        ({"engines": {"codex": {"ownTool": True}}}, "engines.codex.ownTool is ignored. Did you mean ownTools?"),
        ({"engines": {"a": {"x": 1}}}, "engines.a.x is ignored. The keys there are command, ownTools."),
        ({"sandboxWriteable": ["data"]}, "sandboxWriteable is ignored. Did you mean sandboxWritable?"),
    ],
)
def test_a_key_that_does_nothing_is_named_with_the_nearest_known_one(save, config, told):
    save(config=config)
    assert read_config().settings.notices == (f"In {config_file()}, {told}",)


@pytest.mark.parametrize(
    "config",
    [
        {"theme": "dark", "$schema": "x"},
        {"Models": {"a/b": {"Window": 9000, "input_price": 1, "OUTPUTPRICE": 1}}},
        {"models": {"a/b": {"//": "As loaded", "_note": "x"}, "a/c": None}},
        {"mcpServers": {"a": {"anything": 1}}},
    ],
)
def test_other_spellings_comments_and_others_keys_pass_in_silence(save, config):
    save(config=config)
    assert read_config().settings.notices == ()


def test_the_keys_beside_an_unknown_one_still_count(save):
    save(config={"models": {"a/b": {"window": 9000, "imagse": True}}})
    assert read_config().settings.models["a/b"].window == 9000


def test_a_refusal_for_a_missing_key_names_its_misspelling(save):
    save(config={"models": {"a/b": {"inputPrize": 1, "outputPrice": 2}}})
    with pytest.raises(Refused, match=r"or neither\. .*inputPrize is ignored\. Did you mean inputPrice\?"):
        _ = read_config().settings


def test_a_key_cannot_write_to_the_terminal(save):
    save(config={"models": {"a/b": {"w\x1b[2J\nx": 1}}})
    assert read_config().settings.notices[0].isprintable()


def test_a_dry_run_tells_of_it(save, project):
    save(config={"models": {"a/b": {"windw": 9000}}})
    assert "Did you mean window?" in "\n".join(Sidecar(project).dry_run("Look", no_context=True).notices)
