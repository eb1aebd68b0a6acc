"""What config.json may hold, with every mistake named."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    StrictBool,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from sidecar.core.config.json_files import table_in
from sidecar.core.config.providers import CODEX_PROVIDER, PROVIDERS, Provider
from sidecar.core.config.unknown_keys import misspelt_keys, plain_spelling, unknown_keys
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths

# What a value must be: by its key if that says more, else by the type of pydantic's error.
_EXPECTED = {
    "window": "a number of tokens, 1000 or more",
    **dict.fromkeys(("inputPrice", "outputPrice"), "a number: US dollars for a million tokens"),
    "apiKeyEnv": "the name of the variable that holds the key, such as MY_API_KEY",
    "command": 'a list of words, such as ["opencode", "acp"]',
    **dict.fromkeys(("missing", "string_type", "string_too_short"), "text in double quotes"),
    **dict.fromkeys(("dict_type", "model_type"), "an object, in { }"),
    "tuple_type": "a list, in [ ]",
    "bool_type": "true or false",
}


def _without_nulls(table: Any) -> Any:
    return {name: value for name, value in table.items() if value is not None} if isinstance(table, dict) else table


def _movable_provider(name: str) -> str:
    if name in PROVIDERS and not PROVIDERS[name].local:
        raise ValueError(f"given another name; to move {name}, set {PROVIDERS[name].address_name}")
    return name


def _whole_model_name(name: str) -> str:
    if "/" not in name:
        raise ValueError("named as provider/model, such as ollama/qwen3")
    return name


_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Name = Annotated[_Text, StringConstraints(to_lower=True)]
_Price = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
_TokenCount = Annotated[int, Field(ge=1000)]
_TABLE = BeforeValidator(_without_nulls)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, alias_generator=to_camel)

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(map(to_camel, cls.model_fields))

    @model_validator(mode="before")
    @classmethod
    def _in_any_spelling(cls, entry: Any) -> Any:
        """A null or an empty text is the same as leaving a key out."""
        if not isinstance(entry, dict):
            return entry
        given = {key: entry.get(as_written(entry, key)) for key in cls.known_keys()}
        return {key: value for key, value in given.items() if value not in (None, "")}


class ProviderSettings(_Section):
    """An OpenAI-compatible server."""

    base_url: _Text
    api_key_env: Annotated[_Text, Field(pattern=r"^[^\W\d]\w*$")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _holds_no_key(cls, entry: Any) -> Any:
        if isinstance(entry, dict) and as_written(entry, "apiKey") in entry:
            raise ValueError(f'given no "apiKey". Put the key in {paths.keys_file()}, and its name in "apiKeyEnv"')
        return entry


class ModelOverride(_Section):
    window: _TokenCount | None = None
    images: StrictBool | None = None
    input_price: _Price | None = None  # US dollars for a million tokens.
    output_price: _Price | None = None

    @model_validator(mode="after")
    def _has_both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("given both inputPrice and outputPrice, or neither")
        return self


class EngineSettings(_Section):
    """With a `command`, an agent that speaks the Agent Client Protocol. Without, an engine that Sidecar knows."""

    command: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    own_tools: StrictBool = False


_SECTIONS: dict[str, type[_Section]] = {
    "providers": ProviderSettings,
    "models": ModelOverride,
    "engines": EngineSettings,
}


class Settings(_Section):
    """What the user chose. The names of aliases and providers are in lower case."""

    default: _Text | None = None
    aliases: Annotated[dict[_Name, _Text], _TABLE] = {}
    routes: Annotated[dict[_Name, _Name], _TABLE] = {}  # By alias: the provider to try first.
    providers: Annotated[dict[Annotated[_Name, AfterValidator(_movable_provider)], ProviderSettings], _TABLE] = {}
    models: Annotated[dict[Annotated[_Text, AfterValidator(_whole_model_name)], ModelOverride], _TABLE] = {}
    pass_env: tuple[_Text, ...] = ()
    mcp_servers: Annotated[dict[_Text, dict[str, Any]], _TABLE] = {}
    trusted_mcp_servers: tuple[_Text, ...] = ()
    engine: _Text | None = None
    engines: Annotated[dict[_Text, EngineSettings], _TABLE] = {}
    sandbox_writable: tuple[_Text, ...] = ()

    _notices: tuple[str, ...] = PrivateAttr(())

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence on each key that the user wrote in vain."""
        return self._notices

    def all_providers(self) -> dict[str, Provider]:
        """The built-in providers, then the user's own servers."""
        table = dict(PROVIDERS)
        for name, server in self.providers.items():
            row = table.get(name) or Provider(name, name, "compatible", server.base_url, ())
            key_names = (server.api_key_env,) if server.api_key_env else ()
            table[name] = replace(row, base_url=server.base_url, key_names=key_names, address_name=None)
        return table

    def provider_variables(self) -> set[str]:
        """The names of the variables that hold providers' keys and addresses."""
        return {name for row in self.all_providers().values() for name in (*row.key_names, row.address_name) if name}

    def provider(self, name: str) -> Provider:
        table = self.all_providers()
        table.setdefault(CODEX_PROVIDER.name, CODEX_PROVIDER)
        if name.lower() not in table:
            raise Refused(
                f"Unknown provider '{name}'. Use one of {', '.join(table)}, or add an OpenAI-compatible server "
                f'under "providers" in {paths.config_file()}.'
            )
        return table[name.lower()]


def settings_from(document: dict[str, Any]) -> Settings:
    ignored = list(_ignored_keys(document))
    try:
        settings = Settings.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        keys = [step for step in fault["loc"] if isinstance(step, str) and step != "[key]"]
        by_key = _EXPECTED.get(keys[-1]) if len(keys) > 2 else None
        expected = by_key or _EXPECTED.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        items = "each item of " if isinstance(fault["loc"][-1], int) and not by_key else ""
        problem = f"In {paths.config_file()}, {items}{'.'.join(keys)} must be {expected}."
        raise Refused(" ".join([problem, *ignored])) from None  # A key may be missing only because it is misspelt.
    settings._notices = tuple(f"In {paths.config_file()}, {words}" for words in ignored)
    return settings


def _ignored_keys(document: dict[str, Any]) -> Iterator[str]:
    yield from misspelt_keys(document, Settings.known_keys())
    for table, section in _SECTIONS.items():
        entries = table_in(document, as_written(document, table))
        for name in entries:
            yield from unknown_keys(f"{table}.{name}", table_in(entries, name), section.known_keys())


def as_written(entry: dict[str, Any], key: str) -> str:
    return key if key in entry else next((name for name in entry if plain_spelling(name) == key.lower()), key)
