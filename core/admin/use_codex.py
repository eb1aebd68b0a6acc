"""Choosing Codex's login as the way to OpenAI's models."""

from typing import NamedTuple

from sidecar.core.config.editing import update_settings
from sidecar.core.config.engine_programs import CODEX
from sidecar.core.config.providers import ENGINES_CHOICE
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.codex.login import CodexLogin, codex_login
from sidecar.core.models.aliases import CODEX_ALIASES
from sidecar.core.models.routes import Resolver
from sidecar.core.system import paths


class CodexChosen(NamedTuple):
    login: CodexLogin
    aliases: tuple[str, ...]
    default: str | None  # The new default model, if the old one did not work.


def use_codex(read_config: ReadConfig) -> CodexChosen:
    """Blocks while Codex is asked about its login."""
    settings = read_config().settings
    if CODEX in settings.providers:
        raise Refused(f'A server of yours is named {CODEX} under "providers" in {paths.config_file()}. Rename it.')
    if not (login := codex_login()).ready:
        raise Refused(login.detail)
    update_settings(aliases=settings.aliases | dict.fromkeys(CODEX_ALIASES, f"{CODEX}/{ENGINES_CHOICE}"))
    try:
        Resolver(read_config()).resolve(None, need_key=True)
    except Refused:
        return CodexChosen(login, CODEX_ALIASES, update_settings(default=CODEX_ALIASES[0]).default)
    return CodexChosen(login, CODEX_ALIASES, None)


def is_codex_chosen(settings: Settings) -> bool:
    """Whether any setting sends a session to it."""
    models = (settings.default or "", *settings.aliases.values())
    named = CODEX not in settings.providers and any(model.lower().startswith(f"{CODEX}/") for model in models)
    return named or (settings.engine or "").lower() == CODEX
