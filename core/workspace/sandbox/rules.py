"""The sandbox's rules for the machine, and for a session that works in the project itself."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.system import paths, system
from sidecar.core.workspace.files.protected import private_places
from sidecar.core.workspace.sandbox.policy import Access, SandboxPolicy

# Not the tools' whole folders, which also hold their programs and settings.
_CACHES = (
    ".cache .npm .cargo/registry .cargo/git go/pkg .m2/repository .ivy2/cache .nuget/packages .bun/install/cache"
    " .gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/.tmp .yarn/berry .local/share/pnpm/store"
    " Library/Caches Library/pnpm/store"
)


def project_policy(settings: Settings, project: Path) -> SandboxPolicy:
    """The project takes writes, and the rest of its repository does not. `restrict` guards what is inside it."""
    policy = machine_policy(settings, project)
    if (top := paths.repository_root(project)) and policy.can_write(top):
        policy.rules[top] = "read"
    policy.rules[project] = "write"
    guard_own_code(policy, top or project)
    for folder in {paths.config_file().parent.resolve(), paths.keys_file().parent.resolve()} - policy.rules.keys():
        if policy.can_write(folder):
            policy.rules[paths.make_private(folder)] = "read"
    restrict(policy, read_only=git_places(top or project))
    return policy


def machine_policy(
    settings: Settings, folder: Path, *, temporary: Access = "write", caches: Access = "write"
) -> SandboxPolicy:
    """`caches` goes for the folders in `sandboxWritable` too."""
    home, lasting = Path.home().resolve(), caches == "write"
    rules = dict.fromkeys(real(_temporary_folders()), temporary)
    rules |= dict.fromkeys(real(_cache_folders(home, create=lasting)), caches)
    rules[home] = "read"
    rules |= dict.fromkeys(real(chosen_folders(settings, create=lasting)), caches)
    rules |= dict.fromkeys(real([*private_places(), *_other_secrets(settings, home)]), "hidden")
    return SandboxPolicy(folder, rules)


def restrict(policy: SandboxPolicy, *, read_only: Iterable[Path] = (), hidden: Iterable[Path] = ()) -> None:
    """Places that do not exist are passed over."""
    for place in real(hidden):
        if policy.access(place) != "hidden":
            policy.rules[place] = "hidden"
    for place in real(read_only):
        if policy.can_write(place):
            policy.rules[place] = "read"


def guard_own_code(policy: SandboxPolicy, project: Path) -> None:
    """Sidecar's own code stays in view and unchanged, even where uvx keeps it in a cache."""
    for place in real([Path(sys.prefix), Path(sys.base_prefix), Path(__file__).resolve().parents[3]]):
        if not place.is_relative_to(project) and policy.access(place) != "read":
            policy.rules[place] = "read"


def git_places(folder: Path) -> list[Path]:
    """A repository's `.git`, and the folders to which that of a worktree or a submodule leads."""
    places = [own := folder / ".git"]
    with suppress(OSError, ValueError):
        if own.is_file():
            places.append(linked := folder / os.fsdecode(own.read_bytes()[:4096]).removeprefix("gitdir:").strip())
            if (common := linked / "commondir").is_file():
                places.append(linked / os.fsdecode(common.read_bytes()[:4096]).strip())
    return places


def real(places: Iterable[Path]) -> list[Path]:
    """Those that exist, with no link left in them."""
    return [place.resolve() for place in places if place.exists()]


def chosen_folders(settings: Settings, *, create: bool = False) -> Iterator[Path]:
    """Those in `sandboxWritable`."""
    for name in settings.sandbox_writable:
        folder = Path.home() / paths.typed_path(name)
        if create:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
        yield folder


def _temporary_folders() -> Iterator[Path]:
    yield from system.temporary_dirs()
    yield from map(Path, filter(None, [os.environ.get("TMPDIR")]))


def _cache_folders(home: Path, *, create: bool) -> Iterator[Path]:
    yield from map(Path, filter(None, [os.environ.get("XDG_CACHE_HOME")]))
    for name in _CACHES.split():
        if create:
            with suppress(OSError):
                (home / name).mkdir(exist_ok=True)  # A command could not. Only where its tool's folder is there.
        yield home / name


def _other_secrets(settings: Settings, home: Path) -> Iterator[Path]:
    yield from system.service_sockets()
    if (agent := os.environ.get("SSH_AUTH_SOCK")) and "SSH_AUTH_SOCK" not in settings.pass_env:
        yield Path(agent)
    with suppress(OSError):
        if any(word in (home / ".npmrc").read_bytes() for word in (b"_auth", b"_password")):
            yield home / ".npmrc"
