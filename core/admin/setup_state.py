"""What the wizard shows, in the terminal and in the window. No key is ever part of it."""

from dataclasses import dataclass

from sidecar.core.admin.use_codex import is_codex_chosen
from sidecar.core.config.keys import ENVIRONMENT, Access, Keys
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.claude.registration import Registration as Registration
from sidecar.core.hosts.claude.registration import registrations
from sidecar.core.models.aliases import DEFAULT_ALIAS, chosen_aliases, other_route, provider_of
from sidecar.core.models.routes import Resolver
from sidecar.core.system import paths

MOST_CHOICES = 8  # Of one server's models.


@dataclass(frozen=True)
class KeyState:
    provider: str
    label: str
    key_name: str
    source: str | None  # Where its key was found; None if it has none.
    page: str | None  # Where to get one.
    saved: bool  # Sidecar's own file has one, though the environment's comes first.
    only_in_shell: bool


@dataclass(frozen=True)
class RouteOption:
    provider: str
    label: str
    model: str
    has_key: bool


@dataclass(frozen=True)
class AliasState:
    alias: str
    route: RouteOption  # The one in use.
    options: tuple[RouteOption, ...]  # One for each provider that has the model.
    movable: bool  # Another of them has a key.


@dataclass(frozen=True)
class ModelChoice:
    name: str  # An alias, or provider/model.
    detail: str


@dataclass(frozen=True)
class OwnAlias:
    alias: str
    model: str
    problem: str | None


@dataclass(frozen=True)
class SetupState:
    keys: tuple[KeyState, ...]
    default: str
    default_problem: str | None  # Why a start with the default model would be refused.
    choices: tuple[ModelChoice, ...]  # What could start now, the best default first.
    aliases: tuple[AliasState, ...]
    own_aliases: tuple[OwnAlias, ...]
    uses_codex: bool
    registrations: tuple[Registration, ...]
    config_file: str
    keys_file: str


def setup_state(config: Config) -> SetupState:
    resolver = Resolver(config)
    own = chosen_aliases(resolver.settings)
    providers = resolver.settings.all_providers()
    return SetupState(
        keys=tuple(key_state(config.keys, resolver.access(name)) for name, row in providers.items() if row.needs_key),
        default=resolver.settings.default or DEFAULT_ALIAS,
        default_problem=default_problem(resolver),
        choices=model_choices(resolver),
        aliases=tuple(filter(None, (alias_state(resolver, name) for name in resolver.aliases))),
        own_aliases=tuple(OwnAlias(name, model, _problem(resolver, name)) for name, model in own.items()),
        uses_codex=is_codex_chosen(config.settings),
        registrations=tuple(registrations()),
        config_file=str(paths.config_file()),
        keys_file=str(paths.keys_file()),
    )


def key_state(keys: Keys, access: Access) -> KeyState:
    row = access.provider
    saved = keys.saved.key_name(row) is not None
    in_shell = access.source == ENVIRONMENT and not saved
    return KeyState(row.name, row.label, row.key_names[0], access.source, row.key_page, saved, in_shell)


def default_problem(resolver: Resolver) -> str | None:
    return _problem(resolver, resolver.settings.default or DEFAULT_ALIAS)


def _problem(resolver: Resolver, name: str) -> str | None:
    """In the wizard's words, since a start's refusal sends the user to the wizard."""
    models = resolver.aliases.get(name.lower(), (name,))
    try:
        route = resolver.resolve(name, need_key=False)
    except Refused:
        return f"{models[0][:100]} is no alias, and no model of a provider that is set up."
    if resolver.access(route.provider).usable:
        return None
    labels = dict.fromkeys(_option(resolver, model).label for model in models)
    return f"{name} needs a key for {' or '.join(labels)}."


def model_choices(resolver: Resolver) -> tuple[ModelChoice, ...]:
    """The aliases that have a key, and then the listed models of the providers that no alias stands for."""
    states = filter(None, (alias_state(resolver, name) for name in resolver.aliases))
    choices = [ModelChoice(state.alias, state.route.model) for state in states if state.route.has_key]
    for access in map(resolver.access, providers_without_alias(resolver)):
        chatting = [model for model in resolver.listed(access) if access.usable and "embed" not in model.lower()]
        row = access.provider
        choices += [ModelChoice(f"{row.name}/{model}", f"On {row.label}") for model in chatting[:MOST_CHOICES]]
    return tuple(choices)


def providers_without_alias(resolver: Resolver) -> list[str]:
    """Their own lists must say which models they have. The user's servers always count."""
    aliased = {provider_of(model) for models in resolver.aliases.values() for model in models}
    rows = resolver.settings.all_providers().values()
    return [row.name for row in rows if row.is_users_server or row.name not in aliased]


def servers(resolver: Resolver) -> list[Access]:
    """Ollama, LM Studio and the user's own."""
    rows = resolver.settings.all_providers().values()
    return [resolver.access(row.name) for row in rows if row.is_users_server]


def alias_state(resolver: Resolver, alias: str) -> AliasState | None:
    """None for an alias that names no model."""
    try:
        in_use = resolver.resolve(alias, need_key=False)
    except Refused:
        return None
    pin = resolver.settings.aliases.get(alias, "")
    models = list(dict.fromkeys((*resolver.aliases[alias], *other_route(pin))))
    options = {}
    for provider in sorted(set(map(provider_of, models)), key=lambda name: (name != "openrouter", name)):
        there = resolver.first_of([model for model in models if provider_of(model) == provider], need_key=False)
        options[provider] = _option(resolver, there.name)
    movable = any(option.has_key for provider, option in options.items() if provider != in_use.provider)
    return AliasState(alias, options[in_use.provider], tuple(options.values()), movable)


def _option(resolver: Resolver, model: str) -> RouteOption:
    access = resolver.access(provider_of(model))
    return RouteOption(access.provider.name, access.provider.label, model, access.usable)
