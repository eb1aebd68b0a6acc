"""The wizard's steps for Ollama, LM Studio and other OpenAI-compatible servers."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from sidecar.core.admin.setup import settle_default
from sidecar.core.admin.setup_state import servers
from sidecar.core.config.editing import save_variables, update_entries
from sidecar.core.config.keys import Access, is_web_address, is_well_formed_key
from sidecar.core.config.providers import CODEX_PROVIDER, PROVIDERS
from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Option
from sidecar.core.models.catalogue import refresh_list
from sidecar.core.models.routes import Resolver


@dataclass(frozen=True)
class FoundServer:
    provider: str
    label: str
    address: str
    answers: bool
    detail: str  # A sentence on what it answered.
    saved: bool
    removable: bool  # It is in config.json.
    on_offer: bool  # It has models, and is not saved yet.


def find_servers(config: Config) -> list[FoundServer]:
    """Blocks. Those that answer, and those that were added, whether they answer or not."""
    with ThreadPoolExecutor() as pool:
        asked = pool.map(partial(_ask, config), servers(Resolver(config)))
        return [found for found in asked if found.answers or found.saved]


def _ask(config: Config, access: Access) -> FoundServer:
    row, models = access.provider, refresh_list(access)
    if models is None:
        advice = f"Start it with `{row.quirks.start_command}`." if row.quirks.start_command else "Is it running?"
        detail = f"It gave no list of models. {advice}"
    else:
        detail = f"It has {counted(len(models), 'model')}."
    added = row.name in config.settings.providers
    saved = added or bool(config.keys.saved.address(row))
    return FoundServer(
        row.name, row.label, access.base_url, models is not None, detail, saved, added, bool(models) and not saved
    )


def add_server(read_config: ReadConfig, assignment: str, key: str | None = None) -> str:
    """Blocks. `assignment` is NAME=URL. It is saved even if it does not answer now."""
    name, _, address = (part.strip() for part in assignment.partition("="))
    name, key = name.lower(), (key or "").strip()
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", name) or not address:
        raise Refused(
            Option("add_provider"),
            " must be in format NAME=URL, as in lab=http://localhost:8000/v1. A name has letters, digits and dashes.",
        )
    if name == CODEX_PROVIDER.name or (name in PROVIDERS and not PROVIDERS[name].local):
        raise Refused(f"{name} is a provider already. Give the server another name.")
    address = _api_address(address)
    if key and not is_well_formed_key(key):
        raise Refused("The key holds a space or an unusual character. Paste it again.")
    config = read_config()
    old = Resolver(config).access(name) if name in config.settings.all_providers() else None
    # A key stays with its address, so one that the server had before is kept only if that has not changed.
    kept = old.key_name if old and old.base_url == address and (old.key or old.provider.needs_key) else None
    if key:
        save_variables({_key_name(name): key})
    variable = _key_name(name) if key else kept
    update_entries("providers", {name: {"baseUrl": address, **({"apiKeyEnv": variable} if variable else {})}})
    config = read_config()
    found = _ask(config, Resolver(config).access(name))
    return f"Saved the server {name} at {address}. {found.detail} {settle_default(config)}".strip()


def remove_server(read_config: ReadConfig, name: str) -> str:
    config = read_config()
    settings, name = config.settings, name.strip().lower()
    if name not in settings.providers:
        raise Refused(f"{name[:64]!r} is not a server that was added.")
    update_entries("providers", {name: None})
    if _key_name(name) in config.keys.saved.values:
        save_variables({_key_name(name): None})
    was_default = (settings.default or "").lower().startswith(f"{name}/")
    return f"Removed the server {name}. {settle_default(read_config(), even_if_chosen=was_default)}".strip()


def _key_name(name: str) -> str:
    """Not NAME_API_KEY, which may be another program's or provider's."""
    return f"{name.upper().replace('-', '_')}_SERVER_API_KEY"


def _api_address(typed: str) -> str:
    address = (typed if "://" in typed else f"http://{typed}").rstrip("/").removesuffix("/chat/completions")
    if not is_web_address(address) or len(address.split()) > 1:
        raise Refused("The address must be a web address, such as http://localhost:8000/v1.")
    parts = urlsplit(address)
    if parts.username or parts.password or parts.query:
        raise Refused("The address must not hold a password or a query. A key is saved apart from it.")
    return address if parts.path else f"{address}/v1"
