"""Who else says that they changed a file: Claude's transcript, or another sidecar's log."""

import re
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sidecar.core import events as e
from sidecar.core.agent.command_line import commands_in
from sidecar.core.agent.run import Run
from sidecar.core.clock import epoch
from sidecar.core.projections.terms import fork_of
from sidecar.core.session import Session

if TYPE_CHECKING:
    from sidecar.core.context.activity import Activity

CLAUDE = "Claude"
_SLACK_SECONDS = 0.05
_READER = re.compile(r"(?:cd|cat|head|tail|grep|rg|ls|wc|diff|echo|pytest|git (?:log|diff|show|blame|status))\b")


class Claim(NamedTuple):
    who: str
    is_ours: bool = False  # This session's own undo, or a parent or subagent of it.
    is_exact: bool = False  # It names the very content that the file now has.


def names_file(command: str, file: Path, folder: Path) -> bool:
    """By its whole path, or by that from the working folder or from one that the command changes to."""
    starts = [folder, *(folder / name.strip("'\"") for name in re.findall(r"\bcd\s+([^\s;&|)]+)", command))]
    names = [file, *(file.relative_to(start) for start in starts if file.is_relative_to(start))]
    return any(
        re.search(rf"(?<![\w./-])(?:\./)?{re.escape(name.as_posix())}(?![\w/-]|\.\w)", command) for name in names
    )


def _only_reads(line: str) -> bool:
    return not re.search(r">(?!&|\s*/dev/null)", line) and all(map(_READER.match, commands_in(line)))


class Claims:
    """The evidence as of now. It blocks, and reads each source once."""

    def __init__(self, run: Run) -> None:
        self._run, self._store = run, run.journal.store
        self._logged: dict[str, dict[tuple[Path, str | None], Session]] = {}

    def on(self, path: str, fingerprint: str | None, since: str) -> Claim | None:
        """Who, since that time in the log's format, gave the file this fingerprint."""
        target = self._run.root / path
        if since not in self._logged:
            self._logged[since] = dict(self._changes_since(since))
        if session := self._logged[since].get((target, fingerprint)):
            return Claim(f"sidecar {session.id}", self._top(session) == self._top(self._run.journal.session), True)
        return Claim(CLAUDE) if self._claude_touched(target, epoch(since) - _SLACK_SECONDS) else None

    def _changes_since(self, since: str) -> Iterator[tuple[tuple[Path, str | None], Session]]:
        for session in self._store.active_since(since):
            records = self._store.records(session.id, only=[e.Forked, e.FileChanged, e.ChangesUndone, e.ChangesApplied])
            for event in (record.event for record in records if record.at >= since):
                if isinstance(event, e.ChangesMoved):
                    yield from (((Path(session.project, c.path), c.after), session) for c in event.changes)
                elif isinstance(event, e.FileChanged) and not event.doubtful:
                    yield (Path(fork_of(records).workdir, event.change.path), event.change.after), session

    def _top(self, session: Session) -> str:
        while session.role == "subagent" and session.parent_id:
            session = self._store.session(session.parent_id)
        return session.id

    @cached_property
    def _activity(self) -> "Activity":
        from sidecar.core.context.activity import Activity, activity_since

        parent = self._run.fork.context.parent
        return activity_since(parent) if parent and not self._run.fork.isolation else Activity()

    def _claude_touched(self, target: Path, since: float) -> bool:
        edits = (edit for edit in self._activity.edits if (edit.finished or time.time()) >= since)
        commands = (command.text for command in self._activity.commands if (command.finished or time.time()) >= since)
        return any(edit.path.resolve() == target for edit in edits) or any(
            names_file(command, target, self._run.root)
            and not (_only_reads(command) or re.search(r"\bsidecar\s", command))
            for command in commands
        )
