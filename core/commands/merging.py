"""Writing logged changes into the project, for undo, redo and apply."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Actor, Change
from sidecar.core.domain.wording import Command
from sidecar.core.runtime.tracking.leftovers import with_changes_recovered
from sidecar.core.store.store import Store
from sidecar.core.workspace.files.databases import IN_USE, databases_in_use
from sidecar.core.workspace.files.merge import Clash, replayed
from sidecar.core.workspace.files.state import Move, State, files_lock, is_same, put_state, state_of


@dataclass(frozen=True)
class Outcome:
    text: str
    clashed: bool


@contextmanager
def ended_session(store: Store, config: Config, prefix: str) -> Iterator[Session]:
    session = with_changes_recovered(store, config, store.session(prefix))
    if session.role == "council" and not session.is_review:
        raise Refused("A council changes nothing itself. Name one of its members; its fold lists them.")
    for member in (session, *store.descendants(session.id)):
        if member.running:
            raise Refused(
                f"Session {member.id} is still running. Wait for it, or ", Command("abort", member.id), " first."
            )
    with files_lock():
        yield session


def merge(store: Store, session: Session, actor: Actor, wanted: Sequence[Move]) -> Outcome:
    """All of them, or on any clash none."""
    by_path = {move.path: move for move in wanted}
    moves, clashing = planned(session, list(by_path), lambda path, now: replayed(by_path[path], now))
    moves, clashes = [] if clashing else moves, clash_lines(clashing)
    if wanted:
        carry_out(store, session, actor, moves, e.ChangesApplied(changes=changes_of(moves), clashes=clashes))
    lines = [f"Merged {one_line(move.path, 300)}" for move in moves] or ["Nothing was changed."]
    return Outcome("\n".join([*(f"Clash: {one_line(clash, 400)}" for clash in clashes), *lines]), bool(clashes))


def planned(
    session: Session, paths: Sequence[str], new_state: Callable[[str, State | None], State | None]
) -> tuple[list[Move], dict[str, str]]:
    """The moves that can be made, and the paths that clash, each with the reason."""
    moves, clashing = [], {}
    for path in paths:
        try:
            current = state_of(Path(session.project, path))
            if not is_same(current, wanted := new_state(path, current)):
                moves.append(Move(path, current, wanted))
        except Clash as clash:
            clashing[path] = str(clash)
        except OSError as error:
            clashing[path] = f"it cannot be read or merged ({error.strerror})"
    deleted = {Path(session.project, move.path) for move in moves if move.after is None}
    in_the_way = (move.path for move in moves if _is_blocked(Path(session.project, move.path), deleted))
    blocked = dict.fromkeys(in_the_way, "a folder, a file or a link is in its way")
    blocked |= dict.fromkeys(databases_in_use(Path(session.project), [move.path for move in moves]), IN_USE)
    return sorted((m for m in moves if m.path not in blocked), key=lambda m: m.after is not None), clashing | blocked


def clash_lines(clashing: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{path}: {why}" for path, why in clashing.items())


def _is_blocked(file: Path, deleted: set[Path]) -> bool:
    if file.is_dir() and not file.is_symlink():
        return any(inner not in deleted for inner in file.rglob("*") if not inner.is_dir())
    return any(
        os.path.lexists(up) and up not in deleted and (up.is_symlink() or not up.is_dir()) for up in file.parents
    )


def changes_of(moves: Sequence[Move]) -> tuple[Change, ...]:
    return tuple(move.change for move in moves)


def carry_out(
    store: Store,
    session: Session,
    actor: Actor,
    moves: Sequence[Move],
    event: e.ChangesMoved,
    also_logged: Sequence[Move] = (),
) -> None:
    """Logged first, with all that is replaced. If a write fails, those before it are put back, and that is logged."""
    project = Path(session.project)
    with store.writing(session.id, actor, str) as writer:
        writer.append(event, blobs=[data for move in (*moves, *also_logged) for data in move.blobs])
    for done, move in enumerate(moves):
        try:
            put_state(project / move.path, move.after)
        except OSError as error:
            for earlier in moves[:done]:
                put_state(project / earlier.path, earlier.before)
            opposite = e.ChangesUndone if isinstance(event, e.ChangesApplied) else e.ChangesApplied
            with store.writing(session.id, actor, str) as writer:
                writer.append(opposite(changes=changes_of([move.reversed() for move in moves])))
            raise Refused(f"{move.path} cannot be written ({error.strerror}), so nothing was changed.") from error
        if move.after is None and not Path(move.path).is_absolute():
            with suppress(OSError):  # Folders that are left empty go too.
                for folder in Path(move.path).parents[:-1]:
                    (project / folder).rmdir()
