"""The setup command."""

from typing import Annotated

import typer

from sidecar.frontends.cli import wizard
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result, table
lazy from sidecar.core.results import Registration


def setup(
    aliases: Annotated[
        list[str] | None, typer.Option("--add-alias", metavar="NAME=MODEL", help="Save an alias. Repeats.")
    ] = None,
    old_aliases: Annotated[
        list[str] | None, typer.Option("--remove-alias", metavar="NAME", help="Remove a saved alias. Repeats.")
    ] = None,
    servers: Annotated[
        list[str] | None,
        typer.Option("--add-provider", metavar="NAME=URL", help="Save an OpenAI-compatible server. Repeats."),
    ] = None,
    old_keys: Annotated[
        list[str] | None, typer.Option("--remove-key", metavar="PROVIDER", help="Remove a saved key. Repeats.")
    ] = None,
    api_keys: Annotated[bool, typer.Option("--api-keys", help="Only add or replace keys.")] = False,
    use_codex: Annotated[
        bool, typer.Option("--use-codex", help="Send gpt and codex through Codex's login, which needs no key.")
    ] = False,
    no_ui: Annotated[bool, typer.Option("--no-ui", "--headless", help="Ask in the terminal, not a window.")] = False,
    register: Annotated[bool, typer.Option("--register", help="Only register the MCP server and the plug-in.")] = False,
    unregister: Annotated[bool, typer.Option("--unregister", help="Only take those out of Claude.")] = False,
) -> None:
    """Save keys, choose models, and register with Claude."""
    if register and unregister:
        raise typer.BadParameter("give only one of --register and --unregister.")
    steps = sidecar().setup
    changes = (steps.add_provider, servers), (steps.remove_key, old_keys), (steps.remove_alias, old_aliases)
    for step, values in changes:
        for value in values or ():
            result(step(value))
    for saved in map(steps.add_alias, aliases or ()):
        result(f"Saved the alias {saved.name} for {saved.model}.")
    if use_codex:
        result(wizard.use_codex())
    if api_keys:
        wizard.ask_for_keys()
    if register or unregister:
        _report(steps.register() if register else steps.unregister())
    if aliases or old_aliases or servers or old_keys or use_codex or api_keys or register or unregister:
        return
    if not no_ui and steps.has_display():
        opened = steps.open_wizard()
        note("Setup is open in its own window." if opened.shown else f"Open {opened.url}, or run with --no-ui.")
    elif wizard.ask_everything():
        _report(steps.register())


def _report(places: list[Registration]) -> None:
    result(table([[place.name, place.state, place.file * (place.state != "not installed")] for place in places]))
    if errors := [f"Error: {place.error} The file was left as it was." for place in places if place.error]:
        note("\n".join(errors))
        raise typer.Exit(1)
    note("Restart Claude for this to take effect.")
