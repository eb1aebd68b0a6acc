"""Which program an engine's name stands for, and whose tools it uses."""

import os
from pathlib import Path
from typing import NamedTuple

from sidecar.core.config.settings import EngineSettings, Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths, system

BUILTIN, CODEX, GEMINI, OPENCODE = "builtin", "codex", "gemini", "opencode"


class KnownProgram(NamedTuple):
    arguments: tuple[str, ...]
    package: str  # On npm.


KNOWN = {
    # With its plug-ins on, it starts to download their catalogue whenever it is run.
    CODEX: KnownProgram(("app-server", "--disable", "plugins"), "@openai/codex"),
    GEMINI: KnownProgram(("--acp",), "@google/gemini-cli"),
    OPENCODE: KnownProgram(("acp",), "opencode-ai"),
}


def is_known(settings: Settings, engine: str) -> bool:
    """Whether Sidecar sets the program up itself, because the user gave it no `command`."""
    name = engine.lower()
    return name in KNOWN and (not _settings_for(settings, name).command or bool(os.environ.get(_variable(name))))


def has_own_tools(settings: Settings, engine: str) -> bool:
    return engine != BUILTIN and (not is_known(settings, engine) or _settings_for(settings, engine).own_tools)


def engine_command(settings: Settings, engine: str) -> list[str]:
    if is_known(settings, engine):
        return known_command(engine.lower())
    if command := _settings_for(settings, engine).command:
        fix = f"Install it, or correct engines.{engine}.command in {paths.config_file()}."
        return [_found(engine, command[0], fix), *command[1:]]
    configured = (name.lower() for name, entry in settings.engines.items() if entry.command)
    raise Refused(
        f"Unknown engine {engine[:100]!r}. The engines are {', '.join(dict.fromkeys([BUILTIN, *KNOWN, *configured]))}. "
        f'Add another ACP agent, with its "command", under "engines" in {paths.config_file()}.'
    )


def known_command(name: str) -> list[str]:
    fix = f"Install it with `npm install -g {KNOWN[name].package}`, or set {_variable(name)} to the program's path."
    return [_found(name, os.environ.get(_variable(name)) or name, fix), *KNOWN[name].arguments]


def _settings_for(settings: Settings, engine: str) -> EngineSettings:
    named = (entry for name, entry in settings.engines.items() if name.lower() == engine.lower())
    return next(named, EngineSettings())


def _variable(name: str) -> str:
    return f"{name.upper()}_COMMAND"


def _found(engine: str, program: str, fix: str) -> str:
    found = system.find_command(str(Path(program).expanduser()) if program.startswith("~") else program)
    if found is None:
        raise Refused(f"The {engine} engine needs the program {program}, which was not found. {fix}")
    return str(Path(found).absolute())
