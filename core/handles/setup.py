"""Setting Sidecar up, and keeping it up to date. None of this needs the store."""

from collections.abc import Callable

from sidecar.core.handles.wording import in_python_terms
from sidecar.core.system import system
lazy from sidecar.core.admin.readiness import Readiness, check_default
lazy from sidecar.core.admin.setup import (
    SavedAlias,
    add_alias,
    choose_default,
    register,
    remove_alias,
    route_alias,
    settle_default,
    unregister,
)
lazy from sidecar.core.admin.setup_keys import AddedKey, add_key, check_present_key, remove_key, save_shell_key
lazy from sidecar.core.admin.setup_servers import FoundServer, add_server, find_servers, remove_server
lazy from sidecar.core.admin.setup_state import SetupState, setup_state
lazy from sidecar.core.admin.update import update
lazy from sidecar.core.admin.use_codex import CodexChosen, use_codex
lazy from sidecar.core.commands.open_window import Opened, open_wizard
lazy from sidecar.core.config.user_config import ReadConfig
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.hosts.claude.registration import Registration
lazy from sidecar.core.hosts.codex.login import CodexLogin, codex_login
lazy from sidecar.core.hosts.update_notice import update_notice
lazy from sidecar.core.models.aliases import alias_table
lazy from sidecar.core.models.key_check import KeyCheck


@in_python_terms
class Setup:
    """Each step is saved as it is taken."""

    def __init__(self, read_config: ReadConfig, actor: Actor) -> None:
        self.actor: Actor = actor
        self._read_config = read_config

    def state(self) -> SetupState:
        """The keys, the default model, and where each alias goes."""
        return setup_state(self._read_config())

    def alias_names(self) -> list[str]:
        return list(alias_table(self._read_config().settings))

    def has_display(self) -> bool:
        return system.has_display()

    def open_wizard(self) -> Opened:
        return open_wizard()

    def add_key(self, provider: str, key: str, *, replace: bool = False) -> AddedKey:
        """Ask the provider about the key, and save it unless it is invalid.

        One that is not known to work takes the place of another only with `replace`.
        """
        return add_key(self._read_config, provider, key, replace=replace)

    def save_shell_key(self, provider: str) -> AddedKey:
        """Save the key that is in the environment, with the address beside it."""
        return save_shell_key(self._read_config, provider)

    def remove_key(self, provider: str) -> str:
        """Take a saved key out. Like each step that returns text, it says what was done."""
        return remove_key(self._read_config, provider)

    def find_servers(self) -> list[FoundServer]:
        """Ask Ollama, LM Studio and the user's own servers for their models."""
        return find_servers(self._read_config())

    def add_provider(self, assignment: str, key: str | None = None) -> str:
        """`assignment` is NAME=URL, of an OpenAI-compatible server."""
        return add_server(self._read_config, assignment, key)

    def remove_provider(self, name: str) -> str:
        return remove_server(self._read_config, name)

    def settle_default(self) -> str:
        """Where no default was chosen and the built-in one has no key, choose one that has."""
        return settle_default(self._read_config())

    def check_default(self) -> Readiness:
        """Ask the default model's provider whether it takes the key and has the model."""
        return check_default(self._read_config())

    def check_key(self, provider: str) -> KeyCheck:
        """Ask the provider about the key that is in use."""
        return check_present_key(self._read_config(), provider)

    def codex_login(self) -> CodexLogin:
        """Ask the Codex program whether it is there and logged in. It takes about half a second."""
        return codex_login()

    def use_codex(self) -> CodexChosen:
        """Send `gpt` and `codex` through Codex's login, and make `gpt` the default if the default does not work."""
        return use_codex(self._read_config)

    def choose_default(self, model: str) -> None:
        choose_default(self._read_config(), model)

    def route_alias(self, alias: str, provider: str) -> None:
        route_alias(self._read_config(), alias, provider)

    def add_alias(self, assignment: str) -> SavedAlias:
        """`assignment` is NAME=MODEL."""
        return add_alias(self._read_config(), assignment)

    def remove_alias(self, name: str) -> str:
        return remove_alias(self._read_config, name)

    def register(self) -> list[Registration]:
        """Put the MCP server and the plug-in into Claude."""
        return register()

    def unregister(self) -> list[Registration]:
        return unregister()

    def update(self, say: Callable[[str], None]) -> str:
        """Upgrade from where this copy was installed. `say` gets the installer's output. Returns the outcome."""
        return update(say)

    def update_notice(self) -> str | None:
        """What the last check for an update found, if it found one."""
        return update_notice()
