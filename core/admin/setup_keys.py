"""The wizard's steps for keys. Those that check one block while its provider is asked."""

from dataclasses import dataclass

from sidecar.core.admin.setup import settle_default
from sidecar.core.admin.setup_state import default_problem, key_state, providers_without_alias
from sidecar.core.config.editing import save_key, save_variables
from sidecar.core.config.keys import find_access
from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain.errors import Refused
from sidecar.core.models.catalogue import refresh_provider
from sidecar.core.models.key_check import KeyCheck, check_key
from sidecar.core.models.routes import Resolver
from sidecar.core.system import paths


@dataclass(frozen=True)
class AddedKey(KeyCheck):
    saved: bool = False
    needs_confirming: bool = False  # It is not known to work, and would take the place of another.


def add_key(read_config: ReadConfig, provider: str, key: str, *, replace: bool = False) -> AddedKey:
    config, key = read_config(), key.strip().strip("'\"")
    check = check_key(config, provider, key)
    if check.verdict == "invalid":
        return AddedKey(check.verdict, check.message)
    old = find_access(config.settings.provider(provider), [config.keys.saved, config.keys.opencode]).key
    if check.verdict != "valid" and old not in (None, key) and not replace:
        return AddedKey(check.verdict, f"{check.message} Your present key is kept.", needs_confirming=True)
    save_key(config.settings, provider, key)
    config = read_config()
    used = Resolver(config).access(provider)
    hidden = "" if used.key == key else f" But {used.key_name} in {used.source} comes first; unset it to use this one."
    return _saved(config, provider, check, hidden)


def save_shell_key(read_config: ReadConfig, provider: str) -> AddedKey:
    """A key goes only to the address beside it, so the shell's address is saved too."""
    config = read_config()
    access = Resolver(config).access(provider)
    row, shell, saved = access.provider, config.keys.environment, config.keys.saved
    if not (access.key and key_state(config.keys, access).only_in_shell):
        raise Refused(f"There is no {row.label} key that only the shell has.")
    if saved.address(row) and find_access(row, [saved]).base_url != access.base_url:
        raise Refused(
            f"{row.address_name} in {paths.keys_file()} is another address than the shell's key goes to."
            " Take that line out first."
        )
    check = check_key(config, provider, access.key)
    if check.verdict == "invalid":
        return AddedKey(check.verdict, check.message)
    address = {row.address_name: shell.address(row)} if row.address_name and shell.address(row) else {}
    save_variables({row.key_names[0]: access.key, **address})
    return _saved(read_config(), provider, check)


def _saved(config: Config, provider: str, check: KeyCheck, more: str = "") -> AddedKey:
    if provider in providers_without_alias(Resolver(config)):
        refresh_provider(config, provider)
    return AddedKey(check.verdict, f"{check.message} Saved.{more} {settle_default(config)}".strip(), saved=True)


def remove_key(read_config: ReadConfig, provider: str) -> str:
    before = Resolver(read_config())
    access = before.access(provider.strip())
    row = access.provider
    if not before.keys.saved.key_name(row):
        elsewhere = f" The one in use is {access.key_name} in {access.source}; remove it there." * bool(access.key)
        raise Refused(f"No {row.label} key is saved in {paths.keys_file()}.{elsewhere}")
    save_variables(dict.fromkeys(row.key_names))
    config = read_config()
    left = Resolver(config).access(row.name)
    still = f"{left.key_name} in {left.source} is still used." * bool(left.key)
    default = settle_default(config, even_if_chosen=not default_problem(before)) or default_problem(Resolver(config))
    return " ".join(filter(None, [f"Removed the saved {row.label} key.", still, default]))


def check_present_key(config: Config, provider: str) -> KeyCheck:
    access = Resolver(config).access(provider)
    if access.key is None:
        raise Refused(f"There is no {access.provider.label} key to check.")
    return check_key(config, provider, access.key)
