"""What a window is told as a session and its descendants go on: everything at first, and then only what changes."""

import time
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.domain.delivery import Delivery
from sidecar.core.domain.session import Session
from sidecar.core.projections.drift import WARNING_MINUTES, Drift, drift_of
from sidecar.core.projections.pending_requests import PendingRequests, scope_of
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.projections.session import advance
from sidecar.core.projections.waiting import Waiting, WaitsFor
from sidecar.core.queries.chat import PAGE, EntryReader, ShownEntry
from sidecar.core.queries.delivery import read_delivery
from sidecar.core.queries.details import FileConflict, file_conflicts
from sidecar.core.queries.totals import with_live_spending
from sidecar.core.reports.chat import Chat, ChatMessage
from sidecar.core.reports.files import modified_files
from sidecar.core.reports.fold.for_people import ReadableFold, readable_fold
from sidecar.core.store.live_reply import live_file, read_live
from sidecar.core.store.store import Store

BUSY_POLL_SECONDS = 0.02
IDLE_POLL_SECONDS = 0.06
COMMIT_SECONDS = 0.5  # A commit shows in the file a little before it can be read.
LIFE_CHECK_SECONDS = 2.0


class OpenQuestion(NamedTuple):
    seq: int
    asked: e.ApprovalAsked
    covers_all: bool  # Allowing it for the session allows every call of its kind.


class StreamingReply(NamedTuple):
    model: str
    text: str
    reasoning: str


class Wait(NamedTuple):
    what: WaitsFor
    seconds: float  # Since the model was last heard from, or until the next try.


@dataclass(frozen=True)
class LiveState:
    session: Session
    busy: bool
    ending: bool  # It has been asked to end, and has not yet.
    folding: bool
    fold_failed: bool
    children: list[str]
    context_at: str | None  # When the parent conversation was last read, if there is one.
    stale_after_minutes: int
    drift: Drift
    conflicts: tuple[FileConflict, ...]
    files: list[str]  # Its subagents' too.
    questions: list[OpenQuestion]
    fold: ReadableFold | None
    delivery: Delivery | None = None  # Once a top-level session has ended.


@dataclass
class News:
    """What has changed in one session. None means no change, but for `live` and `wait` when `live_changed`."""

    state: LiveState | None
    entries: list[ShownEntry] | None = None
    queued: list[ChatMessage] | None = None
    live_changed: bool = False
    live: StreamingReply | None = None
    wait: Wait | None = None


class Feed:
    def __init__(self, store: Store, read_config: ReadConfig, session_id: str) -> None:
        self._store, self._read_config = store, read_config
        self._root = _Followed(store, read_config, session_id, shown=True)
        self._followed = [self._root]
        self._checked, self._written = 0.0, 0.0
        self._delivery: Delivery | None = None
        self._write_ahead_log = _WatchedFile(Path(f"{store.database.path}-wal"))

    @property
    def _busy(self) -> bool:
        return any(followed.busy for followed in self._followed)

    @property
    def session(self) -> Session:
        return self._root.session

    def wait(self, seconds: float) -> dict[str, News]:
        """The news by session id, as soon as there is any. Empty when the time runs out."""
        deadline = time.monotonic() + seconds
        while not (news := self._news()) and time.monotonic() < deadline:
            time.sleep(BUSY_POLL_SECONDS if self._busy else IDLE_POLL_SECONDS)
        return news

    def _news(self) -> dict[str, News]:
        now = time.monotonic()
        if self._write_ahead_log.has_changed():
            self._written = now
        if thorough := now - self._checked > LIFE_CHECK_SECONDS:
            self._checked = now
            self._store.session(self.session.id)  # Records a crash.
        elif now - self._written > COMMIT_SECONDS and not self._busy:
            return {}  # An idle window looks at a file's date, which costs far less than a query.
        news = {}
        for followed in self._followed:  # It grows as children turn up.
            if (thorough or followed.session.running or followed is self._root) and (own := followed.news()):
                news[followed.session.id] = own
                known = {other.session.id for other in self._followed}
                beside = followed is self._root and self.session.role == "council"
                self._followed += [
                    _Followed(self._store, self._read_config, id, beside)
                    for id in followed.chat.children
                    if id not in known
                ]
        moved = any(own.state for own in news.values())
        if (thorough or moved) and (self._look_at_delivery(moved) or moved):
            self._add_totals(news)
        return news

    def _look_at_delivery(self, moved: bool) -> bool:
        """Whether it has changed. Claude's comings and goings are in no log."""
        before = self._delivery
        if self.session.running or self.session.parent_id:
            self._delivery = None
        elif moved or not (before and before.state in ("delivered", "not-sent")):
            self._delivery = read_delivery(self._store, self.session)
        return self._delivery != before

    def _add_totals(self, news: dict[str, News]) -> None:
        """A session's state also changes with its descendants'."""
        family = [followed.state.session for followed in self._followed if followed.state]
        for followed in self._followed:
            if (own := followed.state) is None:
                continue
            whole = replace(own, session=with_live_spending(own.session, family))
            if followed is self._root:
                whole = replace(whole, files=self._files(), delivery=self._delivery)
            if whole != followed.told:
                followed.told = news.setdefault(own.session.id, News(None)).state = whole

    def _files(self) -> list[str]:
        states = (followed.state for followed in self._followed if followed.state)
        own = (state for state in states if state is self._root.state or state.session.role == "subagent")
        return list(dict.fromkeys(path for state in own for path in state.files))


class _WatchedFile:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._stamp: tuple[int, int] | None = None

    @property
    def written(self) -> float:
        return self._stamp[1] / 1e9 if self._stamp else 0

    def has_changed(self) -> bool:
        before = self._stamp
        try:
            facts = self._file.stat()
            self._stamp = facts.st_size, facts.st_mtime_ns
        except FileNotFoundError:
            self._stamp = None
        return self._stamp != before


class _Followed:
    def __init__(self, store: Store, read_config: ReadConfig, session_id: str, shown: bool) -> None:
        """Of a session whose conversation is not `shown`, only the state and the questions are told."""
        self.session, self.chat, self._pending, self._shown = Session(session_id), Chat(), PendingRequests(), shown
        self.state: LiveState | None = None  # From its own log alone.
        self.told: LiveState | None = None
        self._store, self._read_config, self._waiting = store, read_config, Waiting()
        self._records: list[e.Record] = []
        self._live_file = _WatchedFile(live_file(session_id))

    @property
    def busy(self) -> bool:
        return bool(self._records) and self.session.running and not (self.session.paused or self._pending.questions)

    def news(self) -> News | None:
        first = not self._records
        records = self._store.records(self.session.id, len(self._records))
        self._records += records
        if not self._records:  # A child that has been deleted.
            return None
        if first:
            self._reader = EntryReader(self._store, self._read_config, self.session.id, fork_of(records))
        for record in records:
            advance(self.session, record)
            self.chat.apply(record)
            self._pending.apply(record)
            self._waiting.apply(record)
        if records:
            self.state = self._state()
        news = News(self.state if records else None)
        if self._shown and self.session.role not in ("checker", "summariser"):
            if records:
                news.entries = self._reader.entries(self.chat, sorted(self.chat.changed)[-PAGE if first else 0 :])
                news.queued = list(self.chat.queued)
            if (self.busy and self._live_file.has_changed()) or records:
                news.live_changed, news.live = True, self._live()
                news.wait = self._wait()
        self.chat.changed.clear()
        return news if records or news.live_changed else None

    def _live(self) -> StreamingReply | None:
        live = read_live(self.session.id) if self.session.running else None
        if live is None or live.asked < self.chat.settled or not (live.text or live.reasoning):
            return None
        return StreamingReply(self.session.model, *map(self._reader.redact, (live.text, live.reasoning)))

    def _wait(self) -> Wait | None:
        what, at = self._waiting.what, self._waiting.time
        if what == "model":
            return Wait(what, time.time() - max(at, self._live_file.written))
        return Wait(what, at - time.time()) if what else None

    def _state(self) -> LiveState:
        session, pending = self.session, self._pending
        ending = bool(pending.fold or pending.abort or pending.window_closed)
        return LiveState(
            session=deepcopy(session),
            busy=self.busy,
            ending=session.running and ending,
            folding=session.running and pending.fold and not pending.abort,
            fold_failed=self._waiting.fold_failed,
            children=list(self.chat.children),
            context_at=self.chat.context_at if fork_of(self._records).context.parent else None,
            stale_after_minutes=WARNING_MINUTES,
            drift=drift_of(self._records),
            conflicts=file_conflicts(self._records),
            files=list(modified_files(self._records)),
            questions=[] if ending else [_question(seq, asked) for seq, asked in pending.questions.items()],
            fold=None if session.running or not self._shown else readable_fold(self._records),
        )


def _question(seq: int, asked: e.ApprovalAsked) -> OpenQuestion:
    _, only = scope_of(asked.permission, asked.subject)
    return OpenQuestion(seq, asked, covers_all=not only)
