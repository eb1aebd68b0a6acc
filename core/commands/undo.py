"""Taking a session's changes back, and putting back what that took."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from sidecar.core.commands.merging import Outcome, ended_session, merge
from sidecar.core.commands.moving import move_all
from sidecar.core.commands.undo_files import UndoRun, with_folders
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused, UndoInDoubt
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import counted, one_line
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Command, Message, Option
from sidecar.core.projections.undo_steps import Moved, UndoSteps
from sidecar.core.store.store import Store
from sidecar.core.system.paths import typed_path
from sidecar.core.workspace.diffs import file_records
from sidecar.core.workspace.files.state import Move

MOST_LISTED = 100


def undo(
    store: Store, config: Config, prefix: str, actor: Actor, *, doubtful: bool | None = None, keep: Sequence[str] = ()
) -> Outcome:
    """`doubtful` says whether to take what changed while a long command ran. Without it, that raises UndoInDoubt."""
    with ended_session(store, config, prefix) as session:
        steps = UndoSteps(file_records(store, session.id), isolated=session.isolated)
        run = UndoRun(store, session, actor, steps, bool(doubtful), _kept_paths(session, steps, keep))
        if doubtful is None and (paths := run.in_doubt()):
            raise UndoInDoubt(paths, _doubts_listed(paths))
        run.take_all()
    is_applied = session.isolated and not session.is_review
    again = Command("apply", session.id) if is_applied else Command("undo", session.id, "redo")
    lines = [
        *_first(run.taken),
        *_first(f"Clash, left as it is: {one_line(clash, 400)}" for clash in dict.fromkeys(run.clashes)),
        *_first(f"Left {one_line(path, 300)} {why}" for path, why in run.left.items()),
        *([Message(again, " puts it back.")] if run.taken else []),
    ]
    nothing = f"Session {session.id} has no changes in the project to take back."
    return Outcome(Message.of_lines(lines) or nothing, bool(run.clashes))


def redo(store: Store, config: Config, prefix: str, actor: Actor) -> Outcome:
    """Put back what the last undo replaced. It stops at a clash, and can go on from there later."""
    with ended_session(store, config, prefix) as session:
        if session.isolated and not session.is_review:
            raise Refused(
                f"Session {session.id} worked on a copy. ", Command("apply", session.id), " puts its changes back."
            )
        outcomes: list[Outcome] = []
        for event in UndoSteps(file_records(store, session.id), isolated=session.isolated).to_redo:
            outcomes.append(_redone(store, session, actor, event))
            if outcomes[-1].clashed:
                break
    text = "\n".join(outcome.text for outcome in outcomes) or f"Session {session.id} has no undo to put back."
    return Outcome(text, any(outcome.clashed for outcome in outcomes))


def _redone(store: Store, session: Session, actor: Actor, event: e.ChangesUndone) -> Outcome:
    if not event.renames:
        return merge(store, session, actor, [Move.load(change, store.blob).reversed() for change in event.changes])
    project, wanted = Path(session.project), [rename.reversed() for rename in reversed(event.renames)]
    moved, problems = move_all(project, wanted)
    if problems:
        move_all(project, [rename.reversed() for rename in reversed(moved)])
        return Outcome("\n".join(f"Clash: {one_line(f'{r.source}: {why}', 400)}" for r, why in problems.items()), True)
    with store.writing(session.id, actor, str) as writer:
        writer.append(e.ChangesApplied(changes=(), renames=tuple(moved)))
    return Outcome("\n".join(f"Moved {one_line(r.source, 300)} to {one_line(r.target, 300)}" for r in moved), False)


def _kept_paths(session: Session, steps: UndoSteps, typed: Sequence[str]) -> set[str]:
    """Each may be a file or a folder, counted from the project's top or from the current folder."""
    project, known = Path(session.project), set(steps.not_kept)
    for step in steps.standing() if typed else ():
        known.update((step.rename.source, step.rename.target) if isinstance(step, Moved) else [step.path])
    known |= {place for path in known for place in with_folders(path)}
    kept = set()
    for text in typed:
        places = [Path(os.path.normpath(start / typed_path(text))) for start in (project, Path.cwd())]
        places += [place.parent.resolve() / place.name for place in places]
        names = {(place.relative_to(project) if project in place.parents else place).as_posix() for place in places}
        if known and not names & known:
            raise Refused(
                Option("keep", one_line(text, 300)),
                f" names no file that session {session.id} changed, so nothing was taken back.",
            )
        kept |= names & known
    return kept


def _doubts_listed(paths: Sequence[str]) -> str:
    heading = f"{counted(len(paths), 'file')} changed while a command ran, and that may be someone else's work:"
    return "\n".join([heading, *_first(f"  {one_line(path, 300)}" for path in paths)])


def _first(lines: Iterable[str]) -> list[str]:
    whole = list(lines)
    return [*whole[:MOST_LISTED], *([f"and {len(whole) - MOST_LISTED:,} more"] if len(whole) > MOST_LISTED else [])]
