"""Checking everything that Sidecar depends on. Each fault comes with its fix, and no secret is shown."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from sidecar.core.admin.use_codex import is_codex_chosen
from sidecar.core.config.engine_programs import BUILTIN
from sidecar.core.config.keys import Access, all_access
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import counted, duration
from sidecar.core.domain.wording import Command, Message, Option
from sidecar.core.hosts.claude.plugin import has_hooks, hooks_turned_off_in
from sidecar.core.hosts.claude.registration import registrations
from sidecar.core.hosts.claude.transcripts.locate import Caller, find_parent
from sidecar.core.hosts.codex.login import codex_login
from sidecar.core.models.engine_routes import route_on
from sidecar.core.models.key_check import check_key
from sidecar.core.queries.replay import verify_store
from sidecar.core.store.store import Store
from sidecar.core.system import paths, system
from sidecar.core.system.display import has_web_view
from sidecar.core.workspace.sandbox.confinement import sandbox_notice
from sidecar.core.workspace.sandbox.remedy import sandbox_remedy


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "problem"]  # Sidecar works despite a warning.
    detail: str


def diagnose(store: Store, config: Config, project: Path) -> Iterator[Check]:
    """Blocks while each key is checked with its provider."""
    examinations: dict[str, Callable[[], Iterator[Check]]] = {
        "Keys": lambda: _keys(config),
        "Settings": lambda: _settings(config),
        "Codex": lambda: _codex(config),
        "Default model": lambda: _default_model(config),
        "Registration": _registration,
        "Hooks": lambda: _hooks(project),
        "Command": _command,
        "Conversation": lambda: _conversation(project),
        "Store": lambda: _store(store),
        "Sandbox": _sandbox,
        "Window": _window,
    }
    for name, examine in examinations.items():
        try:
            yield from examine()
        except Refused as error:
            yield Check(name, "problem", error.message)
        except OSError as error:
            yield Check(name, "problem", str(error))


def _keys(config: Config) -> Iterator[Check]:
    configured = [access for access in all_access(config.settings, config.keys) if access.configured]
    if not configured and not is_codex_chosen(config.settings):
        yield Check("Keys", "problem", Message("No provider has a key. Run ", Command("setup"), "."))
    with ThreadPoolExecutor() as pool:
        yield from pool.map(partial(_key, config), configured)
    file = paths.keys_file()
    if system.has_file_modes and file.exists() and file.stat().st_mode & 0o077:
        yield Check("Key file", "warning", f"Other users can read {file}. Run `chmod 600` on it.")


def _key(config: Config, access: Access) -> Check:
    name = access.provider.label
    if access.key is None:
        return Check(name, "ok", "Its address is set, and it needs no key.")
    check = check_key(config, access.provider.name, access.key)
    detail = " ".join([f"{access.key_name} from {access.source}: {check.message}", *access.notices])
    if check.verdict == "invalid":
        return Check(name, "problem", Message(f"{detail} ", Command("setup", option="api_keys"), " saves another."))
    return Check(name, "ok" if check.verdict == "valid" and not access.notices else "warning", detail)


def _settings(config: Config) -> Iterator[Check]:
    with suppress(Refused):  # The check of the keys has reported that.
        yield from (Check("Settings", "warning", notice) for notice in config.settings.notices)


def _codex(config: Config) -> Iterator[Check]:
    login = codex_login()
    if is_codex_chosen(config.settings):
        yield Check("Codex", "ok" if login.ready else "problem", login.detail)
    elif login.ready:
        offer = Message(f"{login.detail} ", Command("setup", option="use_codex"), " sends OpenAI's models through it.")
        yield Check("Codex", "ok", offer)


def _default_model(config: Config) -> Iterator[Check]:
    yield Check("Default model", "ok", route_on(config, None, config.settings.engine or BUILTIN).name)


def _registration() -> Iterator[Check]:
    fix = Message("Run ", Command("setup", option="register"), ".")
    for place in registrations():
        match place.state:
            case "registered":
                yield Check(place.name, "ok", f"Registered in {place.file}")
            case "not installed":
                yield Check(place.name, "ok", "Not installed.")
            case "unregistered":
                yield Check(place.name, "warning", Message("Not registered. ", fix))
            case "outdated":
                yield Check(
                    place.name, "warning", Message(f"{place.file} is for another copy or version of Sidecar. ", fix)
                )
            case "failed":
                yield Check(place.name, "problem", Message(f"{place.error} ", fix))


def _hooks(project: Path) -> Iterator[Check]:
    if has_hooks() and (file := hooks_turned_off_in(project)):
        lost = "Claude must wait for each fold, and slash commands and automatic review do not work."
        yield Check("Hooks", "warning", f"{file} turns the plug-in off. {lost}")


def _command() -> Iterator[Check]:
    found = shutil.which("sidecar")
    if found is None:
        yield Check("Command", "warning", f"`sidecar` is not on the PATH. Add {Path(sys.executable).parent} to it.")
    elif "node_modules" in Path(found).resolve().parts or (Path(found).parent / "node_modules/claude-sidecar").exists():
        yield Check("Command", "problem", f"{found} is the Node tool. Run `npm uninstall -g claude-sidecar`.")
    else:
        yield Check("Command", "ok", found)


def _conversation(project: Path) -> Iterator[Check]:
    try:
        found = find_parent(Caller(project))
    except Refused as error:  # Several are live, which matters only to a start from outside Claude.
        yield Check("Conversation", "warning", error.message)
        return
    if found:
        age = duration(time.time() - found.modified)
        yield Check("Conversation", "ok", f"{found.session_id}, last written {age} ago ({found.found_by})")
    else:
        yield Check(
            "Conversation",
            "warning",
            f"None for {project} in {paths.claude_dir() / 'projects'}. Run this where you run Claude Code, or set"
            " CLAUDE_CONFIG_DIR if its files are elsewhere.",
        )


def _store(store: Store) -> Iterator[Check]:
    audit = verify_store(store, None)
    if audit.problems:
        yield Check(
            "Store",
            "problem",
            Message(f"{audit.problems[0]} ", Command("replay", option="verify"), " lists all the damage."),
        )
    else:
        yield Check("Store", "ok", f"{counted(audit.sessions, 'session')} in {paths.store_file()}")


def _sandbox() -> Iterator[Check]:
    if notice := sandbox_notice(True):
        yield Check("Sandbox", "warning", f"{notice} {sandbox_remedy()}")
    else:
        yield Check("Sandbox", "ok", "Commands are confined.")


def _window() -> Iterator[Check]:
    if not system.has_display():
        yield Check(
            "Window",
            "warning",
            Message("There is no display. Use ", Option("no_ui"), ", or open the address that a start prints."),
        )
    elif not has_web_view():
        yield Check("Window", "warning", "Sessions open in the browser. For a window, install with the [gui] extra.")
    else:
        yield Check("Window", "ok", "There is a display, and a library to draw on it.")
