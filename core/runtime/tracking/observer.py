"""Logging what others have done to the session's files and to the parent conversation."""

import asyncio
from pathlib import Path

from sidecar.core.domain import events as e
from sidecar.core.hosts.claude.transcripts.activity import activity_since
from sidecar.core.projections.changes import FileFingerprints
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.claims import Claims
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.workspace.files.references import unconfirmed
from sidecar.core.workspace.files.state import Move, fingerprint, state_of


class Observer:
    def __init__(self, journal: Journal, folder: WorkingFolder) -> None:
        self._journal, self._folder = journal, folder
        self._fingerprints = journal.watch(FileFingerprints())
        self._hashed: dict[str, tuple[object, str | None]] = {}  # Each file's stamp and fingerprint at the last look.
        self.unreadable: dict[str, str] = {}  # The files that the last look could not read, with the reasons.
        self._transcript_stamp: object = None
        self._turns = (0, 0)  # The fork's end, and the turns counted from there.

    async def look(self) -> None:
        """Call it only while none of the session's own tools is writing."""
        if self._fingerprints.expected or self._journal.parent:
            await self._journal.in_turn(self._log_what_is_new)

    def changed_meanwhile(self) -> list[str]:
        read = self._fingerprints.read
        return [path for path in read if path in self._hashed and self._hashed[path][1] != read[path]]

    async def check_references(self, text: str) -> None:
        problems = await asyncio.to_thread(unconfirmed, text, self._folder.guard, list(self._fingerprints.expected))
        if problems or any(isinstance(record.event, e.ReferencesChecked) for record in self._journal.records):
            await self._journal.log(e.ReferencesChecked(unconfirmed=tuple(problems)))

    def _log_what_is_new(self) -> None:
        if events := [*([] if self._journal.fork.is_throwaway else self._files()), *self._parent()]:
            self._journal.log_now(*events)

    def _files(self) -> list[e.Event]:
        claims, events = Claims(self._journal), list[e.Event]()
        for path, known in list(self._fingerprints.expected.items()):
            stamp = _stamp(self._folder.path / path)
            if path in self._hashed and self._hashed[path][0] == stamp:
                continue
            try:
                found = fingerprint(state_of(self._folder.path / path))
            except OSError as error:  # Whether it has changed is unknown, so nobody is blamed.
                self.unreadable[path] = error.strerror or str(error)
                self._hashed.pop(path, None)
                continue
            self.unreadable.pop(path, None)
            self._hashed[path] = (stamp, found)
            if found != known:
                claim = claims.on(path, found, self._fingerprints.known_at[path])
                # What a background process may have written is for the tracker to log.
                if not (claim.is_ours if claim else self._folder.has_background):
                    events.append(e.OutsideChangeSeen(path=path, fingerprint=found, who=claim.who if claim else None))
        return events

    def _parent(self) -> list[e.Event]:
        if (parent := self._journal.parent) is None:
            return []
        before, self._transcript_stamp = self._transcript_stamp, (stamp := _stamp(Path(parent.transcript)))
        if stamp in (before, ()) or stamp[0] == parent.end:
            return []
        counted, self._turns = self._turns, (parent.end, turns := activity_since(parent).turns)
        return [e.ParentObserved(turns=turns)] if turns and self._turns != counted else []


def stranded_placeholders(move: Move) -> list[e.Event]:
    """A notice for the fold, if the change left a placeholder where the model may think that it put a secret."""
    before, after = (state is not None and b"[REDACTED:" in state.data for state in (move.before, move.after))
    words = f"{move.path} now holds a [REDACTED:…] placeholder as plain text, in place of a secret."
    return [e.Noticed(text=words, in_fold=True)] if after and not before else []


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        status = file.lstat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
