"""What the window's panels show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from sidecar.core.config.user_config import Config
from sidecar.core.context.messages import as_text, content_of
from sidecar.core.context.render import GAP
from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Parent, Part
from sidecar.core.hosts.claude.transcripts.title import title_of
from sidecar.core.projections.changes import unapplied_changes
from sidecar.core.projections.file_states import Status, file_states
from sidecar.core.projections.rules import rules_sent
from sidecar.core.projections.run_settings import fork_of
from sidecar.core.projections.session import project_session
from sidecar.core.projections.undo_steps import FileHistory, UndoSteps
from sidecar.core.queries.totals import with_live_spending
from sidecar.core.redaction.redactor import count_placeholders, redactor_for
from sidecar.core.reports.timeline import headline
from sidecar.core.store.store import Store
from sidecar.core.workspace.diffs import file_patches, file_records, redactor_of_changes
from sidecar.core.workspace.files.patch import FilePatch, patch_of
from sidecar.core.workspace.files.state import Move

_HEADING = re.compile(r"^⟦(.*)⟧$", re.MULTILINE)


class Passage(NamedTuple):
    heading: str
    text: str


@dataclass(frozen=True)
class Given:
    """What a session's model has been given so far."""

    fork: e.Forked
    parent_title: str
    passages: list[Passage]
    rules_files: list[str]
    redactions: int


class ChangedFile(NamedTuple):
    patch: FilePatch
    status: Status | Literal["unapplied"]
    moved_by: Literal["undo", "redo", "apply"] | None  # What would change that status.


@dataclass(frozen=True)
class Changes:
    files: list[ChangedFile]
    isolated: bool
    can_undo: bool
    can_redo: bool
    can_apply: bool


def read_given(store: Store, config: Config, session_id: str) -> Given:
    records = store.records(session_id, only=[e.Forked, e.Resumed, e.MessageSent, e.ToolFinished])
    fork, events = fork_of(records), [record.event for record in records]
    refreshes = [event.parts for event in events if isinstance(event, e.MessageSent) and event.kind == "refresh"]
    backgrounds = (_text_of(store, parts) for parts in (fork.context.parts, fork.attachments, *refreshes))
    return Given(
        fork=fork,
        parent_title=_parent_title(config, fork.context.parent, Path(fork.project)),
        passages=[passage for text in backgrounds for passage in _passages(text)],
        rules_files=[file.path + " (shortened)" * file.shortened for file in rules_sent(records)],
        redactions=count_placeholders("\n".join(text for event in events for text in _sent_texts(store, event))),
    )


def _parent_title(config: Config, parent: Parent | None, project: Path) -> str:
    return one_line(redactor_for(config, project)(title_of(Path(parent.transcript))), 120) if parent else ""


def _text_of(store: Store, parts: Sequence[Part]) -> str:
    return as_text(content_of(parts, store.blob))


def _passages(text: str) -> list[Passage]:
    """A heading with nothing under it only tells the model how to read the rest, or marks a gap."""
    pieces = ["", *_HEADING.split(text)]
    passages = (Passage(heading, under.strip()) for heading, under in zip(pieces[::2], pieces[1::2], strict=True))
    return [passage for passage in passages if passage.text or passage.heading.startswith(GAP)]


def _sent_texts(store: Store, event: e.Event) -> Iterator[str]:
    if isinstance(event, e.RunStarted):
        yield store.blob(event.instructions).decode()
    match event:
        case e.Forked():
            yield from (event.briefing, _text_of(store, [*event.context.parts, *event.attachments]))
        case e.MessageSent():
            yield from (event.text, _text_of(store, event.parts))
        case e.ToolFinished():
            yield event.output


def read_changes(store: Store, config: Config, session_id: str) -> Changes:
    """A subagent's change may have been undone or applied with its parent's, which only the parent's log tells."""
    session = top = store.session(session_id)
    if session.is_review:
        return _applied_fixes(store, config, session)
    while top.role == "subagent" and top.parent_id:
        top = store.session(top.parent_id)
    records = file_records(store, top.id)
    steps = UndoSteps(file_records(store, session_id), isolated=session.isolated)
    statuses = {state.path: state.status for state in file_states(records)}
    unapplied = {change.path for change in unapplied_changes(records)} if session.isolated else set()
    redone = {change.path for event in steps.to_redo for change in event.changes}
    redone |= {rename.source for event in steps.to_redo for rename in event.renames}

    def described(patch: FilePatch) -> ChangedFile:
        if patch.name in unapplied:
            return ChangedFile(patch, "unapplied", "apply" if session is top else None)
        path = PurePosixPath(patch.name)  # A file that moved with its folder stands as the folder does.
        place = next((str(place) for place in (path, *path.parents) if str(place) in statuses), patch.name)
        if (status := statuses.get(place, "standing")) == "undone":
            return ChangedFile(patch, status, "redo" if place in redone and not session.isolated else None)
        return ChangedFile(patch, status, "undo" if steps.can_undo else None)

    files = [described(patch) for patch in file_patches(store, config, session_id)]
    return Changes(
        files=files,
        isolated=session.isolated,
        can_undo=steps.can_undo and (session is top or any(file.moved_by == "undo" for file in files)),
        can_redo=bool(steps.to_redo) and not session.isolated,
        can_apply=bool(unapplied) and session is top,
    )


def _applied_fixes(store: Store, config: Config, review: Session) -> Changes:
    """Nothing else of a review ever leaves its copy."""
    records = file_records(store, review.id)
    steps = UndoSteps(records, isolated=True)
    redact = redactor_of_changes(store, config, review.id, Path(review.project))
    last = records[-1].event if records else None
    clashed = last.clashed if isinstance(last, e.ChangesUndone) else ()
    files = []
    for history in (step for step in steps.standing() if isinstance(step, FileHistory)):
        first, latest = (Move.load(history.edits[end].change, store.blob) for end in (0, -1))
        patch = patch_of(first._replace(after=latest.after), redact)
        files.append(ChangedFile(patch, "clashed" if history.path in clashed else "standing", "undo"))
    for change in (change for event in steps.to_redo for change in event.changes):
        files.append(ChangedFile(patch_of(Move.load(change, store.blob).reversed(), redact), "undone", "redo"))
    return Changes(
        files=sorted(files, key=lambda file: file.patch.path),
        isolated=False,
        can_undo=steps.can_undo,
        can_redo=bool(steps.to_redo),
        can_apply=False,
    )


def outline(store: Store, session_id: str) -> list[tuple[e.Record, str]]:
    """Each event with its headline. The timeline's details can be as long as the whole session."""
    return [(record, headline(record.event)) for record in store.records(session_id)]


def family_at(store: Store, moment: e.Record) -> list[Session]:
    """A session and its descendants, as they stood when that event of its own was logged."""
    ids = [moment.session_id, *(child.id for child in store.descendants(moment.session_id))]
    logs = {id: [record for record in store.records(id) if record.position <= moment.position] for id in ids}
    family = [project_session(records, id) for id, records in logs.items() if records]
    return [with_live_spending(session, family) for session in family]
