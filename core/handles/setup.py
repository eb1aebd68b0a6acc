"""Setting Sidecar up, and keeping it up to date. None of this needs the store."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sidecar.core.handles.wording import in_python_terms
from sidecar.core.system import system

if TYPE_CHECKING:
    from sidecar.core.admin.readiness import Readiness
    from sidecar.core.admin.setup import SavedAlias
    from sidecar.core.admin.setup_keys import AddedKey
    from sidecar.core.admin.setup_servers import FoundServer
    from sidecar.core.admin.setup_state import SetupState
    from sidecar.core.admin.use_codex import CodexChosen
    from sidecar.core.commands.open_window import Opened
    from sidecar.core.config.user_config import ReadConfig
    from sidecar.core.domain.values import Actor
    from sidecar.core.hosts.claude.registration import Registration
    from sidecar.core.hosts.codex.login import CodexLogin
    from sidecar.core.models.key_check import KeyCheck


@in_python_terms
class Setup:
    """Each step is saved as it is taken."""

    def __init__(self, read_config: ReadConfig, actor: Actor) -> None:
        self.actor: Actor = actor
        self._read_config = read_config

    def state(self) -> SetupState:
        """The keys, the default model, and where each alias goes."""
        from sidecar.core.admin.setup_state import setup_state

        return setup_state(self._read_config())

    def alias_names(self) -> list[str]:
        from sidecar.core.models.aliases import alias_table

        return list(alias_table(self._read_config().settings))

    def has_display(self) -> bool:
        return system.has_display()

    def open_wizard(self) -> Opened:
        from sidecar.core.commands.open_window import open_wizard

        return open_wizard()

    def add_key(self, provider: str, key: str, *, replace: bool = False) -> AddedKey:
        """Ask the provider about the key, and save it unless it is invalid.

        One that is not known to work takes the place of another only with `replace`.
        """
        from sidecar.core.admin.setup_keys import add_key

        return add_key(self._read_config, provider, key, replace=replace)

    def save_shell_key(self, provider: str) -> AddedKey:
        """Save the key that is in the environment, with the address beside it."""
        from sidecar.core.admin.setup_keys import save_shell_key

        return save_shell_key(self._read_config, provider)

    def remove_key(self, provider: str) -> str:
        """Take a saved key out. Like each step that returns text, it says what was done."""
        from sidecar.core.admin.setup_keys import remove_key

        return remove_key(self._read_config, provider)

    def find_servers(self) -> list[FoundServer]:
        """Ask Ollama, LM Studio and the user's own servers for their models."""
        from sidecar.core.admin.setup_servers import find_servers

        return find_servers(self._read_config())

    def add_provider(self, assignment: str, key: str | None = None) -> str:
        """`assignment` is NAME=URL, of an OpenAI-compatible server."""
        from sidecar.core.admin.setup_servers import add_server

        return add_server(self._read_config, assignment, key)

    def remove_provider(self, name: str) -> str:
        from sidecar.core.admin.setup_servers import remove_server

        return remove_server(self._read_config, name)

    def settle_default(self) -> str:
        """Where no default was chosen and the built-in one has no key, choose one that has."""
        from sidecar.core.admin.setup import settle_default

        return settle_default(self._read_config())

    def check_default(self) -> Readiness:
        """Ask the default model's provider whether it takes the key and has the model."""
        from sidecar.core.admin.readiness import check_default

        return check_default(self._read_config())

    def check_key(self, provider: str) -> KeyCheck:
        """Ask the provider about the key that is in use."""
        from sidecar.core.admin.setup_keys import check_present_key

        return check_present_key(self._read_config(), provider)

    def codex_login(self) -> CodexLogin:
        """Ask the Codex program whether it is there and logged in. It takes about half a second."""
        from sidecar.core.hosts.codex.login import codex_login

        return codex_login()

    def use_codex(self) -> CodexChosen:
        """Send `gpt` and `codex` through Codex's login, and make `gpt` the default if the default does not work."""
        from sidecar.core.admin.use_codex import use_codex

        return use_codex(self._read_config)

    def choose_default(self, model: str) -> None:
        from sidecar.core.admin.setup import choose_default

        choose_default(self._read_config(), model)

    def route_alias(self, alias: str, provider: str) -> None:
        from sidecar.core.admin.setup import route_alias

        route_alias(self._read_config(), alias, provider)

    def add_alias(self, assignment: str) -> SavedAlias:
        """`assignment` is NAME=MODEL."""
        from sidecar.core.admin.setup import add_alias

        return add_alias(self._read_config(), assignment)

    def remove_alias(self, name: str) -> str:
        from sidecar.core.admin.setup import remove_alias

        return remove_alias(self._read_config, name)

    def register(self) -> list[Registration]:
        """Put the MCP server and the plug-in into Claude."""
        from sidecar.core.admin.setup import register

        return register()

    def unregister(self) -> list[Registration]:
        from sidecar.core.admin.setup import unregister

        return unregister()

    def update(self, say: Callable[[str], None]) -> str:
        """Upgrade from where this copy was installed. `say` gets the installer's output. Returns the outcome."""
        from sidecar.core.admin.update import update

        return update(say)

    def update_notice(self) -> str | None:
        """What the last check for an update found, if it found one."""
        from sidecar.core.hosts.update_notice import update_notice

        return update_notice()
