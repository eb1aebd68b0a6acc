"""A model's route: from what the user typed to the provider, key and window. Reads only local files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from sidecar.core.config.keys import Access, find_access, require_well_formed
from sidecar.core.config.providers import CODEX_PROVIDER, DEFAULT_WINDOW, ENGINES_CHOICE, PROVIDERS, Quirks, Wire
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Command, Option
from sidecar.core.models.aliases import DEFAULT_ALIAS, alias_table
from sidecar.core.models.model_facts import Facts, cached_models, catalogue_file, facts_of
from sidecar.core.system import paths
from sidecar.core.system.file_stamp import FileStamp, file_stamp


@dataclass(frozen=True)
class Route:
    provider: str  # The prefix, such as `openrouter`, `ollama` or a name from config.json.
    model_id: str  # What the provider calls the model.
    wire: Wire
    base_url: str
    key: str | None = field(repr=False)
    key_name: str | None  # The variable to name when the key is rejected.
    window: int  # In tokens; the stated default when `window_known` is false.
    window_known: bool = False
    max_output: int | None = None
    takes_images: bool = False
    takes_pdfs: bool = False
    notices: tuple[str, ...] = ()  # For stderr: an ignored address, a retired id.

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model_id}"

    @property
    def is_engines_choice(self) -> bool:
        return self.model_id == ENGINES_CHOICE and not self.base_url

    @property
    def quirks(self) -> Quirks:
        return PROVIDERS[self.provider].quirks if self.provider in PROVIDERS else Quirks()


def resolve_model(config: Config, model: str | None, *, need_key: bool = True) -> Route:
    """`model` is an alias or `provider/model`; None is the configured default."""
    return Resolver(config).resolve(model, need_key=need_key)


def describe_model(config: Config, model: str) -> Route:
    """Needs no key, and takes any provider, since another engine may have logins that we know nothing of."""
    resolver = Resolver(config)
    provider, _, model_id = model.strip().partition("/")
    if re.fullmatch(r"[\w.-]+/[\w.:@/~-]+", model.strip()) and provider.lower() not in (
        *resolver.settings.all_providers(),
        CODEX_PROVIDER.name,
    ):
        return Route(provider, model_id, "openai", "", None, None, DEFAULT_WINDOW)
    return resolver.resolve(model, need_key=False)


def next_route(config: Config, route: Route) -> Route | None:
    """The next id of the alias that lists this one, at the same provider: for when it says that this one is unknown."""
    resolver = Resolver(config)
    for models in resolver.aliases.values():
        if route.name in models:
            later = [name for name in models[models.index(route.name) + 1 :] if name.startswith(f"{route.provider}/")]
            if later:
                return resolver.first_of(later, need_key=False)
    return None


def catalogue_stamp(route: Route) -> FileStamp:
    """It changes when a new list of the provider's models arrives."""
    return file_stamp(catalogue_file(route.provider, route.base_url))


class Resolver:
    """Reads each catalogue once, for any number of models."""

    def __init__(self, config: Config) -> None:
        self.settings, self.keys = config.settings, config.keys
        self.aliases = alias_table(self.settings)
        self._listed: dict[str, dict[str, Facts]] = {}

    def resolve(self, model: str | None, *, need_key: bool) -> Route:
        asked = (self.settings.default or DEFAULT_ALIAS) if model is None else model.strip()
        try:
            route = self.first_of(self.aliases.get(asked.lower(), (asked,)), need_key=need_key)
        except _BadName as error:
            saved = "default" if model is None else f"aliases.{asked}" if asked.lower() in self.aliases else None
            source = f" It comes from {saved} in {paths.config_file()}." if saved else ""
            raise Refused(error.message, source) from None
        if need_key and route.wire != "codex":
            require_well_formed(self.access(route.provider))
        return route

    def first_of(self, models: Sequence[str], *, need_key: bool) -> Route:
        """The first model whose provider has a key and, as far as is known, still lists it."""
        options = [self._split(model) for model in models]
        usable = [option for option in options if option[0].usable]
        if need_key and not usable:
            raise _no_key([access for access, _ in options])
        access, wanted = (usable or options)[0]
        listed = self.listed(access)
        ids = [model_id for other, model_id in options if other.provider == access.provider]
        model_id = next((model_id for model_id in ids if model_id in listed), wanted)
        notices = access.notices
        if model_id != wanted:
            notices += (f"{access.provider.label} no longer lists {wanted}; using {model_id}.",)
        facts = self.facts(access, model_id)
        return Route(
            provider=access.provider.name,
            model_id=model_id,
            wire=access.provider.wire,
            base_url=access.base_url,
            key=access.key,
            key_name=access.key_name,
            window=facts.window or access.provider.default_window,
            window_known=facts.window is not None,
            max_output=facts.max_output,
            takes_images=bool(facts.images),
            takes_pdfs=bool(facts.pdfs),
            notices=notices,
        )

    def access(self, provider: str) -> Access:
        return find_access(self.settings.provider(provider), self.keys.sources)

    def listed(self, access: Access) -> dict[str, Facts]:
        name = access.provider.name
        if name not in self._listed:
            self._listed[name] = cached_models(name, access.base_url)
        return self._listed[name]

    def facts(self, access: Access, model_id: str) -> Facts:
        return facts_of(access.provider, model_id, self.settings, self.listed(access))

    def _split(self, model: str) -> tuple[Access, str]:
        prefix, _, model_id = model.partition("/")
        if not prefix or not model_id.strip("/") or not model.isprintable() or len(model.split()) > 1:
            close = get_close_matches(model.lower()[:100], self.aliases, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The aliases are {', '.join(self.aliases)}."
            raise _BadName(
                Option("model"),
                " must be in format provider/model (such as openrouter/google/gemini-3.8-flash) or be an "
                f"alias, and {model[:100]!r} is neither. {hint}",
            )
        try:
            return self.access(prefix), model_id
        except Refused as error:
            raise _BadName(error.message, f" For a model on OpenRouter, write openrouter/{model}.") from None


class _BadName(Refused):
    """A model's name is at fault, so the message should say where that name was written."""


def _no_key(options: Sequence[Access]) -> Refused:
    first = options[0]
    others = dict.fromkeys(access.key_name or "" for access in options if access.provider != first.provider)
    also = f" {' or '.join(others)} would also do." if others else ""
    return Refused(
        f"{first.key_name} environment variable is required for {first.provider.label} models.{also} Run ",
        Command("setup"),
        f" to save a key in {paths.keys_file()}. With Codex logged in, ",
        Command("setup", option="use_codex"),
        " needs no key.",
    )
