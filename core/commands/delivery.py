"""Bringing folds back to Claude: asking for that, and then doing it from a hook."""

import json
import time
from pathlib import Path

from sidecar.core.domain import events as e
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Actor
from sidecar.core.hosts.claude.presence import caller_in_shell, caller_over_mcp, inbox
from sidecar.core.hosts.claude.transcripts import receipts
from sidecar.core.hosts.claude.transcripts.receipts import Address
from sidecar.core.projections.delivery import DeliveryProgress
from sidecar.core.queries.auto_review import news_of
from sidecar.core.queries.delivery import claude_has_it, progress_of
from sidecar.core.reports.delivery import delivery_message
from sidecar.core.store.database import StoreError
from sidecar.core.store.store import Store
from sidecar.core.store.writer import Writer

_POLL_SECONDS = 0.1
_MOST_AT_ONCE = 6
_LOST_SECONDS = 20  # A message that Claude Code has not queued by then died with its hook.
_MOST_TRIES = 2  # For each opening of the conversation.
_ID_PREFIX_CHARS = 4
_WRITE_LAG_SECONDS = 0.15  # Claude Code writes its transcript about 100 ms late.


def request_delivery(writer: Writer, conversation: str) -> None:
    offset = receipts.size_of(receipts.transcript_of(conversation))
    writer.append(e.DeliveryRequested(conversation=conversation, offset=offset))
    inbox().expect(conversation, writer.session.id)


def request_delivery_to_caller(store: Store, session_id: str, actor: Actor, tool_use_id: str | None) -> bool:
    """Whether it was Claude that started the session, in a conversation that a fold can reach."""
    conversation = caller_over_mcp(tool_use_id) if actor == "mcp" else caller_in_shell()
    if conversation:
        with store.writing(session_id, actor, str) as writer:
            request_delivery(writer, conversation)
    return bool(conversation)


def request_delivery_to_parent(writer: Writer) -> None:
    """For a person's Fold. A conversation that started the session is owed it already."""
    session = writer.session
    if session.parent_session and not session.parent_id and not DeliveryProgress.of(writer.records()).owed_to:
        request_delivery(writer, session.parent_session)


def reason_to_withhold(store: Store, conversation: str, prompt: str) -> str | None:
    """Claude Code can hold a message for long, and by then it may be out of date. None lets the prompt through."""
    if (address := receipts.address_of(prompt)) is None:
        return None
    if address.conversation != conversation:
        return "This fold is for another conversation, and comes when that one is resumed."
    sessions = [store.session(name.partition("#")[0]) for name in address.deliveries]
    for wait in (0, _WRITE_LAG_SECONDS):  # The call that has just ended may have returned the fold.
        time.sleep(wait)
        if all(claude_has_it(session, progress_of(store, session.id)) for session in sessions):
            return "Claude has this fold already."
    return None


class DeliverySender:
    """Works for one opening of one conversation."""

    def __init__(self, store: Store, actor: Actor, conversation: str, opened: float) -> None:
        self._store, self._conversation, self._opened = store, conversation, opened
        self._actor: Actor = actor

    def next_message(self) -> str | None:
        """Blocks until a fold is due. None once the conversation is owed nothing."""
        while inbox().expected(self._conversation):
            if message := self.due_message():
                return message
            time.sleep(_POLL_SECONDS)
        return None

    def due_message(self) -> str | None:
        """What is due now, which is logged as sent."""
        reports: dict[str, str] = {}
        names = []
        for session_id in inbox().expected(self._conversation):
            if len(reports) < _MOST_AT_ONCE and (taken := self._take(session_id)):
                name, reports[session_id] = taken
                names.append(name)
        return delivery_message(str(Address(self._conversation, tuple(names))), reports) if reports else None

    def _take(self, session_id: str) -> tuple[str, str] | None:
        """The delivery's name and the report, if it is due."""
        try:
            session = self._store.session(session_id)
        except StoreError:
            raise
        except Refused:  # It was deleted.
            inbox().settle(self._conversation, session_id)
            return None
        if session.running:
            return None
        progress = progress_of(self._store, session_id)
        if progress.owed_to != self._conversation:
            self._log(session, settles=True)
        elif claude_has_it(session, progress):
            self._log(session, e.DeliveryConfirmed(), settles=True)
        elif self._is_due(session, progress):
            is_unasked = session.automatic and not session.resumed_at
            report = (
                news_of(self._store, session_id, self._conversation) if is_unasked else self._store.fold(session_id)
            )
            if not report:
                self._log(session, e.DeliveryCancelled(), settles=True)
            elif self._log(session, e.DeliverySent(opened=self._opened)):
                return progress.name, report
        return None

    def _is_due(self, session: Session, progress: DeliveryProgress) -> bool:
        assert progress.request
        transcript, offset = receipts.transcript_of(self._conversation), progress.request.offset
        if tries := [at for sent, at in progress.sent if sent.opened == self._opened]:
            is_late = len(tries) < _MOST_TRIES and time.time() - epoch(tries[-1]) > _LOST_SECONDS
            return bool(is_late and transcript and not receipts.was_queued(transcript, offset, progress.name))
        # The call may end between the two looks at the transcript, so the fold is looked for again.
        return not self._may_be_fetching(transcript, offset, session.id) and not claude_has_it(session, progress)

    def _may_be_fetching(self, transcript: Path | None, offset: int, session_id: str) -> bool:
        """Claude is in a call that may return this fold: one that names the session, or the one that started it."""
        return any(
            call.offset < offset or session_id[:_ID_PREFIX_CHARS] in json.dumps(call.arguments)
            for call in receipts.latest_calls(transcript)
            if call.is_running and call.started >= self._opened and "sidecar" in f"{call.name}{call.arguments}"
        )

    def _log(self, session: Session, *events: e.Event, settles: bool = False) -> bool:
        """Only if nobody has logged anything since the session was read: a resume, or another hook."""
        with self._store.writing(session.id, self._actor, str) as writer:
            if writer.session.seq != session.seq:
                return False
            writer.append(*events)
            if settles:
                inbox().settle(self._conversation, session.id)
        return True
