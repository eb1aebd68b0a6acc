"""A new session's background: Claude's conversation, or an earlier session with its own background."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sidecar.core.commands.blob_builder import BlobBuilder
from sidecar.core.commands.refresh import REFRESH_TOKENS, Refresh, news_for_follow_up
from sidecar.core.context import entries
from sidecar.core.context.fit import Limits, fit
from sidecar.core.context.limits import clip_tokens
from sidecar.core.context.shrink_rendered import shrink_tokens
from sidecar.core.domain import events as e
from sidecar.core.domain.clock import epoch
from sidecar.core.domain.options import StartOptions
from sidecar.core.domain.text import counted, duration
from sidecar.core.domain.values import Actor, Context, Part
from sidecar.core.hosts.claude.transcripts.fork import Select, fork_conversation
from sidecar.core.hosts.claude.transcripts.locate import Caller, find_parent
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.run_settings import fork_of, parent_of
from sidecar.core.store.store import Store
from sidecar.core.system.paths import typed_path
from sidecar.core.workspace.orientation import changed_since

_HIDDEN = "The earlier session's own background is withheld, as it reaches past the limit."


class Background(NamedTuple):
    context: Context
    notices: list[str]
    files: Sequence[str] = ()  # Those that Claude read or wrote in it.


def from_claude(
    options: StartOptions, project: Path, actor: Actor, limits: Limits, blobs: BlobBuilder, select: Select | None = None
) -> Background:
    if not options.include_context:
        return Background(Context(), ["Context: none, as asked."])
    found = find_parent(
        Caller(
            project=project,
            session_id=options.session_id,
            session_dir=typed_path(options.session_dir) if options.session_dir else None,
            cowork_process=options.cowork_process,
            cowork=(options.client or "").lower() == "cowork",
            tool_use_id=options.tool_use_id,
            via_mcp=actor == "mcp",
        )
    )
    if found is None:
        advice = " The model knows only the prompt, so put the context that it needs there." * (actor == "mcp")
        notice = f"Context: none. No Claude conversation was found for {project}; going on without one.{advice}"
        return Background(Context(), [notice])
    fitted, parent = fork_conversation(found, limits, blobs.redact, select)
    context = Context(
        parts=blobs.background(fitted.parts),
        parent=parent,
        tokens=fitted.tokens,
        turns=fitted.turns,
        left_out=fitted.left_out,
        changed_files=changed_since(fitted.files_seen, project),
    )
    age = duration(time.time() - found.modified)
    notices = [f"Parent: {found.session_id}, last written {age} ago ({found.found_by})", _size(context)]
    return Background(context, notices, list(fitted.files_seen))


def from_session(
    store: Store, records: Sequence[e.Record], options: StartOptions, limits: Limits, blobs: BlobBuilder
) -> Background:
    """The earlier session, and then what Claude did since, unless a privacy limit asks for its last turns alone."""
    share = replace(limits, max_tokens=min(REFRESH_TOKENS, limits.max_tokens // 3))
    news = Refresh() if limits.private else news_for_follow_up(records, options, share, blobs)
    added = news.message.parts if news.message else ()
    room = replace(limits, max_tokens=limits.max_tokens - blobs.tokens(added))
    context = _earlier_session(store, records, room, blobs)
    if news.message and context.parent:
        parent, parts = context.parent.model_copy(update={"end": news.message.parent_end}), (*context.parts, *added)
        context = context.model_copy(update={"parent": parent, "parts": parts, "tokens": blobs.tokens(parts)})
    return Background(context, [f"Continues: {records[0].session_id}", *news.notices, _size(context)], news.files)


def _earlier_session(store: Store, records: Sequence[e.Record], limits: Limits, blobs: BlobBuilder) -> Context:
    """The old fold gets what it needs up to a quarter, and its conversation at least half of the rest."""
    old, session_id, parent = fork_of(records), records[0].session_id, parent_of(records)
    said = list(_entries(records))
    recent = [entry for entry, is_within in limits.within(reversed(said)) if is_within or not limits.private]
    turns = sum(isinstance(entry, entries.Prompt) for entry in recent)
    # Its background is older than all its turns and can no longer be cut by turn, so a limit takes all of it or none.
    hides_background = limits.private and (limits.since is not None or turns + old.context.turns > (limits.turns or 0))
    if hides_background and parent:
        parent = parent.model_copy(update={"horizon": parent.end})
    inherited = [
        blobs.add(store.blob(part.blob), part.media_type, part.name)
        for part in _inherited(records, turns if limits.private else None, with_background=not hides_background)
    ]
    # The fold retells every turn.
    fold = clip_tokens(store.fold(session_id) or "", limits.max_tokens // 4) if len(recent) == len(said) else ""
    ending = blobs.background([f"The earlier sidecar session ended with this report:\n\n{fold}"] if fold else [])
    room = max(1, limits.max_tokens - blobs.tokens(ending))
    own = fit(
        said,
        replace(limits, max_tokens=max(room // 2, room - blobs.tokens(inherited))),
        blobs.redact,
        subject=f"The earlier sidecar session {session_id}, which you continue",
        recallable=False,
    )
    left_out = [_HIDDEN if hides_background and old.context.parts else old.context.left_out, own.left_out]
    if blobs.tokens(inherited) > room - own.tokens:
        inherited = list(blobs.background(filter(None, [shrink_tokens(blobs.text(inherited), room - own.tokens)])))
        left_out.append("The earlier session's own background was shortened.")
    parts = (*inherited, *blobs.background(own.parts), *ending)
    return Context(
        parts=parts,
        parent=parent,
        tokens=blobs.tokens(parts),
        turns=own.turns,
        left_out=" ".join(filter(None, left_out)),
    )


def _inherited(records: Sequence[e.Record], turns: int | None, *, with_background: bool) -> list[Part]:
    """Its background and refreshes, and what was attached to its last `turns` prompts."""
    fork = fork_of(records)
    sent = [record.event for record in records if isinstance(record.event, e.MessageSent)]
    attached = [fork.attachments, *(message.parts for message in sent if message.kind == "user")]
    refreshes = (message.parts for message in sent if message.kind != "user")
    background = [fork.context.parts, *refreshes] if with_background else []
    return [
        part for parts in (*background, *attached[0 if turns is None else len(attached) - turns :]) for part in parts
    ]


def _entries(records: Sequence[e.Record]) -> Iterator[entries.Entry]:
    conversation = Conversation.of(records)
    calls = {}
    for record in [*conversation.records, *conversation.undelivered]:
        event, at = record.event, epoch(record.at)
        if isinstance(event, e.Forked):
            yield entries.Prompt(event.briefing, time=at)
        elif isinstance(event, e.MessageSent) and event.kind == "user":
            yield entries.Prompt(event.text, time=at)
        elif isinstance(event, e.ModelReplied):
            calls.update({call.id: call.arguments for call in event.calls})
            if event.text.strip():
                yield entries.Answer(event.text, "Sidecar model", time=at)
        elif isinstance(event, e.ToolFinished) and event.name != "fold":
            arguments, failed = calls.get(event.call_id, {}), event.outcome != "ok"
            yield entries.ToolUse(
                event.output, time=at, speaker="Sidecar model", name=event.name, arguments=arguments, failed=failed
            )


def _size(context: Context) -> str:
    return f"Context: {counted(context.turns, 'turn')}, about {context.tokens:,} tokens. {context.left_out}".strip()
