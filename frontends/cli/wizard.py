"""The setup wizard, in the terminal."""

import getpass
import sys
from collections.abc import Callable, Sequence
from functools import partial

from sidecar.core.domain.errors import Refused
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, table
lazy from sidecar.core.results import AliasState, KeyState

_setup = sidecar().setup


def ask_everything() -> bool:
    """Returns whether to register."""
    note("Sidecar setup. Each answer is saved at once, and Enter takes the one in brackets.\n\n1 of 4: keys")
    note("Looking for Codex, Ollama and LM Studio…")
    _offer_servers()
    if not _offer_codex() or _confirm("Add a key too, for other models?", default=False):
        ask_for_keys()
    note("\n2 of 4: the default model")
    _ask_for_default()
    note("\n3 of 4: routing")
    _ask_for_routes()
    _ask_about_aliases()
    note("\n4 of 4: review")
    _review()
    return _confirm("Register the MCP server and the plug-in with Claude?", default=True)


def use_codex() -> str:
    """Returns the login, and what was done."""
    chosen = _setup.use_codex()
    return f"{chosen.login.detail} {_moved_to_codex(chosen.aliases, chosen.default)}"


def _moved_to_codex(aliases: Sequence[str], default: str | None) -> str:
    moved = f"The aliases {' and '.join(aliases)} now go through Codex."
    return f"{moved} The default model is now {default}." if default else moved


def _offer_codex() -> bool:
    """Returns whether it was taken. Enter does not move a setup that works to another account."""
    login = _setup.codex_login()
    if login.state != "not installed":
        note(login.detail)
    question = "Use Codex for OpenAI's models? It needs no key"
    if login.ready and _confirm(question, default=bool(_setup.state().default_problem)):
        chosen = _setup.use_codex()
        note(_moved_to_codex(chosen.aliases, chosen.default))
        return True
    return False


def _offer_servers() -> None:
    for server in _setup.find_servers():
        note(f"{server.label}, at {server.address}: {server.detail}")
        if server.on_offer and _confirm(f"Add {server.label}?", default=True):
            note(_setup.add_provider(f"{server.provider}={server.address}"))


def ask_for_keys() -> None:
    note("One OpenRouter key reaches every model; a maker's own key reaches only its own.")
    while True:
        state = _setup.state()
        note(table([[f"  {n}", key.label, _place_of(key)] for n, key in enumerate(state.keys, 1)]))
        note("A number adds or replaces that key. Or answer: remove NUMBER, add server, remove server NAME, done.")
        answer = _ask("Which?", "done" if state.choices or any(key.source for key in state.keys) else "1").lower()
        if answer == "done":
            return
        _unless_refused(partial(_take_step, answer, state.keys))


def _place_of(key: KeyState) -> str:
    return f"key in {key.source}{', not saved' * key.only_in_shell}" if key.source else "no key"


def _take_step(answer: str, keys: Sequence[KeyState]) -> None:
    names = {name.lower(): key for n, key in enumerate(keys, 1) for name in (str(n), key.provider, key.label)}
    verb, _, name = answer.partition(" ")
    if answer in names:
        _ask_for_key(names[answer])
    elif verb == "remove" and name.strip() in names:
        note(_setup.remove_key(names[name.strip()].provider))
    elif answer.startswith("remove server "):
        note(_setup.remove_provider(answer.removeprefix("remove server ")))
    elif answer in ("add server", "server"):
        _ask_for_server()
    else:
        note(f"That is not one of the answers. The numbers go from 1 to {len(keys)}; a key is asked for next.")


def _ask_for_key(key: KeyState) -> None:
    if key.only_in_shell and _offer_to_save(key):
        return
    if key.page:
        note(f"Get one at {key.page}")
    while secret := _read(f"{key.label} key (hidden; Enter to go back): ", hidden=True):
        note(f"Checking with {key.label}…")
        added = _setup.add_key(key.provider, secret)
        note(f"{added.message}\n")
        if added.needs_confirming and _confirm("Replace it anyway?", default=False):
            note(_setup.add_key(key.provider, secret, replace=True).message)
        if added.verdict != "invalid":
            return


def _offer_to_save(key: KeyState) -> bool:
    """Returns whether it was saved."""
    if not _confirm(f"Save the {key.label} key that this shell has?", default=True):
        return False
    added = _setup.save_shell_key(key.provider)
    note(added.message)
    return added.saved


def _ask_for_server() -> None:
    if address := _read("Its address, such as http://localhost:8000/v1 (Enter to go back): "):
        name = _ask("A name for it", "local")
        key = _read("Its key (hidden; Enter for none): ", hidden=True)
        note(f"Asking {name} for its models…")
        note(_setup.add_provider(f"{name}={address}", key))


def _ask_for_default() -> None:
    state = _setup.state()
    usable = [choice.name for choice in state.choices]
    if usable:
        note(f"With what you have: {', '.join(usable)}")
    suggestion = usable[0] if usable and state.default_problem else state.default
    _until_accepted(lambda: _setup.choose_default(_ask("Default model: an alias, or provider/model", suggestion)))


def _ask_for_routes() -> None:
    choices = [alias for alias in _setup.state().aliases if alias.movable]
    if not choices:
        note("Nothing to choose: your keys give no alias more than one route.")
        return
    note(table([[f"  {alias.alias}", alias.route.model] for alias in choices]))
    if _confirm("These can go through OpenRouter or straight to their maker. Change any?", default=False):
        for alias in choices:
            _ask_for_route(alias)


def _ask_for_route(alias: AliasState) -> None:
    question = f"{alias.alias}: {' or '.join(f'{option.provider} ({option.model})' for option in alias.options)}"
    _until_accepted(lambda: _setup.route_alias(alias.alias, _ask(question, alias.route.provider).lower()))


def _ask_about_aliases() -> None:
    while own := _setup.state().own_aliases:
        note("Your own aliases:\n" + table([[f"  {alias.alias}", alias.model, alias.problem or ""] for alias in own]))
        if not (name := _read("Remove which? A name, or Enter for none: ")):
            return
        _unless_refused(lambda: note(_setup.remove_alias(name)))


def _review() -> None:
    state = _setup.state()
    keys = [f"{key.label}{' (only in this shell)' * key.only_in_shell}" for key in state.keys if key.source]
    rows = [["  Keys", ", ".join(keys) or "none"], ["  Default", state.default]]
    usable = [alias for alias in state.aliases if alias.route.has_key]
    for label in dict.fromkeys(alias.route.label for alias in usable):
        rows.append([f"  To {label}", ", ".join(alias.alias for alias in usable if alias.route.label == label)])
    note(table([*rows, ["  Files", f"{state.config_file}, {state.keys_file}"]]))
    _unless_refused(_check_default)


def _check_default() -> None:
    note("Checking that the default model can be reached…")
    found = _setup.check_default()
    note(f"{found.title}. {found.detail}")
    if found.shell_key and _offer_to_save(found.shell_key):
        _check_default()


def _until_accepted(step: Callable[[], None]) -> None:
    while not _unless_refused(step):
        pass


def _unless_refused(step: Callable[[], None]) -> bool:
    """Shows a refusal and goes on. Returns whether the step was taken."""
    try:
        step()
    except _NoAnswer:
        raise
    except Refused as error:
        note(str(error))
        return False
    return True


def _confirm(question: str, *, default: bool) -> bool:
    while (answer := _ask(question, "yes" if default else "no").lower()) not in ("y", "yes", "n", "no"):
        note("Answer yes or no.")
    return answer.startswith("y")


def _ask(question: str, default: str) -> str:
    return _read(f"{question} [{default}]: ") or default


class _NoAnswer(Refused):
    pass


def _read(prompt: str, *, hidden: bool = False) -> str:
    try:
        if hidden and sys.stdin.isatty():
            return getpass.getpass(prompt).strip()
        print(prompt, end="", file=sys.stderr, flush=True)
        return input().strip()
    except EOFError:
        note("")
        raise _NoAnswer(
            "The input ended before setup did; what was answered is saved. Run `sidecar setup` in a terminal, or set"
            " a key's variable and run `sidecar setup --register`."
        ) from None
