"""Erasing sessions from the store, with their files."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from sidecar.core.commands.apply import has_unapplied_work
from sidecar.core.commands.only_copies import only_copies
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import counted, one_line
from sidecar.core.domain.wording import Command, Option
from sidecar.core.runtime.tracking.leftovers import with_changes_recovered
from sidecar.core.store.deleting import delete_sessions, remove_traces
from sidecar.core.store.locks import holding
from sidecar.core.store.store import Store
from sidecar.core.system.files import remove_tree
from sidecar.core.system.paths import moved_aside_dir, session_dir


def delete(store: Store, config: Config, prefixes: Sequence[str], *, force: bool = False) -> list[str]:
    """Children go with their parent. Either all are deleted or none is. Returns their ids."""
    named = [store.session(prefix) for prefix in prefixes]
    to_delete = {session.id: session for top in named for session in (top, *store.descendants(top.id))}
    with safe_to_erase(store, config, to_delete.values(), force=force):
        erase(store, to_delete.values())
    remove_traces(store.database, list(to_delete))
    return list(to_delete)


@contextmanager
def safe_to_erase(store: Store, config: Config, sessions: Collection[Session], *, force: bool) -> Iterator[None]:
    """Refuses if one is running or, unless forced, if something would be lost. None can be resumed meanwhile."""
    ids = {session.id for session in sessions}
    for session in () if force else sessions:
        with_changes_recovered(store, config, session)
    with ExitStack() as locks:
        for session in sessions:
            if not locks.enter_context(holding(session.id, patience=0.5)):
                raise Refused(f"Session {session.id} is running. Stop it first: ", Command("abort", session.id), ".")
        for session in () if force else sessions:
            _require_no_work_waits(store, session)
            if session.role != "subagent" or session.parent_id not in ids:  # Its parent's changes include its own.
                _require_no_only_copy(store, session)
        yield


def erase(store: Store, sessions: Collection[Session]) -> None:
    delete_sessions(store.database, [session.id for session in sessions])
    for session in sessions:
        remove_tree(session_dir(session.id))


def _require_no_work_waits(store: Store, session: Session) -> None:
    if session.isolated and session.role != "subagent" and has_unapplied_work(store, session.id):
        raise Refused(
            f"Session {session.id} has work in its private copy that was never applied. Keep it with ",
            Command("apply", session.id),
            ", or delete it with ",
            Option("force"),
            ".",
        )
    if (aside := moved_aside_dir(session.id)).exists():
        raise Refused(
            f"Session {session.id} moved files aside to {aside}. Save any of yours, then use ",
            Option("force"),
            ".",
        )


def _require_no_only_copy(store: Store, session: Session) -> None:
    if paths := only_copies(store, session):
        others = f" and {counted(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
        raise Refused(
            f"Session {session.id} holds the only copy of {one_line(paths[0], 300)}{others},"
            " which it removed or replaced. ",
            Command("undo", session.id),
            " puts that back. To lose it for good, delete the session with ",
            Option("force"),
            ".",
        )
