"""Reading the keys from the environment, Sidecar's `.env` and OpenCode's file."""

import json
import os

from sidecar.core.config.env_file import env_values, read_env_text, unreadable_setting
from sidecar.core.config.keys import ENVIRONMENT, Keys, Source
from sidecar.core.config.providers import PROVIDERS
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths


def load_keys() -> Keys:
    environment = {name.upper(): value.strip() for name, value in os.environ.items() if value.strip()}
    opencodes = _opencode_keys()
    usable = {PROVIDERS[name].key_names[0]: key for name, key in opencodes.items() if name in PROVIDERS}
    return Keys(
        environment=Source(ENVIRONMENT, environment),
        saved=_saved_source(),
        opencode=Source(str(paths.opencode_keys_file()), usable),
        all_of_opencode=frozenset(opencodes.values()),
    )


def saved_text() -> str:
    file = paths.keys_file()
    try:
        text = read_env_text(file)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}.") from error
    if "\0" in text:
        raise Refused(f"{file} is not UTF-8 text. Save it as UTF-8.")
    if text and (line := unreadable_setting(text)):
        raise Refused(f"{file}, line {line}: write it as NAME=value, and close any quote on the same line.")
    return text


def _saved_source() -> Source:
    text = saved_text()
    values = {name.upper(): value for name, value in env_values(text).items()} if text else {}
    return Source(str(paths.keys_file()), values)


def _opencode_keys() -> dict[str, str]:
    """The file is another program's, so a fault in it only means that it has no keys for us."""
    try:
        document = json.loads(paths.opencode_keys_file().read_text(encoding="utf-8-sig"))
    except OSError, ValueError:
        return {}
    keys = {}
    for name, entry in document.items() if isinstance(document, dict) else ():
        if isinstance(entry, dict) and entry.get("type", "api") == "api":
            key = entry.get("key") or entry.get("apiKey")
            if isinstance(key, str) and key.strip():
                keys[name] = key.strip()
    return keys
