"""The sandbox and the environment of a copy's commands."""

import asyncio
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.system.paths import make_private
from sidecar.core.workspace.copy.copy import Copy
from sidecar.core.workspace.copy.relocation import built_installs, installs_of_original, moved, relocated_variables
from sidecar.core.workspace.copy.repositories import borrowed_objects
from sidecar.core.workspace.sandbox.confinement import can_overlay, confining
from sidecar.core.workspace.sandbox.policy import Access, SandboxPolicy
from sidecar.core.workspace.sandbox.rules import git_places, guard_own_code, machine_policy, real, restrict
from sidecar.core.workspace.sandbox.survey import Survey
from sidecar.core.workspace.shell.process import Shell, ShellDied, shell_variables

# These would lead git to the original's repository, or a build to the original's output.
_SHARED_STATE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_SHARED_OUTPUT = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PYTHONPYCACHEPREFIX")
# So that these use what they have at once, and do not wait for a network that is not there.
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "UV_OFFLINE": "1", "npm_config_offline": "true"}
_CACHE_VARIABLES = ("XDG_CACHE_HOME", "GOCACHE", "UV_CACHE_DIR", "npm_config_cache")


async def start_shell(
    settings: Settings, copy: Copy, redact: Callable[[str], str], temporary: Path | None = None
) -> Shell:
    """`temporary` is the folder that a session's commands share with its file tools."""

    async def start(*, overlays: bool) -> Shell:
        policy = await asyncio.to_thread(copy_policy, settings, copy, overlays=overlays) if copy.is_confined else None
        variables = _variables(copy, shell_variables(settings, redact), policy)
        if temporary:
            variables["TMPDIR"] = str(temporary)
            if policy and copy.throwaway:
                policy.rules[temporary] = "write"
        return await Shell.start(confining(policy) if policy else [], copy.folder, variables)

    try:
        return await start(overlays=True)
    except ShellDied:  # Some file systems take no overlay.
        return await start(overlays=False)


def in_copy_terms(copy: Copy, command: str) -> str:
    """A model knows the project by its own path, and only a mount can put the copy there."""
    if copy.is_mounted or (pointed := moved(command, copy.original, copy.top)) == command:
        return command
    if shlex.quote(copy.top.as_posix()) != copy.top.as_posix():
        raise Refused("This session works on a copy of the project. Use paths relative to the working folder.")
    return pointed


def copy_policy(settings: Settings, copy: Copy, *, overlays: bool = True) -> SandboxPolicy:
    """All of the copy takes writes, its `.git` too. Nothing of the original does."""

    def overlay_or(other: Access, place: Path) -> Access:
        return "overlay" if overlays and can_overlay(place) else other

    if copy.throwaway:
        policy = machine_policy(
            settings, copy.folder, temporary="fresh" if copy.is_mounted else "read", caches="overlay"
        )
        policy.network = False
        for place, access in policy.rules.items():
            if access in ("fresh", "overlay"):
                policy.rules[place] = overlay_or("fresh" if access == "fresh" else "read", place)
    else:
        policy = machine_policy(settings, copy.folder)
    guard_own_code(policy, copy.original)
    restrict(policy, read_only=[*git_places(copy.original), *map(Path, copy.repositories.values())])
    elsewhere = Survey(None, Permissions(copy.project)).look()
    restrict(policy, read_only=elsewhere["unwritable"], hidden=elsewhere["unreadable"])
    policy.rules = {place: rule for place, rule in policy.rules.items() if not place.is_relative_to(copy.original)}
    shared = list(_placed_shared(copy))
    if copy.is_mounted:
        policy.folder, policy.sources[copy.original], policy.rules[copy.original] = copy.project, copy.top, "write"
        for place in shared:
            policy.sources[place], policy.rules[place] = place, overlay_or("read", place)
        if not copy.home.is_relative_to(copy.original):
            policy.links[copy.top] = copy.original
            for name, place in borrowed_objects(copy).items():
                if place.exists():
                    policy.sources[place], policy.rules[place] = Path(copy.repositories[name]), "read"
    else:
        # A path that still leads to the original then fails, and does not run the wrong code.
        policy.rules |= {copy.original: "hidden", copy.top: "write", _scratch(copy): "write"}
        policy.rules |= dict.fromkeys([*shared, *borrowed_objects(copy).values()], "read")
        guard_own_code(policy, copy.top)
    return policy


def _variables(copy: Copy, variables: Mapping[str, str], policy: SandboxPolicy | None) -> dict[str, str]:
    own = {name: value for name, value in variables.items() if name not in (*_SHARED_STATE, *_SHARED_OUTPUT)}
    with suppress(OSError):
        if b"target-dir" in Path(own.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml").read_bytes():
            own["CARGO_TARGET_DIR"] = str(copy.top / "target")
    if not copy.is_mounted:
        own = relocated_variables(copy, own)
    if not copy.throwaway:
        return own
    if not copy.is_mounted:
        own["TMPDIR"] = str(_scratch(copy))
    if not policy or "overlay" not in policy.rules.values():  # The real caches take no writes.
        scratch = own.get("TMPDIR") if real([Path(own.get("TMPDIR") or "/nowhere")]) else "/tmp"
        own |= {name: f"{scratch}/{name.lower()}" for name in _CACHE_VARIABLES}
    if policy:
        own = {name: value for name, value in own.items() if not name.lower().endswith("_proxy")} | _OFFLINE
    return own


def doubt_about(copy: Copy) -> str | None:
    """Why a command may run the original's code and not the copy's, or None when that cannot happen."""
    if not copy.is_confined and (installs := installs_of_original(copy)):
        return f"There is no sandbox, and {installs[0]} leads Python to the real project."
    if installs := built_installs(copy):
        return f"{installs[0].name} is installed, and not as editable, so Python may import it in place of the copy."
    return None


def _scratch(copy: Copy) -> Path:
    return make_private(copy.scratch)


def _placed_shared(copy: Copy) -> Iterator[Path]:
    """Give each an empty place to be mounted on, or else a link. Yields the original's."""
    for name in copy.shared:
        place, shared = copy.top / name, copy.original / name
        if place.parent.is_dir() and place.parent.resolve() == place.parent and shared.exists():
            if copy.is_mounted and place.is_symlink():
                place.unlink()
            if not os.path.lexists(place) and not copy.is_mounted:
                place.symlink_to(shared)
            elif not os.path.lexists(place):
                place.mkdir() if shared.is_dir() else place.touch()
            yield shared
