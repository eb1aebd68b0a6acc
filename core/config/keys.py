"""Where a provider's key and address come from: the environment, Sidecar's `.env`, then OpenCode's keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from sidecar.core.config.providers import PROVIDERS, Provider
from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths

ENVIRONMENT = "the environment"


@dataclass(frozen=True)
class Source:
    label: str
    values: Mapping[str, str] = field(repr=False)

    def key_name(self, provider: Provider) -> str | None:
        return next((name for name in provider.key_names if name.upper() in self.values), None)

    def address(self, provider: Provider) -> str | None:
        return self.values.get(provider.address_name) if provider.address_name else None


@dataclass(frozen=True)
class Keys:
    environment: Source
    saved: Source  # Sidecar's `.env`.
    opencode: Source
    all_of_opencode: frozenset[str] = field(repr=False)  # Also for providers that Sidecar lacks.

    @property
    def sources(self) -> tuple[Source, ...]:
        """In the order in which they count."""
        return self.environment, self.saved, self.opencode


@dataclass(frozen=True)
class Access:
    """How a provider is reached."""

    provider: Provider
    base_url: str
    key: str | None = field(repr=False)
    key_name: str | None
    source: str | None  # Where the key was found.
    configured: bool  # The user gave it a key or, where it needs none, an address.
    notices: tuple[str, ...] = ()

    @property
    def usable(self) -> bool:
        return self.key is not None or not self.provider.needs_key


def find_access(provider: Provider, sources: Sequence[Source]) -> Access:
    """A key goes only to the address set beside it, since a parent program may pass down an address of its own."""
    keyed = next((source for source in sources if source.key_name(provider)), None)
    addressed = [source for source in sources if source.address(provider)]
    # A local server is its address, with or without a key. A hosted one is its key.
    chosen = addressed[0] if addressed and (provider.local or keyed is None) else keyed
    address = chosen.address(provider) if chosen else None
    base_url = _api_root(provider, address or provider.base_url)
    key_name = chosen.key_name(provider) if chosen else None
    key = chosen.values[key_name.upper()] if chosen and key_name else None

    notices = []
    if chosen and keyed and not key:
        notices.append(
            f"{keyed.key_name(provider)} from {keyed.label} is not sent, because {provider.address_name} comes from "
            f"{chosen.label}. Set both in one place to use it."
        )
    elif chosen and key and not address:
        notices += [
            f"{provider.address_name} from {source.label} is ignored, because {key_name} comes from {chosen.label}. "
            "Set both in one place to use it."
            for source in addressed
            if _api_root(provider, source.address(provider) or "") != base_url
        ]
    return Access(
        provider=provider,
        base_url=base_url,
        key=key,
        key_name=key_name or next(iter(provider.key_names), None),
        source=chosen.label if chosen and key else None,
        configured=bool(key or (not provider.needs_key and (address or not provider.address_name))),
        notices=tuple(notices),
    )


def access_with(keys: Keys, provider: Provider, key: str) -> Access:
    """How this key is used: with the source that holds it, else as if it had been saved."""
    names = [name.upper() for name in provider.key_names]
    source = next((source for source in keys.sources if key in map(source.values.get, names)), None)
    access = find_access(provider, [source or keys.saved])
    return replace(access, key=key)


def all_access(settings: Settings, keys: Keys) -> list[Access]:
    """Every provider, with a key or not."""
    return [find_access(provider, keys.sources) for provider in settings.all_providers().values()]


def known_keys(settings: Settings, keys: Keys) -> set[str]:
    """Every provider key in every source, also those that another source hides."""
    rows = [*PROVIDERS.values(), *settings.all_providers().values()]
    names = {name.upper() for provider in rows for name in provider.key_names}
    found = {source.values[name] for source in keys.sources for name in names if name in source.values}
    return found | keys.all_of_opencode


def require_well_formed(access: Access) -> None:
    """Refuse a key or address that no request could carry, before a library quotes it in an error."""
    if access.key is not None and not is_well_formed_key(access.key):
        raise Refused(
            f"{access.key_name} in {access.source} holds a space or an unusual character. Paste the key again."
        )
    if not is_web_address(access.base_url):
        name = access.provider.address_name or f"providers.{access.provider.name}.baseUrl in {paths.config_file()}"
        raise Refused(f"{name} must be a web address, such as https://example.com/v1 or http://localhost:8000/v1.")


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_well_formed_key(key: str) -> bool:
    return bool(key) and key.isascii() and key.isprintable() and " " not in key


def _api_root(provider: Provider, address: str) -> str:
    """The address as the provider's own client takes it, whether or not the user wrote the API's version."""
    address = address.rstrip("/")
    if provider.local:
        address = address if "://" in address else f"http://{address}"
        return address if address.count("/") > 2 else f"{address}/v1"
    if provider.quirks.sdk_adds_version:
        return address.removesuffix("/v1").removesuffix("/v1beta")
    return address
