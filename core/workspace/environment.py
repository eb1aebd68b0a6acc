"""The environment of the programs that a model runs."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.redaction.secret_names import is_secret_name

_CLAUDES = ("CLAUDE", "ANTHROPIC_")
# Git refuses to run when one of the numbered settings that GIT_CONFIG_COUNT promises is missing.
_GIT_SETTING = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")
_ESSENTIAL = ("PATH", "HOME")
_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin")


def clean_environment(settings: Settings, redact: Callable[[str], str]) -> dict[str, str]:
    """Ours, without providers' keys and addresses, Claude's variables and any secret, save those in `passEnv`."""
    passed = {name.upper() for name in (*settings.pass_env, *_ESSENTIAL)}
    providers = settings.provider_variables()

    def is_private(name: str, value: str) -> bool:
        if name.upper() in passed:
            return False
        named = name in providers or name.upper().startswith(_CLAUDES) or is_secret_name(name)
        return named or bool(_GIT_SETTING.fullmatch(name)) or redact(value) != value

    return {name: value for name, value in os.environ.items() if not is_private(name, value)}


def withheld_names(settings: Settings, environment: dict[str, str]) -> tuple[list[str], list[str]]:
    """Our variables that `environment` lacks: those that may be the project's, and those of models' providers."""
    providers = settings.provider_variables()
    names = [name for name in sorted(os.environ) if name not in environment and not _GIT_SETTING.fullmatch(name)]
    of_models = [name for name in names if name in providers or name.upper().startswith(_CLAUDES)]
    return [name for name in names if name not in of_models], of_models


def trusted_path(project: Path | None = None) -> str:
    """PATH for what Sidecar runs outside the sandbox: a command could plant a `git` in the project's `.venv/bin`."""
    folders = [Path(folder) for folder in os.get_exec_path()]
    outside = [str(f) for f in folders if f.is_absolute() and not (project and f.is_relative_to(project))]
    system = [str(folder) for folder in folders if str(folder) in _SYSTEM_FOLDERS]
    return os.pathsep.join([*system, *outside]) or os.devnull
