"""Bringing in the sessions that the Node tool kept inside a project."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sidecar.core.agents.permissions import BUILT_IN_NAMES, built_in_agent
from sidecar.core.commands.blob_builder import TEXT, BlobBuilder
from sidecar.core.config.json_files import read_json
from sidecar.core.config.option_checks import project_folder
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.clock import stamp
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.options import THINKING
from sidecar.core.domain.values import Actor, Context, EndStatus, Report, Usage
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import Store
from sidecar.core.system.paths import exists

_STATUSES: dict[str, EndStatus] = {
    "complete": "complete",
    "completed": "complete",
    "error": "error",
    "aborted": "aborted",
    "running": "crashed",
    "crashed": "crashed",
}


@dataclass
class Imported:
    source: Path
    added: list[str] = field(default_factory=list)
    known: int = 0
    skipped: list[str] = field(default_factory=list)  # Each names a folder and its damage.


def import_sessions(store: Store, config: Config, cwd: str | Path | None, actor: Actor) -> Imported:
    project = project_folder(cwd)
    result = Imported(project / ".claude" / "sidecar_sessions")
    redact = redactor_for(config, project)
    for folder in sorted(filter(Path.is_dir, result.source.iterdir())) if exists(result.source) else ():
        try:
            session_id = _import(store, folder, project, BlobBuilder(redact), actor)
        except (Refused, OSError, ValueError, TypeError, OverflowError) as error:
            result.skipped.append(f"{folder}: {error}")
            continue
        result.added += [session_id] if session_id else []
        result.known += not session_id
    return result


def _import(store: Store, folder: Path, project: Path, blobs: BlobBuilder, actor: Actor) -> str | None:
    if not (metadata := read_json(folder / "metadata.json")):
        raise ValueError("its metadata.json is missing or empty")
    created = _time(metadata.get("createdAt")) or stamp(datetime.fromtimestamp(folder.stat().st_mtime))
    agent, background = str(metadata.get("agent")).lower(), blobs.redact(_text(folder / "initial_context.md"))
    parts = blobs.background([background] if background else [])
    fork = e.Forked(
        model=metadata.get("model") or "unknown/unknown",
        agent=built_in_agent(agent if agent in BUILT_IN_NAMES else "plan"),
        mode="headless" if metadata.get("mode") == "headless" else "interactive",
        instructions=blobs.add(b"", TEXT).blob,
        briefing=metadata.get("briefing") or "(no briefing was recorded)",
        project=str(project),
        thinking=metadata["thinking"] if metadata.get("thinking") in THINKING else "medium",
        context=Context(parts=parts, tokens=blobs.tokens(parts)),
        continues_from=metadata.get("continuesFrom"),
        imported_from=str(folder),
    )
    history = _conversation(folder / "conversation.jsonl", fork)
    summary = _text(folder / "summary.md")
    ended = _time(metadata.get("completedAt") or metadata.get("abortedAt")) or created
    status = _STATUSES.get(str(metadata.get("status")).lower(), "partial")

    own_id = [folder.name] if re.fullmatch("[0-9a-f]{8}", folder.name) else []
    for session_id in [*own_id, blob_id(f"{folder.name} {created}".encode(errors="replace"))[:8]]:
        with store.writing(session_id, actor, blobs.redact) as writer:
            if writer.exists:
                if writer.session.created_at == created:
                    return None
                continue
            writer.append(fork, blobs=blobs.by_id.values(), at=created)
            for event, at in history:
                writer.append(event, at=at or created)
            writer.append(*([e.Folded(report=Report(findings=(summary,)))] if summary else []), at=ended)
            writer.end(status, None if status == "complete" else f"Imported as {metadata.get('status')!r}.", at=ended)
            return session_id
    raise ValueError("its id is taken by another session")


def _conversation(file: Path, fork: e.Forked) -> list[tuple[e.Event, str | None]]:
    """That tool kept only the ids of tool calls, so there is nothing of them to bring. A cut line is passed over."""
    history: list[tuple[e.Event, str | None]] = []
    for line in _text(file).split("\n"):
        try:
            entry = json.loads(line)
            role, text, at = entry["role"], entry["content"], _time(entry.get("timestamp"))
        except ValueError, TypeError, KeyError:
            continue
        if isinstance(text, str) and role == "user" and (history or text != fork.briefing):
            history.append((e.MessageSent(text=text), at))
        elif isinstance(text, str) and role == "assistant":
            reply = e.ModelReplied(model=fork.model, text=text, usage=Usage())
            history += [(e.ModelAsked(model=fork.model), at), (reply, at)]
    return history


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace").strip() if file.exists() else ""


def _time(value: Any) -> str | None:
    return stamp(datetime.fromisoformat(value)) if value else None
