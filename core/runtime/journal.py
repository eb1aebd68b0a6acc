"""The worker's hold on one session's log: it appends, and follows what others append."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Parent
from sidecar.core.projections.base import Projection
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.pending_requests import PendingRequests
from sidecar.core.projections.run_settings import fork_of, parent_of
from sidecar.core.projections.session import advance
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.store.database import StoreError
from sidecar.core.store.store import Store
from sidecar.core.store.writer import Writer

POLL_SECONDS = 0.025
PAUSED_POLL_SECONDS = 0.07  # A session can wait for its user for hours.


class Journal:
    def __init__(self, store: Store, records: list[e.Record], redact: Redactor, thread: Executor) -> None:
        """`thread` is a single one, so that appends keep their order even when whoever asked has been cancelled."""
        self.store, self.id, self.redact, self._thread = store, records[0].session_id, redact, thread
        self.records: list[e.Record] = []
        self.session = Session(self.id)
        self._projections: list[Projection] = []
        self._changed = asyncio.Event()
        self.conversation = self.watch(Conversation())
        self.pending = self.watch(PendingRequests())
        self.fork = fork_of(records)
        self.run: e.RunStarted = self.fork  # The event that began the latest run.
        self._take(records)

    @property
    def parent(self) -> Parent | None:
        return parent_of(self.records)

    @property
    def seconds_left(self) -> float:
        minutes = self.run.timeout_minutes
        return minutes * 60 - self.session.elapsed_seconds(time.time()) if minutes else math.inf

    def blob(self, name: str) -> bytes:
        return self.store.blob(name)

    def watch[P: Projection](self, projection: P) -> P:
        """Feed a projection every record, past and to come."""
        for record in self.records:
            projection.apply(record)
        self._projections.append(projection)
        return projection

    async def log(self, *events: e.Event, blobs: Iterable[bytes] = (), flush: bool = True) -> list[e.Record]:
        return await self.write(lambda writer: writer.append(*events, blobs=blobs), flush=flush)

    async def notice(self, text: str, *, in_fold: bool = False) -> None:
        await self.log(e.Noticed(text=text, in_fold=in_fold))

    def log_now(self, *events: e.Event, blobs: Iterable[bytes] = ()) -> None:
        """For work that runs `in_turn`."""
        with self.store.writing(self.id, "worker", self.redact) as writer:
            writer.append(*events, blobs=blobs)

    async def write[T](self, change: Callable[[Writer], T], *, flush: bool = True) -> T:
        """Run one transaction. It need not `flush` if another will before anything comes of it."""

        def transact() -> T:
            with self.store.writing(self.id, "worker", self.redact, flush=flush) as writer:
                return change(writer)

        return await self.in_turn(transact)

    async def in_turn[T](self, work: Callable[[], T]) -> T:
        """Run off the event loop, in order with all appends. It is carried out even if the caller is cancelled."""
        try:
            return await asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))
        finally:
            self._read()

    async def catch_up(self) -> None:
        await self.in_turn(lambda: None)

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(PAUSED_POLL_SECONDS if self.session.paused else POLL_SECONDS)
            with suppress(StoreError):  # The next look finds what this one missed. A failed write ends the run.
                self._read()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._changed.wait()

    def _read(self) -> None:
        self._take(self.store.records(self.id, len(self.records)))

    def _take(self, records: list[e.Record]) -> None:
        for record in records:
            if record.seq > self.session.seq:
                self.records.append(record)
                if isinstance(record.event, e.RunStarted):
                    self.run = record.event
                advance(self.session, record)
                for projection in self._projections:
                    projection.apply(record)
        if records:
            self._changed.set()
            self._changed = asyncio.Event()
