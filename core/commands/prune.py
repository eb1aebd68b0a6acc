"""Deleting the sessions that ended long ago."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sidecar.core.commands.delete import erase, safe_to_erase
from sidecar.core.config.option_checks import since_when
from sidecar.core.config.user_config import Config
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.wording import Option
from sidecar.core.store.database import DiskFull
from sidecar.core.store.deleting import remove_traces
from sidecar.core.store.store import Store


@dataclass
class Pruned:
    deleted: list[Session] = field(default_factory=list)  # In a dry run, those that would be.
    kept: dict[str, str] = field(default_factory=dict)  # Old sessions that stay, by id, with the reason.


def prune(store: Store, config: Config, older_than: str, *, dry_run: bool = False) -> Pruned:
    """In all projects. A session goes with its children, once all have ended and nothing in them is newer."""
    cutoff = since_when(str(older_than), Option("older_than")) or 0
    pruned = Pruned()
    try:
        for family in _families(store.sessions()):
            if any(session.running or epoch(session.updated_at) >= cutoff for session in family):
                continue
            try:
                with safe_to_erase(store, config, family, force=False):
                    if not dry_run:
                        erase(store, family)
                pruned.deleted += family
            except DiskFull:
                raise
            except Refused as refusal:
                pruned.kept[family[0].id] = refusal.message
            except OSError as error:
                pruned.kept[family[0].id] = f"Its files could not be looked at: {error}"
    finally:
        if pruned.deleted and not dry_run:
            remove_traces(store.database, [session.id for session in pruned.deleted])
    return pruned


def _families(sessions: list[Session]) -> Iterator[list[Session]]:
    """Each top-level session, followed by its descendants."""
    ids = {session.id for session in sessions}
    children: dict[str | None, list[Session]] = defaultdict(list)
    for session in reversed(sessions):
        children[session.parent_id if session.parent_id in ids else None].append(session)
    return (_family(top, children) for top in children[None])


def _family(top: Session, children: Mapping[str | None, list[Session]]) -> list[Session]:
    return [top, *(member for child in children.get(top.id, ()) for member in _family(child, children))]
