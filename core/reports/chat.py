"""A session as a person follows it: one entry for each message, reply, tool call and turn of events."""

from dataclasses import dataclass, field, replace
from typing import Literal

from sidecar.core.domain import events as e
from sidecar.core.domain.text import counted
from sidecar.core.domain.values import Part, ToolCall
from sidecar.core.projections.base import Projection
from sidecar.core.reports.timeline import headline


@dataclass
class ChatMessage:
    text: str
    parts: tuple[Part, ...]
    model: str = ""  # The first that was given it.
    refused: frozenset[str] = frozenset()  # The blobs of those parts that the provider would not take.


@dataclass
class ChatToolUse:
    call: ToolCall
    subject: str = ""
    state: str = "waiting"  # Then running or asking, and at last its outcome.
    answer: e.ApprovalAnswered | None = None
    result: e.ToolFinished | None = None
    changes: list[e.FileChanged] = field(default_factory=list)


@dataclass
class ChatNote:
    text: str
    tone: Literal["plain", "warning", "error"] = "plain"


@dataclass
class EarlierFold:
    through: int  # The last event before the next run.


type Entry = ChatMessage | ChatToolUse | ChatNote | EarlierFold | e.ModelReplied | e.ChildStarted


class Chat(Projection):
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.changed: set[int] = set()  # The places of entries that are new or altered. A viewer clears it.
        self.queued: list[ChatMessage] = []  # They take their place when the model is given them.
        self.children: list[str] = []
        self.context_at = ""  # When the parent conversation was last read.
        self.settled = 0  # Streamed text that began before this event is in the log, or was given up.
        self._calls: dict[str, tuple[int, ChatToolUse]] = {}
        self._questions: dict[int, str] = {}
        self._stopping = False

    def apply(self, record: e.Record) -> None:
        event = record.event
        if isinstance(event, e.RunStarted | e.ModelReplied | e.RequestFailed | e.Paused):
            self.settled = record.seq
        match event:
            case e.Forked():
                self.context_at = record.at
                self._add(ChatMessage(event.briefing, event.attachments, event.model))
            case e.Resumed():
                self._stopping = False
                self._add(EarlierFold(record.seq - 1))
                self._add(ChatNote(headline(event)))
            case e.MediaRefused():
                self._mark_refused(frozenset(event.blobs_left_out))
            case e.MessageSent(kind="user"):
                self.queued.append(ChatMessage(event.text, event.parts))
            case e.MessageSent(kind="refresh"):
                self.context_at = record.at
                self._add(ChatNote("Caught up with the main conversation"))
            case e.ModelAsked():
                if self._stopping:
                    self._add(ChatNote("Stopped"))
                for message in self.queued:
                    self._add(replace(message, model=event.model))
                self.queued, self._stopping = [], False
            case e.StopRequested():
                self._stopping = True
            case e.Paused() if self._stopping:  # After the part of the reply that had come.
                self._stopping = False
                self._add(ChatNote("Stopped"))
            case e.ModelReplied():
                if event.text.strip() or event.reasoning.strip():
                    self._add(event)
                for call in event.calls:
                    use = ChatToolUse(call)
                    self._calls[call.id] = self._add(use), use
            case e.ChildStarted():
                self.children.append(event.child_id)
                if event.role != "member":
                    self._add(event)
            case _:
                self._follow_call(record)
                if note := _note(event):
                    self._add(note)

    def _add(self, entry: Entry) -> int:
        self.changed.add(place := len(self.entries))
        self.entries.append(entry)
        return place

    def _mark_refused(self, blobs: frozenset[str]) -> None:
        for place, entry in enumerate(self.entries):
            if isinstance(entry, ChatMessage) and any(part.blob in blobs for part in entry.parts):
                entry.refused |= blobs
                self.changed.add(place)

    def _follow_call(self, record: e.Record) -> None:
        event = record.event
        call_id = getattr(event, "call_id", "")
        if isinstance(event, e.ApprovalAnswered):
            call_id = self._questions.get(event.question, "")
        if call_id not in self._calls:
            return
        place, use = self._calls[call_id]
        self.changed.add(place)
        match event:
            case e.ToolStarted():
                use.subject, use.state = event.subject, "running"
            case e.ApprovalAsked():
                self._questions[record.seq], use.state = event.call_id, "asking"
            case e.ApprovalAnswered():
                use.answer, use.state = event, "running"
            case e.FileChanged():
                use.changes.append(event)
            case e.ToolFinished():
                use.result, use.state = event, event.outcome


def _note(event: e.Event) -> ChatNote | None:
    match event:
        case e.RequestFailed(retry_in=None, usage=None):  # One that has a usage only records a failure's cost.
            return ChatNote(event.message, "error")
        case e.RequestFailed(retry_in=float(), message=text) | e.Noticed(text=text):
            return ChatNote(text, "warning")
        case e.HistoryTrimmed() if event.clipped_through:
            cut = f"Long messages, files and results were cut to {event.clipped_chars:,} characters each"
            return ChatNote(f"{cut}, to fit the model's window.", "warning")
        case e.OutsideChangeSeen():
            return ChatNote(headline(event), "warning")
        case e.ChildRefused():
            return ChatNote(event.reason, "warning")
        case e.Ended(status="error" | "crashed"):
            return ChatNote(event.reason or headline(event), "error")
        case e.Ended():
            return ChatNote(event.reason or "Folded")
        case e.ChangesMoved() if event.clashes:
            return ChatNote(f"{headline(event)}. Left alone: {'; '.join(event.clashes)}", "warning")
        case e.ChangesMoved():
            return ChatNote(f"{headline(event)} in {counted(len(event.changes) + len(event.renames), 'file')}")
        case e.ModelSwitched() | e.CapRaised() | e.HistoryTrimmed():
            return ChatNote(headline(event))
    return None
