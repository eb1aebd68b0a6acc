"""Git's filters, put in the sandbox. A filter can run a file of the project, which a model or a stranger wrote."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.workspace.git import filter_settings
from sidecar.core.workspace.sandbox.confinement import can_mount, confining, obstacle
from sidecar.core.workspace.sandbox.policy import Access, SandboxPolicy
from sidecar.core.workspace.sandbox.rules import git_places, machine_policy, real

_COMMANDS = (".clean", ".smudge", ".process")
# They lead into Sidecar's data folder, which the sandbox hides, or back to these settings.
_OUR_VARIABLES = "GIT_OBJECT_DIRECTORY GIT_INDEX_FILE GIT_WORK_TREE GIT_DIR GIT_CONFIG_COUNT"


def confined_filters(top: Path) -> dict[str, str]:
    """Settings to lay over the repository's own. There are none where there is no sandbox."""
    commands = {name: value for name, value in filter_settings(top).items() if value and name.endswith(_COMMANDS)}
    if not commands or obstacle():
        return {}
    policy = _policy(top)
    plain, for_lfs = shlex.join(confining(policy)), _lfs_sandbox(policy)
    return {
        name: _confined(for_lfs if name.startswith("filter.lfs.") else plain, name, command)
        for name, command in commands.items()
    }


def _lfs_sandbox(policy: SandboxPolicy) -> str:
    """Git LFS may write its cache, which is made only if it runs. For what the cache lacks it leaves the pointer."""
    cache = git_places(policy.folder)[-1].resolve() / "lfs"
    writable: dict[Path, Access] = {} if cache.is_symlink() else {cache: "write"}
    sandbox = shlex.join(confining(replace(policy, rules=policy.rules | writable)))
    return f"mkdir -p {shlex.quote(str(cache))}; GIT_LFS_SKIP_DOWNLOAD_ERRORS=1 {sandbox}"


def _confined(sandbox: str, name: str, command: str) -> str:
    if name.endswith(".process"):
        return f"{sandbox} {_shell(command)}"
    # Git puts the file's name, quoted, for `%f`. That is safe only outside our own quotes.
    script = re.sub("%[f%]", lambda found: '"$1"' if found[0] == "%f" else "%", command)
    return f"{sandbox} {_shell(script)}".replace("%", "%%") + " sh %f"


def _shell(script: str) -> str:
    return shlex.join(["/bin/sh", "-c", f"unset {_OUR_VARIABLES}; {script}"])


def _policy(top: Path) -> SandboxPolicy:
    """No network, and no write that lasts."""
    policy = machine_policy(Settings(), top, temporary="fresh" if can_mount() else "write", caches="read")
    policy.network = False
    repository = real(git_places(top))
    policy.rules |= {place: "read" for place in (top, *repository) if policy.access(place) != "hidden" or place == top}
    return policy
