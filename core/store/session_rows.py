"""Sessions as rows, and back. `list` and `read` need only this, so it loads nothing about events."""

import json
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from sidecar.core.domain.session import Session
from sidecar.core.domain.stored_messages import from_stored, to_stored
from sidecar.core.domain.wording import Command
from sidecar.core.store.database import StoreError

_FIELDS = frozenset(field.name for field in fields(Session))
_CORE = Path(__file__).parents[1]
_PROJECTING_CODE = ("domain/**/*.py", "projections/**/*.py", "reports/**/*.py", "store/search.py")


class StoredSession(NamedTuple):
    session: Session
    lacks_fields: bool  # A release that had fewer fields stored it. Those have their defaults.


@cache
def code_fingerprint() -> str:
    """Of the code that turns a log into a session and a fold. What other code has stored is worked out again."""
    files = sorted(file for pattern in _PROJECTING_CODE for file in _CORE.glob(pattern))
    return xxhash.xxh3_64_hexdigest(b"".join(file.read_bytes() for file in files))


def session_from(state: str) -> StoredSession:
    try:
        stored = json.loads(state)
        for name in filter(stored.get, ("reason", "activity")):
            stored[name] = from_stored(stored[name])
        known = _FIELDS & stored.keys()
        return StoredSession(Session(**{name: stored[name] for name in known}), known != _FIELDS)
    except (ValueError, TypeError, AttributeError) as error:
        raise StoreError(
            "The stored session list is damaged. Run ", Command("replay", option="rebuild"), "."
        ) from error


def fold_from(stored: str) -> str:
    """A fold that names an option or a command is kept as its parts, so that each reader can word it."""
    try:
        return from_stored(json.loads(stored)) if stored.startswith('["') else stored
    except ValueError as error:
        raise StoreError("The stored fold is damaged. Run ", Command("replay", option="rebuild"), ".") from error


def session_row(session: Session, checksum: str, fold: str | None) -> dict[str, Any]:
    return {
        "id": session.id,
        "project": session.project,
        "parent_id": session.parent_id,
        "status": session.status,
        "created_at": session.created_at,
        "updated_at": session.updated_at,
        "checksum": checksum,
        "made_by": code_fingerprint(),
        "state": json.dumps(
            vars(session) | {"reason": to_stored(session.reason), "activity": to_stored(session.activity)}
        ),
        "fold": json.dumps(parts, ensure_ascii=False) if isinstance(parts := to_stored(fold), list) else fold,
    }
