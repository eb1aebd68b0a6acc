"""Whether the default model can be reached, by requests that cost nothing."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from sidecar.core.admin.setup_state import KeyState, default_problem, key_state
from sidecar.core.config.engine_programs import BUILTIN, CODEX
from sidecar.core.config.keys import Access
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.codex.login import codex_login
from sidecar.core.models.catalogue import refresh_list
from sidecar.core.models.engine_routes import engine_for, route_on
from sidecar.core.models.key_check import check_key
from sidecar.core.models.routes import Resolver, resolve_model


@dataclass(frozen=True)
class Readiness:
    ready: bool
    title: str
    detail: str
    shell_key: KeyState | None = None  # The default model works, but only where this key's variable is set.


def check_default(config: Config) -> Readiness:
    """Blocks."""
    try:
        return _check(config)
    except Refused as error:
        return Readiness(False, "Not ready yet", str(error))


def _check(config: Config) -> Readiness:
    resolver = Resolver(config)
    chosen = resolver.settings.engine or BUILTIN
    if chosen == BUILTIN and (problem := default_problem(resolver)):
        raise Refused(problem)
    route = route_on(config, None, chosen, need_key=False)
    engine = engine_for(config.settings, route.name, chosen)
    if engine == CODEX:
        if not (login := codex_login()).ready:
            raise Refused(login.detail)
        return Readiness(True, "Sidecar is ready", login.detail)
    if engine != BUILTIN:
        return Readiness(False, "Not checked", f"Sessions run on {engine}, whose own login setup cannot check.")
    access = resolver.access(route.provider)
    label = access.provider.label
    if access.key and (check := check_key(config, route.provider, access.key)).verdict != "valid":
        raise Refused(f"The default model is {route.name}. {check.message}")
    if (listed := refresh_list(access)) is None:
        raise Refused(f"The default model is {route.name}, and {label} gave no list of models at {access.base_url}.")
    route = resolve_model(config, None, need_key=False)  # The new list may have moved an alias on to its next model.
    _require_listed(access, route.model_id, listed)
    if access.key and (key := key_state(config.keys, access)).only_in_shell:
        detail = f"The {label} key is not saved, so Claude Desktop, or Claude started elsewhere, will not have it."
        return Readiness(False, "It works only in this shell", detail, key)
    return Readiness(True, "Sidecar is ready", f"The default model is {route.name}, and {label} answers.")


def _require_listed(access: Access, model_id: str, listed: list[str]) -> None:
    row = access.provider
    if not listed and not row.is_users_server:  # A gateway in front of a provider may list nothing.
        return
    sought = model_id.partition(":")[0] if row.quirks.has_variants else model_id
    if model_id in listed or any(re.fullmatch(rf"{re.escape(sought)}(:latest|-\d{{8}})?", each) for each in listed):
        return
    close = get_close_matches(model_id, listed, n=1)
    download = row.quirks.download_command and f" `{row.quirks.download_command} {model_id}` gets it."
    raise Refused(f"{row.label} has no model {model_id}.", f" Did you mean {close[0]}?" if close else download or "")
