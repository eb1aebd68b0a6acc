"""Git's filters, put in the sandbox. A filter can run a file of the project, which a model or a stranger wrote."""

import re
import shlex
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.workspace.git import filter_settings
from sidecar.core.workspace.sandbox.confinement import can_mount, confining, obstacle
from sidecar.core.workspace.sandbox.policy import SandboxPolicy
from sidecar.core.workspace.sandbox.rules import git_places, machine_policy, real

_COMMANDS = (".clean", ".smudge", ".process")
# They lead into Sidecar's data folder, which the sandbox hides, or back to these settings.
_OUR_VARIABLES = "GIT_OBJECT_DIRECTORY GIT_INDEX_FILE GIT_WORK_TREE GIT_DIR GIT_CONFIG_COUNT"


def confined_filters(top: Path) -> dict[str, str]:
    """Settings to lay over the repository's own. There are none where there is no sandbox."""
    commands = {name: value for name, value in filter_settings(top).items() if value and name.endswith(_COMMANDS)}
    if not commands or obstacle():
        return {}
    sandbox = shlex.join(confining(_policy(top)))
    return {name: _confined(sandbox, name, command) for name, command in commands.items()}


def _confined(sandbox: str, name: str, command: str) -> str:
    if name.endswith(".process"):
        return f"{sandbox} {_shell(command)}"
    # Git puts the file's name, quoted, for `%f`. That is safe only outside our own quotes.
    script = re.sub("%[f%]", lambda found: '"$1"' if found[0] == "%f" else "%", command)
    return f"{sandbox} {_shell(script)}".replace("%", "%%") + " sh %f"


def _shell(script: str) -> str:
    return shlex.join(["/bin/sh", "-c", f"unset {_OUR_VARIABLES}; {script}"])


def _policy(top: Path) -> SandboxPolicy:
    """No network, and no write but to the cache of Git LFS."""
    policy = machine_policy(Settings(), top, temporary="fresh" if can_mount() else "write", caches="read")
    policy.network = False
    repository = real(git_places(top))
    policy.rules |= {place: "read" for place in (top, *repository) if policy.access(place) != "hidden" or place == top}
    caches = (place / "lfs" for place in repository)
    policy.rules |= {cache: "write" for cache in caches if cache.is_dir() and not cache.is_symlink()}
    return policy
