"""The real engines, set up in the scratch home so that they reach only the scripted provider."""

import base64
import json
from dataclasses import dataclass
from datetime import UTC, datetime

from sidecar.core.system.paths import config_file
from tests.support.environment import need
from tests.support.provider import Call, Reply

OPENCODE_OFFLINE = {"npm_config_offline": "true"} | {
    f"OPENCODE_DISABLE_{what}": "1"
    for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
}


@dataclass(frozen=True)
class Engine:
    name: str
    model: str
    prefix: str = ""  # Of our tools' names, as its model sees them.

    @property
    def options(self):
        return ("--engine", self.name, "--model", self.model)

    def call(self, tool, /, **arguments):
        return Reply(calls=[Call(self.prefix + tool, arguments)])

    def install(self, sidecar, provider, home):
        if self.name != "builtin":
            need(self.name)
            _SET_UP[self.name](sidecar, provider, home)
        return self


BUILTIN = Engine("builtin", "openrouter/test/model")
CODEX = Engine("codex", "test-model", "sidecar.")
CODEX_REAL_MODEL = Engine("codex", "gpt-6.2-sol", "sidecar.")
OPENCODE = Engine("opencode", "openai/gpt-6.1-sol", "sidecar_")
GEMINI = Engine("gemini", "google/gemini-3.8-flash", "mcp_sidecar_")


def configure(**settings):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(json.dumps(settings))


def set_up_codex(sidecar, provider, home, login="chatgpt"):
    """`login` is chatgpt, key, or None. The login is made up, and its token is the scripted provider's key."""
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex" / "config.toml").write_text(f"""
        model_provider = "scripted"
        chatgpt_base_url = "{provider.url}/chatgpt/"
        check_for_update_on_startup = false
        analytics.enabled = false
        sandbox_workspace_write.exclude_slash_tmp = true  # Or it makes a /tmp/.git, which other tests would find.
        features = {{ plugins = false, apps = false, enable_request_compression = false }}
        [model_providers.scripted]
        name = "scripted"
        base_url = "{provider.base_url("openai")}"
        wire_api = "responses"
        requires_openai_auth = true
        request_max_retries = 0
        stream_max_retries = 0
    """)
    sidecar.environment["CODEX_COMMAND"] = ""  # The one on the PATH.
    sidecar.environment["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{provider.url}/chatgpt/token"
    key = provider.keys["openai"]
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account", "chatgpt_user_id": "user"}
    claims = json.dumps({"email": "user@example.com", "https://api.openai.com/auth": account})
    identity = f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.c2ln"
    tokens = {"id_token": identity, "access_token": key, "refresh_token": "made-up", "account_id": "account"}
    logins = {
        "chatgpt": {"tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()},
        "key": {"OPENAI_API_KEY": key},
    }
    (home / ".codex" / "auth.json").unlink(missing_ok=True)
    if login:
        (home / ".codex" / "auth.json").write_text(json.dumps(logins[login]))


def give_own_instructions(home, words):
    """Puts the words, with the place's name, wherever an engine looks for its user's instructions."""
    notes = (
        *(".codex/AGENTS.md", ".codex/AGENTS.override.md", ".codex/model.md", ".codex/memories/memory_summary.md"),
        *(".gemini/GEMINI.md", ".gemini/OTHER.md", "GEMINI.md", "AGENTS.md", "library/GEMINI.md"),
        *(".config/opencode/AGENTS.md", "rules.md"),
    )
    texts = {name: f"{words} in {name} \n" for name in notes}
    for folder, skill in {".codex": "cart", ".agents": "tax", ".gemini": "cart", ".config/opencode": "cart"}.items():
        said = f"{words} in {folder}/skills "
        texts[f"{folder}/skills/{skill}/SKILL.md"] = f"---\nname: {skill}\ndescription: {said}.\n---\n{said}\n"
    texts[".config/opencode/opencode.json"] = json.dumps({"instructions": ["~/rules.md"]})
    if (file := home / ".codex" / "config.toml").exists():
        named = f'developer_instructions = "{words} in config.toml "\nmodel_instructions_file = "model.md"\n'
        texts[".codex/config.toml"] = named + file.read_text().replace("plugins =", "memories = true, plugins =")
    if (file := home / ".gemini" / "settings.json").exists():
        context = {"fileName": ["OTHER.md"], "includeDirectories": [str(home / "library")]}
        texts[".gemini/settings.json"] = json.dumps(json.loads(file.read_text()) | {"context": context})
    for name, text in texts.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return {home / name: text for name, text in texts.items()}


def _set_up_gemini(sidecar, provider, home):
    quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(quiet))


_SET_UP = {
    "codex": set_up_codex,
    "gemini": _set_up_gemini,
    "opencode": lambda sidecar, provider, home: sidecar.environment.update(OPENCODE_OFFLINE),
}
