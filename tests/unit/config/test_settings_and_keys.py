import json
import stat
import sys

import pytest

from sidecar.core.config.editing import save_key, update_settings
from sidecar.core.config.reading import read_config
from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.models.alias_notice import config_update_notice
from sidecar.core.models.routes import resolve_model
from sidecar.core.system import paths


def test_an_update_keeps_unknown_keys_and_saves_only_choices(save):
    assert read_config().settings == Settings()
    save(config=b'\xef\xbb\xbf{\r\n"theme": "dark", "engine": "opencode"}\r\n')
    update_settings(default="gpt", pass_env=("GH_TOKEN",), engine=None)
    assert json.loads(paths.config_file().read_text()) == {"theme": "dark", "default": "gpt", "passEnv": ["GH_TOKEN"]}
    assert read_config().settings == Settings(default="gpt", pass_env=("GH_TOKEN",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"default": "gpt",\n}', "line [23]"),
        (b"[]", "must hold a JSON object"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b'{"passEnv": "A"}', "passEnv must be a list"),
        (b'{"providers": {"lab": {}}}', "providers.lab.baseUrl"),
        (b'{"providers": {"openai": {"baseUrl": "http://a"}}}', "OPENAI_BASE_URL"),
        (b'{"models": {"a/b": {"window": "32k"}}}', "models.a/b.window"),
        (b'{"models": {"a/b": {"inputPrice": 1}}}', "outputPrice"),
        (b'{"models": {"qwen3": {"window": 9000}}}', "provider/model"),
        (b'{"providers": {"lab": {"baseUrl": "http://a", "apiKey": "k"}}}', "apiKeyEnv"),
        (b'{"engines": {"a": {"command": "a acp"}}}', "engines.a.command"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause_and_left_alone(save, content, cause):
    save(config=content)
    for action in (lambda: read_config().settings, lambda: update_settings(default="gpt")):
        with pytest.raises(Refused, match=f"config.json.*{cause}"):
            action()
    assert paths.config_file().read_bytes() == content


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOPENAI_API_KEY=abc\r\n",
        '\n# Keys\n\n  export OPENAI_API_KEY = "abc"  # mine',
        "not a setting\nopenai_api_key=' abc '\n",
        b"# cl\xe9\nOPENAI_API_KEY=abc",
    ],
)
def test_a_key_is_read_from_the_file_as_people_save_it(save, text):
    save(env=text)
    assert resolve_model(read_config(), "openai/x").key == "abc"


@pytest.mark.parametrize(
    "lines", ['OPENAI_BASE_URL="http://a', "OPENAI_BASE_URL: http://a", "set OPENAI_API_KEY=k", 'A="b\nC_KEY="d"']
)
def test_a_key_or_an_address_that_cannot_be_read_is_refused_by_its_line(save, lines):
    save(env=f"OPENAI_API_KEY=abc\n\n{lines}\n")
    with pytest.raises(Refused, match=r"\.env, line 3: write it as NAME=value"):
        resolve_model(read_config(), "openai/x")


def test_settings_are_read_and_replaced_in_any_letter_case(save):
    save(
        config={
            "Default": "lab/q",
            "providers": {"lab": {"base_url": "http://a"}},
            "Models": {"lab/q": {"Window": 9000}},
        }
    )
    assert (resolve_model(read_config(), None).base_url, resolve_model(read_config(), None).window) == (
        "http://a",
        9000,
    )
    update_settings(default="gpt")
    assert next(iter(json.loads(paths.config_file().read_bytes()).items())) == ("Default", "gpt")


def test_keys_come_from_the_environment_then_our_file_then_opencode(save, export, project, monkeypatch):
    monkeypatch.chdir(project)
    (project / ".env").write_text("GEMINI_API_KEY=project")
    for entry in ({"apiKey": "third"}, {"type": "api", "key": "third"}):
        save(opencode={"google": entry})
        assert resolve_model(read_config(), "google/x").key == "third"
    save(env="GOOGLE_GENERATIVE_AI_API_KEY=second")
    export(GEMINI_API_KEY=" ")
    assert resolve_model(read_config(), "google/x").key == "second"
    export(GEMINI_API_KEY="first")
    assert (resolve_model(read_config(), "google/x").key, resolve_model(read_config(), "google/x").key_name) == (
        "first",
        "GEMINI_API_KEY",
    )


def test_a_saved_key_never_goes_to_an_inherited_address(save, export):
    save(env="ANTHROPIC_API_KEY=mine")
    export(ANTHROPIC_BASE_URL="http://127.0.0.1:1/v1/")
    route = resolve_model(read_config(), "opus")
    assert route.base_url == "https://api.anthropic.com"
    assert "ANTHROPIC_BASE_URL from the environment is ignored" in route.notices[0]
    export(ANTHROPIC_API_KEY="theirs")
    route = resolve_model(read_config(), "opus")
    assert (route.key, route.base_url, route.notices) == ("theirs", "http://127.0.0.1:1", ())


def test_a_local_server_is_reached_at_its_address_without_another_sources_key(save, export):
    assert resolve_model(read_config(), "ollama/qwen3:8b").base_url == "http://localhost:11434/v1"
    save(env="OLLAMA_BASE_URL=127.0.0.1:1")
    export(OLLAMA_API_KEY="cloud")
    route = resolve_model(read_config(), "ollama/qwen3:8b")
    assert (route.base_url, route.key) == ("http://127.0.0.1:1/v1", None)
    assert "OLLAMA_API_KEY" in route.notices[0]


def test_saving_a_key_keeps_the_rest_and_makes_the_file_private(save):
    save(env=b"# cl\xe9\r\n\r\nexport OPENAI_API_KEY='old'\r\nOTHER=1")
    save_key(read_config().settings, "openai", " new\n")
    save_key(read_config().settings, "deepseek", "a#'b")
    assert paths.keys_file().read_bytes().startswith(b"# cl\xe9\r\n\r\nexport OPENAI_API_KEY=new\r\nOTHER=1\r\n")
    assert resolve_model(read_config(), "deepseek").key == "a#'b"
    assert sys.platform == "win32" or stat.S_IMODE(paths.keys_file().stat().st_mode) == 0o600
    with pytest.raises(Refused, match="Paste it again"):
        save_key(read_config().settings, "openai", "a\nOPENAI_BASE_URL=http://elsewhere")


def test_changed_aliases_are_announced_once_for_each_project(project, tmp_path):
    assert config_update_notice(read_config().settings, project) is None
    update_settings(aliases={"fast": "ollama/a"})
    notice = config_update_notice(read_config().settings, project)
    assert notice.startswith("[SIDECAR_CONFIG_UPDATE]")
    assert "| fast | ollama/a |" in notice
    assert config_update_notice(read_config().settings, project) is None
    assert not list(project.iterdir())
    (tmp_path / "CLAUDE.md").write_text(notice)
    assert config_update_notice(read_config().settings, tmp_path) is None
    update_settings(aliases={"fast": "ollama/b"})
    assert "ollama/b" in config_update_notice(read_config().settings, project)
    assert "ollama/b" in config_update_notice(read_config().settings, tmp_path)
