"""The providers' live lists of models: keeping a copy fresh, and showing it with the aliases."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sidecar.core.config.keys import Access, all_access, require_well_formed
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.models.aliases import DEFAULT_ALIAS, chosen_aliases
from sidecar.core.models.listings import FAILURES, fetch_models
from sidecar.core.models.model_facts import catalogue_file
from sidecar.core.models.prices import list_prices
from sidecar.core.models.routes import Resolver
from sidecar.core.system import paths
from sidecar.core.system.files import write_atomically

_FRESH_SECONDS = 24 * 3600
_RETRY_SECONDS = 3600


@dataclass(frozen=True)
class ListedModel:
    model: str  # As `--model` takes it.
    window: int | None = None
    input_price: float | None = None  # US dollars for a million tokens.
    output_price: float | None = None
    takes_images: bool = False
    has_key: bool = False  # Also when it needs none.
    key_name: str | None = None
    alias: str | None = None
    is_default: bool = False
    chosen: bool = False  # The user set this alias.
    through_codex: bool = False
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelList:
    default: str
    aliases: tuple[ListedModel, ...]
    providers: dict[str, tuple[ListedModel, ...]]
    unanswered: tuple[str, ...] = ()  # The providers, by label, that gave no list when they were last asked.


def refresh_catalogue(config: Config, force: bool = False, *, retry: bool = False) -> None:
    """Blocks. Asks each configured provider that is due.

    One that fails keeps its old list and rests for an hour, but not with `retry`, which is for a user who is waiting.
    """
    configured = (access for access in all_access(config.settings, config.keys) if access.configured)
    due = [access for access in configured if force or _is_due(access) or (retry and _failure_mark(access).exists())]
    if due:
        with ThreadPoolExecutor() as pool:
            list(pool.map(refresh_list, due))


def refresh_provider(config: Config, name: str) -> None:
    """Blocks. Asks one provider, whether or not it is due."""
    with suppress(Refused):
        refresh_list(Resolver(config).access(name))


def list_models(config: Config) -> ModelList:
    """From the cached lists alone."""
    resolver = Resolver(config)
    default = resolver.settings.default or DEFAULT_ALIAS
    aliases = tuple(_alias(resolver, name, default) for name in resolver.aliases)
    providers, unanswered = {}, []
    for access in map(resolver.access, resolver.settings.all_providers()):
        if models := tuple(_listed(resolver, access, model_id) for model_id in sorted(resolver.listed(access))):
            providers[access.provider.name] = models
        if access.configured and _failure_mark(access).exists():
            unanswered.append(access.provider.label)
    return ModelList(default, aliases, providers, tuple(unanswered))


def _alias(resolver: Resolver, name: str, default: str) -> ListedModel:
    try:
        route = resolver.resolve(name, need_key=False)
        row = replace(_listed(resolver, resolver.access(route.provider), route.model_id), notices=route.notices)
    except Refused as error:
        row = ListedModel(resolver.aliases[name][0], notices=(str(error),))
    return replace(
        row, alias=name, is_default=name == default.lower(), chosen=name in chosen_aliases(resolver.settings)
    )


def _listed(resolver: Resolver, access: Access, model_id: str) -> ListedModel:
    facts = resolver.facts(access, model_id)
    if facts.input_price is None:
        facts = facts.priced(*list_prices(access.provider.name, model_id))
    return ListedModel(
        model=f"{access.provider.name}/{model_id}",
        window=facts.window,
        input_price=facts.input_price,
        output_price=facts.output_price,
        takes_images=bool(facts.images),
        has_key=access.usable,
        key_name=access.key_name,
        through_codex=access.provider.wire == "codex",
    )


def _is_due(access: Access) -> bool:
    file = catalogue_file(access.provider.name, access.base_url)
    return _is_older(file, _FRESH_SECONDS) and _is_older(file.with_suffix(".tried"), _RETRY_SECONDS)


def _is_older(file: Path, seconds: float) -> bool:
    return not file.exists() or abs(time.time() - file.stat().st_mtime) > seconds


def _failure_mark(access: Access) -> Path:
    return catalogue_file(access.provider.name, access.base_url).with_suffix(".failed")


def refresh_list(access: Access) -> list[str] | None:
    """Blocks. Returns the models' ids, or None if the provider gave no list."""
    file = catalogue_file(access.provider.name, access.base_url)
    try:
        require_well_formed(access)
        paths.make_private(file.parent)
        file.with_suffix(".tried").touch(0o600)
        if models := fetch_models(access):
            write_atomically(file, json.dumps(models, separators=(",", ":")).encode(), 0o600)
        _failure_mark(access).unlink(missing_ok=True)
    except (*FAILURES, Refused, OSError):
        with suppress(OSError):
            _failure_mark(access).touch(0o600)
        return None
    return list(models)
