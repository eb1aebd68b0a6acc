"""Bringing an isolated session's changes into the project."""

from collections.abc import Sequence
from pathlib import Path

from sidecar.core.commands.merging import Outcome, carry_out, changes_of, clash_lines, ended_session, planned
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Command, Option
from sidecar.core.hosts.claude.permissions import Permissions
from sidecar.core.projections.changes import unapplied_changes
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.runtime.copy_changes import log_unseen_changes
from sidecar.core.runtime.private_copy import release_copy
from sidecar.core.store.store import Store
from sidecar.core.workspace.diffs import file_records
from sidecar.core.workspace.files.databases import IN_USE, databases_in_use
from sidecar.core.workspace.files.merge import replayed
from sidecar.core.workspace.files.protected import is_git_internal, is_protected
from sidecar.core.workspace.files.state import Move, files_lock
from sidecar.core.workspace.git import ignored_among


def apply(store: Store, config: Config, prefix: str, actor: Actor) -> Outcome:
    with ended_session(store, config, prefix) as session:
        fork = fork_of(store.records(session.id, only=[e.Forked]))
        _require_own_copy(session, fork)
        unkept = log_unseen_changes(store, session.id, actor)
        wanted = [Move.load(change, store.blob) for change in unapplied_changes(file_records(store, session.id))]
        merged = _merge(store, session, actor, wanted)
    release_copy(store, fork)
    left = [f"Too large or outside the project, so copy it yourself: {one_line(str(file), 1000)}" for file in unkept]
    return Outcome("\n".join([merged.text, *left]), merged.clashed or bool(left))


def has_unapplied_work(store: Store, session_id: str) -> bool:
    with files_lock():
        unkept = log_unseen_changes(store, session_id, "worker")
    return bool(unkept or unapplied_changes(file_records(store, session_id)))


def _require_own_copy(session: Session, fork: e.Forked) -> None:
    if fork.is_review:
        raise Refused("A review's fixes are applied by number, as in ", Option("finding", "1"), ".")
    if fork.is_throwaway:
        raise Refused(f"Session {session.id} worked in a copy that was thrown away, so it has nothing to apply.")
    if session.role == "subagent" and session.isolated:
        raise Refused(f"Session {session.id} worked in its parent's copy: ", Command("apply", session.parent_id), ".")
    if not session.isolated:
        raise Refused(f"Session {session.id} has no private copy: what it changed is in the project already.")


def _merge(store: Store, session: Session, actor: Actor, wanted: Sequence[Move]) -> Outcome:
    """Source goes in whole or not at all. A log or a database that cannot go in is left, and holds nothing up."""
    project, by_path = Path(session.project), {move.path: move for move in wanted}
    barred = _barred(project, list(by_path))
    paths = [path for path in by_path if path not in barred]
    busy, ignored = databases_in_use(project, paths, by_journal_too=True), ignored_among(project, paths)
    free = [path for path in paths if path not in busy]
    moves, clashing = planned(session, free, lambda path, now: replayed(by_path[path], now))
    left = dict.fromkeys(busy, IN_USE) | {path: why for path, why in clashing.items() if path in ignored}
    clashes = clash_lines({path: why for path, why in clashing.items() if path not in left})
    moves = [] if clashes else moves
    if wanted:
        event = e.ChangesApplied(changes=changes_of(moves), clashes=clashes, left=tuple(left))
        carry_out(store, session, actor, moves, event)
    lines = [
        *(f"Clash: {one_line(clash, 400)}" for clash in clashes),
        *([f"Merged {one_line(move.path, 300)}" for move in moves] or ["Nothing was changed."]),
        *(f"Left {one_line(path, 300)} as it is: {why}." for path, why in left.items()),
        *(f"Not carried, since {why}: {one_line(path, 300)}" for path, why in barred.items()),
    ]
    return Outcome("\n".join(lines), bool(clashes or left))


def _barred(project: Path, paths: Sequence[str]) -> dict[str, str]:
    """Those that never leave a copy, each with the reason. The session's diff still shows them."""
    rules, barred = Permissions(project), {}
    for path in paths:
        if is_protected(path) or is_git_internal(path):
            barred[path] = "it can make agents run commands"
        elif rules.denies(project / path, writing=True):
            barred[path] = "Claude's permissions.deny rules forbid editing it"
    return barred
