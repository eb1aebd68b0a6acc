"""The operating system's sandbox: whether there is one, and the words that put a program in it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sidecar.core.workspace.environment import trusted_path

if TYPE_CHECKING:
    from sidecar.core.workspace.layout import Layout

_SEATBELT = "/usr/bin/sandbox-exec"
# The supervisor is the first process, so no command can kill it, and all die when it does.
_NAMESPACES = ("--unshare-pid", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL")
_ROOTS_FILE_RIGHTS = ("--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_CHOWN", "--cap-add", "CAP_FOWNER")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_MOST_LISTED = 500


def sandbox_notice(wanted: bool) -> str | None:
    """The line that says why commands run unconfined, if they do."""
    why = _obstacle() if wanted else "--no-sandbox was given"
    return why and f"Commands run with no sandbox, unconfined and with all your rights: {why}."


def can_mount() -> bool:
    return sys.platform == "linux" and not _obstacle()


def _obstacle() -> str | None:
    if sys.platform == "linux":
        bwrap = _bwrap()
        return _failure(bwrap, *_NAMESPACES, *_SYSTEM) if bwrap else "bubblewrap is not installed (the bwrap program)"
    elif sys.platform == "darwin":  # noqa: RET505 - mypy needs the chain
        return _failure(_SEATBELT, "-p", "(version 1) (allow default)")
    else:
        return "this system has none that Sidecar can use"


def _bwrap(project: Path | None = None) -> str | None:
    return shutil.which("bwrap", path=trusted_path(project))


@cache
def _failure(*words: str) -> str | None:
    try:
        done = subprocess.run([*words, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{Path(words[0]).name} does not work here ({error})"
    complaint = done.stderr.decode(errors="replace").strip()[:200]
    return f"{Path(words[0]).name} does not work here ({complaint})" if done.returncode else None


def confining(layout: "Layout", *, overlays: bool) -> list[str]:
    """With `overlays`, shared folders take writes, which last only as long as the sandbox."""
    if sys.platform == "darwin":
        return [_SEATBELT, "-p", "\n".join(_profile(layout))]
    else:  # noqa: RET505 - mypy needs the chain
        return [_bwrap(layout.project) or "/usr/bin/bwrap", *_NAMESPACES, *_SYSTEM, *_mounts(layout, overlays)]


def _mounts(layout: "Layout", overlays: bool) -> Iterator[str]:
    if sys.platform == "linux" and os.getuid() == 0:
        yield from _ROOTS_FILE_RIGHTS
    home, emptied = Path.home().resolve(), []
    listed = layout.access(home) == "read" and home.is_dir() and 0 < len(names := list(home.iterdir())) <= _MOST_LISTED
    for place, access in layout.outermost_first():
        source, target = str(layout.source(place)), str(place)
        if listed and place == home and place != place.parent:
            # A mask falls off a file that is replaced from outside, as Claude's config often is. So leave them out.
            yield from ("--tmpfs", target, *(word for entry in names for word in _entry(layout, entry)))
            emptied.append(target)
        elif access == "hidden" and place.is_dir():
            yield from ("--tmpfs", target)
            emptied.append(target)
        elif access == "hidden":
            yield from (
                ("--ro-bind", os.devnull, target) if place.exists() and not (listed and place.parent == home) else ()
            )
        elif access == "shared" and overlays and place.is_dir():
            yield from ("--overlay-src", target, "--tmp-overlay", target)
        elif place != place.parent or access == "write":
            yield from (
                "--bind" if access == "write" else "--ro-bind",
                target if access == "shared" else source,
                target,
            )
    if layout.copy and not layout.copy.top.is_relative_to(layout.copy.original):
        yield from ("--symlink", str(layout.copy.original), str(layout.copy.top))
    yield from (word for target in emptied for word in ("--remount-ro", target))
    yield from ("--chdir", str(layout.project))


def _entry(layout: "Layout", entry: Path) -> tuple[str, ...]:
    if entry.is_symlink():
        return "--symlink", str(entry.readlink()), str(entry)
    is_left_out = entry in layout.rules or entry.name.startswith(".claude.json")
    return () if is_left_out else ("--ro-bind-try", str(entry), str(entry))


def _profile(layout: "Layout") -> Iterator[str]:
    """The last rule that matches decides."""
    yield '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
    yield "(deny process-info* signal) (allow process-info* signal (target same-sandbox)) (deny appleevent-send lsopen)"
    for place, access in layout.outermost_first():
        name = json.dumps(str(place), ensure_ascii=False)
        yield f"({'deny' if access == 'hidden' else 'allow'} file-read-data (subpath {name}))"
        yield f"({'allow' if access == 'write' else 'deny'} file-write* (subpath {name}))"
        yield f"(deny file-write-unlink (literal {name}))"
        if access == "hidden":
            yield f"(deny network-outbound (remote unix-socket (subpath {name})))"
