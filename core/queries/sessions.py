"""Listing sessions, from the stored projections alone."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sidecar.core.config.option_checks import project_folder, since_when
from sidecar.core.domain.checks import choice
from sidecar.core.domain.clock import stamp
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import STATUSES, Session
from sidecar.core.domain.wording import Command, Option
from sidecar.core.store.store import Store
from sidecar.core.system.paths import repository_root


class Listing(NamedTuple):
    sessions: list[Session]
    more: bool  # The limit left older ones out.


def list_sessions(
    store: Store,
    cwd: str | Path | None,
    *,
    status: str | None = None,
    search: str | None = None,
    parent_id: str | None = None,
    since: str | None = None,
    children: bool = True,
    limit: int,
) -> Listing:
    """Newest first. In a git repository the project is all of it; with no `cwd`, every project counts."""
    if limit < 0:
        raise Refused(Option("limit"), " must be a positive number, or 0 for all.")
    status = choice(Option("status"), status, (*STATUSES, "completed", "all"))
    start = since_when(since, Option("since"))
    folder = None if cwd is None else project_folder(cwd)
    root = folder and repository_root(folder)
    found = store.sessions(
        projects=[root or folder] if folder else [],
        under=root,
        status={"completed": "complete", "all": None}.get(status or "", status),
        search=search and search.encode(errors="replace").decode().strip(),
        parent_id=store.session(parent_id).id if parent_id is not None else None,
        top_level=not (children or search or parent_id),  # What is searched for may be only in a child.
        active_since=None if start is None else stamp(datetime.fromtimestamp(max(0, start), UTC)),
        limit=min(limit, 2**62) + 1 if limit else None,
    )
    return Listing(found[: limit or None], more=0 < limit < len(found))


def last_session(store: Store, cwd: str | Path) -> Session:
    """The project's newest top-level session, other than an automatic review."""
    for limit in (20, 0):
        for session in list_sessions(store, cwd, limit=limit).sessions:
            if not (session.parent_id or session.automatic):
                return session
    raise Refused("This project has no session yet. ", Command("list", option="all"), " shows other projects'.")
