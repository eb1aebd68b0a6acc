"""Who else says that they changed a file: Claude's transcript, or another sidecar's log."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from sidecar.core.domain import events as e
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.values import Change, Rename
from sidecar.core.hosts.claude.transcripts.activity import activity_since
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.runtime.journal import Journal
lazy from sidecar.core.hosts.claude.transcripts.activity import ClaudeEdit

CLAUDE = "Claude"
_SLACK_SECONDS = 0.05
_KINDS: list[type[e.Event]] = [e.FileChanged, e.FileMoved, e.ChangesUndone, e.ChangesApplied]


class Claim(NamedTuple):
    who: str
    is_ours: bool = False  # This session's own undo, or a parent or subagent of it.


class Logged:
    """What sidecars have logged as certainly theirs after a position in the log, by where it is on disk."""

    def __init__(self, journal: Journal, position: int) -> None:
        self.changes: defaultdict[Path, list[tuple[Change, str]]] = defaultdict(list)  # Each with its session.
        self.renames: set[tuple[Path, Path]] = set()
        store, forks = journal.store, {journal.id: journal.fork}
        for record in store.records_after(position, only=_KINDS):
            event, name = record.event, record.session_id
            if name not in forks:
                forks[name] = fork_of(store.records(name, only=[e.Forked]))
            if isinstance(event, e.ChangesMoved):
                self._add(name, Path(forks[name].project), event.changes, event.renames)
            elif isinstance(event, e.FileChanged) and not event.doubtful:
                self._add(name, Path(forks[name].workdir), (event.change,), ())
            elif isinstance(event, e.FileMoved) and not event.doubtful:
                self._add(name, Path(forks[name].workdir), (), (event.rename,))

    def _add(self, session_id: str, folder: Path, changes: tuple[Change, ...], renames: tuple[Rename, ...]) -> None:
        for change in changes:
            self.changes[folder / change.path].append((change, session_id))
        self.renames.update((folder / rename.source, folder / rename.target) for rename in renames)


class Claims:
    """The evidence as of now. It blocks, and reads each source once."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._root = journal, Path(journal.fork.workdir)
        self._logged: dict[int, Logged] = {}

    def on(self, path: str, fingerprint: str | None, since: e.Record) -> Claim | None:
        """Who, after that record, gave the file this fingerprint."""
        for change, session_id in reversed(self.logged(since.position).changes.get(self._root / path, [])):
            if change.after == fingerprint:
                return Claim(f"sidecar {session_id}", self._top(session_id) == self._top(self._journal.id))
        return Claim(CLAUDE) if self.claudes_part(path, epoch(since.at)) == "last" else None

    def logged(self, position: int) -> Logged:
        if position not in self._logged:
            self._logged[position] = Logged(self._journal, position)
        return self._logged[position]

    def claudes_part(self, path: str, since: float) -> Literal["last", "maybe", "none"]:
        """Whether Claude's edit is the last change to the file since that time, or may be among the changes."""
        target = self._root / path
        ends = [edit.finished for edit in self._claudes_edits.get(target, [])]
        if ended := [end for end in ends if end and end >= since - _SLACK_SECONDS]:
            with suppress(OSError):
                if target.lstat().st_mtime <= max(ended) + _SLACK_SECONDS:
                    return "last"
        return "maybe" if ended or None in ends else "none"  # One that has not ended may be waiting for permission.

    def _top(self, session_id: str) -> str:
        session = self._journal.store.session(session_id)
        return self._top(session.parent_id) if session.role == "subagent" and session.parent_id else session.id

    @cached_property
    def _claudes_edits(self) -> dict[Path, list[ClaudeEdit]]:
        by_file = defaultdict(list)
        if (parent := self._journal.fork.context.parent) and not self._journal.fork.isolation:
            for edit in activity_since(parent).edits:
                by_file[edit.path.resolve()].append(edit)
        return by_file
