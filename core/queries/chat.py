"""A conversation as a person reads it, a page at a time."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.models.media import takes
from sidecar.core.models.routes import describe_model
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.reports.chat import Chat, ChatMessage, ChatToolUse, EarlierFold, Entry
from sidecar.core.reports.fold.for_people import ReadableFold, readable_fold
from sidecar.core.store.store import Store
from sidecar.core.workspace.diffs import is_withheld, redactor_of_changes
from sidecar.core.workspace.files.patch import FilePatch, patch_of
from sidecar.core.workspace.files.state import Move

PAGE = 60
DIFF_FILES = 10


@dataclass(frozen=True)
class ShownEntry:
    place: int  # In the whole conversation.
    entry: Entry
    patches: list[FilePatch]  # Of the first files that a tool call changed.
    unseen: set[str] = field(default_factory=set)  # The blobs of a message's parts that the model was not shown.
    fold: ReadableFold | None = None


class EntryReader:
    """Loads what one session's entries refer to, redacted."""

    def __init__(self, store: Store, read_config: ReadConfig, session_id: str, fork: e.Forked) -> None:
        self._store, self._read_config, self._id, self._fork = store, read_config, session_id, fork

    @cached_property
    def redact(self) -> Redactor:
        return redactor_of_changes(self._store, self._read_config(), self._id, Path(self._fork.project))

    def entries(self, chat: Chat, places: Iterable[int]) -> list[ShownEntry]:
        return [self._shown(place, chat.entries[place]) for place in places]

    def _shown(self, place: int, entry: Entry) -> ShownEntry:
        if isinstance(entry, EarlierFold):
            return ShownEntry(place, entry, [], fold=readable_fold(self._store.records(self._id)[: entry.through]))
        unseen = self._unseen(entry) if isinstance(entry, ChatMessage) else set()
        return ShownEntry(place, entry, self._patches(entry), unseen)

    def _unseen(self, message: ChatMessage) -> set[str]:
        unseen = set(message.refused)
        if message.parts and self._fork.engine == "builtin" and not self._fork.members:
            with suppress(Refused):  # Its provider has since been removed.
                route = describe_model(self._read_config(), message.model)
                unseen |= {part.blob for part in message.parts if not takes(route, part.media_type)}
        return unseen

    def _patches(self, entry: Entry) -> list[FilePatch]:
        events = entry.changes if isinstance(entry, ChatToolUse) else []
        changes = [event.change for event in events if not is_withheld(event)][:DIFF_FILES]
        return [patch_of(Move.load(change, self._store.blob), self.redact) for change in changes]


def read_chat(
    store: Store, config: Config, session_id: str, *, before: int | None = None, at: int | None = None
) -> list[ShownEntry]:
    """The page of entries that ends before a place, as they stood after event `at`. By default, the newest."""
    records = store.records(session_id)[:at]
    chat = Chat.of(records)
    reader = EntryReader(store, lambda: config, session_id, fork_of(records))
    return reader.entries(chat, range(len(chat.entries))[:before][-PAGE:])


def read_image(store: Store, session_id: str, blob: str) -> tuple[bytes, str]:
    """Only an image that the session showed or was shown: other blobs hold files' true bytes, secrets and all."""
    for record in store.records(session_id, only=[e.Forked, e.MessageSent, e.ToolFinished]):
        event = record.event
        for part in event.attachments if isinstance(event, e.Forked) else getattr(event, "parts", ()):
            if part.blob == blob and part.media_type.startswith("image/"):
                return store.blob(blob), part.media_type
    raise Refused("The session has no such image.")
