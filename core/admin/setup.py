"""The wizard's steps for models, aliases and registering. Each is saved at once, so leaving halfway loses nothing."""

import re
from typing import NamedTuple

from sidecar.core.admin.setup_state import alias_state, default_problem, model_choices
from sidecar.core.config.editing import update_entries, update_settings
from sidecar.core.config.engine_programs import BUILTIN
from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Command, Option
from sidecar.core.hosts.claude.registration import Registration, registrations
from sidecar.core.models.aliases import BUILT_IN, DEFAULT_ALIAS, alias_table, provider_of
from sidecar.core.models.routes import Resolver


class SavedAlias(NamedTuple):
    name: str
    model: str


def choose_default(config: Config, model: str) -> None:
    resolver, model = Resolver(config), model.strip()
    resolver.resolve(model, need_key=False)
    name = model.lower() if model.lower() in resolver.aliases else model
    if name != (resolver.settings.default or DEFAULT_ALIAS):
        update_settings(default=name)


def settle_default(config: Config, *, even_if_chosen: bool = False) -> str:
    """Replace a default that cannot start by one that can. Returns a sentence if it did."""
    resolver = Resolver(config)
    if resolver.settings.engine not in (None, BUILTIN):  # It may have a login of its own.
        return ""
    if (resolver.settings.default and not even_if_chosen) or not default_problem(resolver):
        return ""
    if not (choices := model_choices(resolver)):
        return ""
    update_settings(default=None if choices[0].name == DEFAULT_ALIAS else choices[0].name)
    return f"The default model is now {choices[0].name}."


def route_alias(config: Config, alias: str, provider: str) -> None:
    """Have an alias try first one of the providers in its `options`. What it stands for stays as it is."""
    resolver, alias = Resolver(config), alias.strip().lower()
    state = alias_state(resolver, alias) if alias in resolver.aliases else None
    if state is None:
        raise Refused(f"There is no usable alias {alias[:40]!r}. ", Command("models"), " lists them.")
    providers = [option.provider for option in state.options]
    if provider not in providers:
        raise Refused(f"{alias} can go to {' or '.join(providers)}, not to {provider[:40]!r}.")
    others = {name: first for name, first in resolver.settings.routes.items() if name != alias}
    unrouted = alias_table(resolver.settings.model_copy(update={"routes": others}))[alias]
    update_entries("routes", {alias: None if provider == provider_of(unrouted[0]) else provider})


def add_alias(config: Config, assignment: str) -> SavedAlias:
    """`assignment` is NAME=MODEL."""
    name, _, model = (part.strip() for part in assignment.partition("="))
    name = name.lower()
    if not re.fullmatch(r"\w[\w.-]{0,63}", name) or not model:
        raise Refused(
            Option("add_alias"),
            " must be in format NAME=MODEL, as in fast=openrouter/google/gemini-3.8-flash."
            " A name has letters, digits, dots and dashes.",
        )
    resolver = Resolver(config)
    route = resolver.resolve(model, need_key=False)
    if model.lower() == name or "/" not in resolver.settings.aliases.get(model.lower(), "/"):
        raise Refused(f"An alias cannot name itself, or an alias of an alias. Write {name}={route.name}.")
    update_entries("aliases", {name: model})
    update_entries("routes", {name: None})
    return SavedAlias(name, model)


def remove_alias(read_config: ReadConfig, name: str) -> str:
    """A built-in name gets its own meaning back. Whatever used another name gets the model that it stood for."""
    settings, name = read_config().settings, name.strip().lower()
    if name not in settings.aliases:
        why = "is built in, and was not changed" if name in BUILT_IN else "is not a saved alias"
        raise Refused(f"{name[:64]!r} {why}. The saved ones are: {', '.join(settings.aliases) or 'none'}.")
    model = settings.aliases[name]
    users = [] if name in BUILT_IN else [other for other, target in settings.aliases.items() if target.lower() == name]
    update_entries("aliases", {**dict.fromkeys(users, model), name: None})
    update_entries("routes", {name: None})
    if name in BUILT_IN:
        return f"{name} has its built-in meaning again. {settle_default(read_config(), even_if_chosen=True)}".strip()
    if (settings.default or "").lower() == name:
        update_settings(default=model)
        users.append("the default")
    return f"Removed the alias {name}." + f" {model} takes its place in {' and '.join(users)}." * bool(users)


def register() -> list[Registration]:
    return registrations(lambda place: place.add())


def unregister() -> list[Registration]:
    return registrations(lambda place: place.remove())
