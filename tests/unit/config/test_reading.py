import pytest

from sidecar import Refused, Sidecar
from sidecar.core.config.reading import WatchedConfig, read_config


def test_a_long_lived_sidecar_sees_an_edit_on_its_next_call(save, project):
    api = Sidecar(project)
    assert api.models(offline=True).default == "gemini"
    save(config={"default": "gpt"})
    assert api.models(offline=True).default == "gpt"


def test_one_call_works_with_one_reading(save):
    save(config={"default": "gpt"})
    config = read_config()
    assert config.settings.default == "gpt"
    save(config={"default": "opus"})
    assert config.settings.default == "gpt"


def test_the_settings_can_be_used_while_the_keys_file_is_broken(save):
    save(config={"aliases": {"fast": "gpt"}}, env='OPENAI_API_KEY="open')
    assert "fast" in Sidecar().setup.alias_names()


def test_a_worker_reads_again_only_when_a_file_changes(save):
    save(config={"default": "gpt"})
    watched = WatchedConfig()
    assert watched.current() is watched.current()


def test_a_worker_takes_up_a_corrected_setting(save):
    watched = WatchedConfig()
    assert watched.current().settings.pass_env == ()
    save(config={"passEnv": ["NPM_TOKEN"]})
    assert watched.current().settings.pass_env == ("NPM_TOKEN",)


@pytest.mark.parametrize("edit", [{"env": "OPENAI_API_KEY=new"}, {"opencode": {"openai": {"key": "new"}}}])
def test_a_worker_takes_up_a_corrected_key(save, edit):
    watched = WatchedConfig()
    watched.current()
    save(**edit)
    assert "new" in [source.values.get("OPENAI_API_KEY") for source in watched.current().keys.sources]


@pytest.mark.parametrize("edit", [{"config": b'{"default": '}, {"env": 'OPENAI_API_KEY="open'}])
def test_a_half_edited_file_changes_nothing_for_a_worker(save, edit):
    watched = WatchedConfig()
    before = watched.current()
    save(**edit)
    assert watched.current() is before


def test_a_worker_that_has_never_read_a_good_file_refuses(save):
    save(config=b"{")
    with pytest.raises(Refused, match="not valid JSON"):
        WatchedConfig().current()
