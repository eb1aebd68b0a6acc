"""Which engine a model runs on, and what a model's name means on an outside engine."""

import re

from sidecar.core.config.engine_programs import BUILTIN, CODEX, GEMINI, OPENCODE, is_known
from sidecar.core.config.providers import ENGINES_CHOICE
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option
from sidecar.core.models.aliases import CODEX_ALIASES, DEFAULT_ALIAS, alias_table, chosen_aliases
from sidecar.core.models.routes import Route, describe_model, resolve_model


def engine_for(settings: Settings, model: str, chosen: str) -> str:
    """A Codex model always runs on Codex, and no other model does. So one council or session can mix them."""
    if model.startswith(f"{CODEX}/") and CODEX not in settings.providers:
        return CODEX
    return BUILTIN if _is_codex(settings, chosen) else chosen


def route_on(config: Config, model: str | None, engine: str, *, need_key: bool = True) -> Route:
    """An outside engine can use its own login, and one that is named no model uses its own."""
    if engine == BUILTIN:
        return resolve_model(config, model, need_key=need_key)
    if _is_codex(config.settings, engine):
        return resolve_model(config, _on_codex(config.settings, model) or model, need_key=need_key)
    if engine.lower() == GEMINI and is_known(config.settings, engine):
        return _on_gemini(config, model)
    if model is None and engine.lower() != OPENCODE:
        name = re.sub(r"[^A-Za-z0-9.-]", "-", engine)
        is_taken = name.lower() in config.settings.all_providers()
        return describe_model(config, f"{name}{'-engine' * is_taken}/{ENGINES_CHOICE}")
    route = resolve_model(config, None, need_key=False) if model is None else describe_model(config, model)
    if engine_for(config.settings, route.name, engine) != engine:
        raise Refused(f"{route.name} runs on Codex, not on {engine}. Name another with ", Option("model"), ".")
    return route


def _is_codex(settings: Settings, engine: str) -> bool:
    return engine.lower() == CODEX and is_known(settings, engine)


def _on_codex(settings: Settings, model: str | None) -> str | None:
    """None for another maker's model."""
    asked = (settings.default or CODEX if model is None else model).strip()
    if asked.lower() in CODEX_ALIASES and asked.lower() not in chosen_aliases(settings):
        return f"{CODEX}/{ENGINES_CHOICE}"
    model_id = _id_at(settings, asked, f"openai|{CODEX}")
    return f"{CODEX}/{model_id or ENGINES_CHOICE}" if model_id or model is None else None


def _on_gemini(config: Config, model: str | None) -> Route:
    asked = config.settings.default or DEFAULT_ALIAS if model is None else model.strip()
    model_id = _id_at(config.settings, asked, "google")
    if model_id is None and model is not None:
        raise Refused(f"Gemini CLI runs only Google's models, and {model[:100]} is not one of them.")
    return describe_model(config, f"google/{model_id or _id_at(config.settings, DEFAULT_ALIAS, 'google') or 'auto'}")


def _id_at(settings: Settings, model: str, maker: str) -> str | None:
    """What the maker calls this model or alias. A bare name that is no alias is taken as such an id."""
    aliases = alias_table(settings)
    if model.lower() not in aliases and re.fullmatch(r"[\w.:-]+", model):
        return model
    direct_first = sorted(aliases.get(model.lower(), (model,)), key=lambda name: name.startswith("openrouter/"))
    matches = (re.fullmatch(rf"(?:openrouter/~?)?(?:{maker})/(.+)", name, re.IGNORECASE) for name in direct_first)
    return next((match[1] for match in matches if match), None)
