"""Replacing a file so that a reader, or a crash, sees the old content or the new and never a part."""

import os
import secrets
import stat
from pathlib import Path


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write through any symlink. Without `mode`, an existing file keeps its own and a new one follows the umask."""
    target = path.resolve()
    if mode is None and target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
    draft = target.with_name(f".sidecar-{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 if mode is None else 0o600)) as f:
            f.write(data)
            f.flush()
            os.fsync(f.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
