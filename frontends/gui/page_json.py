"""The API's results, as the JSON that the page reads."""

import json
from collections.abc import Container, Iterable
from dataclasses import asdict
from typing import Any

from sidecar.core.domain import events as e
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import printable
from sidecar.core.domain.values import Part
from sidecar.core.reports.chat import ChatMessage, ChatNote, ChatToolUse, EarlierFold
from sidecar.frontends.gui.markup import render
from sidecar.frontends.gui.wording import in_window_terms
lazy from sidecar.core.results import Changes, FilePatch, Given, Listing, LiveState, News, ReadableFold, ShownEntry

CHAT_DIFF_CHARS = 20_000  # Of one file.
PANEL_DIFF_CHARS = 200_000

Json = dict[str, Any]


def news_json(news: News) -> Json:
    told: Json = {"state": _state(news.state)} if news.state else {}
    if news.entries is not None:
        told["entries"] = entries_json(news.entries)
    if news.queued is not None:
        told["queued"] = [_message(message) for message in news.queued]
    if news.live_changed:
        told["live"] = news.live and {"kind": "reply", **news.live._asdict(), "html": render(news.live.text)}
        told["wait"] = news.wait and news.wait._asdict()
    return told


def session_json(session: Session) -> Json:
    said = {"activity": session.activity, "reason": session.reason}
    worded = {name: in_window_terms(text) for name, text in said.items() if text}
    return {**session.as_json(), **worded, "seq": session.seq}


def _state(state: LiveState) -> Json:
    session = state.session
    context = {"at": state.context_at, "staleAfterMinutes": state.stale_after_minutes, **asdict(state.drift)}
    return {
        **session_json(session),
        "paused": session.paused,
        "busy": state.busy,
        "ending": state.ending,
        "stoppable": session.mode == "interactive" and not (session.parent_id or session.paused),
        "folding": state.folding,
        "foldFailed": state.fold_failed,
        "maxCost": session.max_cost,
        "children": state.children,
        "context": None if state.context_at is None else context,
        "conflicts": [found._asdict() for found in state.conflicts],
        "files": state.files,
        "questions": [
            {"question": seq, "coversAll": covers_all, **asked.model_dump(include={"permission", "subject", "diff"})}
            for seq, asked, covers_all in state.questions
        ],
        "fold": state.fold and _fold(state.fold),
        "delivery": state.delivery and state.delivery.state,
    }


def _fold(fold: ReadableFold) -> Json:
    html = render(f"{in_window_terms(fold.report)}\n\n---\n\n{in_window_terms(fold.log)}")
    return {"title": fold.title, "html": html, "stale": fold.is_stale, "text": fold.text}


def entries_json(entries: Iterable[ShownEntry]) -> list[Json]:
    return [{"place": shown.place, **_entry(shown)} for shown in entries]


def _entry(shown: ShownEntry) -> Json:
    match entry := shown.entry:
        case ChatMessage():
            return _message(entry, shown.unseen)
        case EarlierFold():
            assert shown.fold
            return {"kind": "fold", **_fold(shown.fold)}
        case e.ModelReplied():
            said = entry.model_dump(include={"model", "text", "reasoning", "finish"})
            return {"kind": "reply", "endsTurn": not entry.calls, **said, "html": render(entry.text)}
        case ChatToolUse():
            return _tool(entry, shown.patches)
        case ChatNote():
            return {"kind": "note", "text": in_window_terms(entry.text), "tone": entry.tone}
        case e.ChildStarted():
            return {"kind": "child", "id": entry.child_id}


def _message(message: ChatMessage, unseen: Container[str] = ()) -> Json:
    return {"kind": "message", "text": message.text, "parts": _parts(message.parts, unseen)}


def _tool(use: ChatToolUse, patches: list[FilePatch]) -> Json:
    call, result = use.call, use.result
    arguments = {"arguments": call.unparsed} if call.unparsed else call.arguments
    return {
        "kind": "tool",
        "name": call.name,
        "subject": use.subject,
        "state": use.state,
        "arguments": {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in arguments.items()
        },
        "decision": use.answer and use.answer.decision,
        "output": result and printable(result.output),
        "exitCode": result and result.exit_code,
        "parts": _parts(result.parts if result else ()),
        "patches": [_patch(patch, CHAT_DIFF_CHARS) for patch in patches],
        "moreFiles": len(use.changes) - len(patches),
    }


def _parts(parts: Iterable[Part], unseen: Container[str] = ()) -> list[Json]:
    return [
        {
            "name": part.name,
            "image": part.blob if part.media_type.startswith("image/") else None,
            "unseen": part.blob in unseen,
        }
        for part in parts
    ]


def _patch(patch: FilePatch, most_chars: int) -> Json:
    cut = len(patch.text) > most_chars
    note = "only the start of this long change is shown" if cut else patch.problem
    return {"path": patch.path, "text": patch.text[:most_chars], "note": note}


def given_json(given: Given) -> Json:
    return {
        **given.fork.context.model_dump(by_alias=True, include={"parent", "turns", "tokens", "left_out"}),
        "project": given.fork.project,
        "parentTitle": given.parent_title,
        "passages": given.passages,
        "rulesFiles": given.rules_files,
        "redactions": given.redactions,
    }


def changes_json(changes: Changes) -> Json:
    return {
        "files": [
            _patch(patch, PANEL_DIFF_CHARS) | {"status": status, "movedBy": moved_by}
            for patch, status, moved_by in changes.files
        ],
        "isolated": changes.isolated,
        "canUndo": changes.can_undo,
        "canRedo": changes.can_redo,
        "canApply": changes.can_apply,
    }


def session_tree(found: Listing) -> Json:
    """Each session with its `children`. A child that is found without its parent stands alone."""
    nodes: dict[str, Json] = {session.id: {**session_json(session), "children": []} for session in found.sessions}
    roots: list[Json] = []
    for node in nodes.values():
        if parent := nodes.get(node.get("parentId", "")):
            parent["children"].insert(0, node)
        else:
            roots.append(node)
    return {"sessions": roots, "more": found.more}
