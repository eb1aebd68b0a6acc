"""What the hooks in Claude Code can do for one conversation."""

lazy from sidecar.core.commands.delivery import DeliverySender, reason_to_withhold, request_delivery
lazy from sidecar.core.domain.session import Session
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.hosts.claude.transcripts.ownership import is_conversation
lazy from sidecar.core.hosts.claude.transcripts.receipts import transcript_of
lazy from sidecar.core.queries.delivery import sessions_of
lazy from sidecar.core.store.store import Store


class ConversationHandle:
    def __init__(self, store: Store, conversation_id: str, actor: Actor) -> None:
        self.id = conversation_id
        self.actor: Actor = actor
        self._store = store

    def has_begun(self) -> bool:
        """Whether there is anything in it to fork."""
        return bool((transcript := transcript_of(self.id)) and is_conversation(transcript))

    def sessions(self) -> list[Session]:
        """Those that it started or was forked to, newest first."""
        return sessions_of(self._store, self.id)

    def expect(self, session_id: str) -> None:
        """Have the session's fold brought here when it ends."""
        with self._store.writing(session_id, self.actor, str) as writer:
            request_delivery(writer, self.id)

    def next_delivery(self, opened: float) -> str | None:
        """Block until a fold is due, and return the message for Claude. None once nothing is owed."""
        return DeliverySender(self._store, self.actor, self.id, opened).next_message()

    def reason_to_withhold(self, prompt: str) -> str | None:
        """Why Claude should not get this prompt, if it is a delivery that is out of date."""
        return reason_to_withhold(self._store, self.id, prompt)
