"""Finding the conversation that called us: by the best evidence there is, and never by a guess among live ones."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

lazy import psutil  # It takes 4 ms to load, and many launches never get here.

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Parent
from sidecar.core.domain.wording import Message, Option
from sidecar.core.hosts.claude.transcripts import folders, ownership
from sidecar.core.hosts.claude.transcripts.records import as_text, subagent_transcripts
from sidecar.core.system.paths import repository_root

_LIVE_SECONDS = 120
_TOOL_CALL_WAIT_SECONDS = 1.5
_SHELL_WAIT_SECONDS = 0.5
_RECENT_TRANSCRIPTS = 12


@dataclass(frozen=True)
class Caller:
    project: Path
    session_id: str | None = None  # "current" is the same as none.
    session_dir: Path | None = None
    cowork_process: str | None = None
    cowork: bool = False
    tool_use_id: str | None = None
    via_mcp: bool = False


@dataclass(frozen=True)
class Found:
    session_id: str
    transcript: Path
    found_by: str
    modified: float


def find_parent(caller: Caller) -> Found | None:
    """The calling conversation, or None if it has no transcript."""
    if caller.session_dir and not caller.session_dir.is_dir():
        raise Refused(
            Option("session_dir"), f" path does not exist: {caller.session_dir}. Name a folder of <id>.jsonl files."
        )
    if caller.session_id is not None and not caller.session_id.strip():
        raise Refused(Option("session_id"), " cannot be empty. Give a conversation's id, or leave the option out.")
    if caller.session_id and caller.session_id != "current":
        return _named(caller, caller.session_id)
    if caller.cowork_process:
        return _cowork_process(caller, caller.cowork_process)
    if caller.tool_use_id and (path := _making_call(caller, caller.tool_use_id)):
        return _found(path, "it made this tool call")
    if known := _known_session(caller):
        session_id, found_by = known
        if path := _caught_up(caller, session_id):
            return _found(path, found_by)
        if not (caller.session_dir or caller.cowork):
            return None  # Any other conversation is known to be the wrong one.
    return _guess(caller)


def await_caller(parent: Parent, tool_use_id: str | None) -> None:
    """If the forked conversation is calling again, wait until its transcript holds all that came before the call."""
    path = Path(parent.transcript)
    if tool_use_id:
        _making_call(Caller(path.parent), tool_use_id, path)
    elif os.environ.get("CLAUDE_CODE_SESSION_ID") == parent.session_id:
        ownership.wait_for(lambda: _is_busy(path), _SHELL_WAIT_SECONDS)


def _found(path: Path, found_by: str) -> Found:
    return Found(path.stem, path.absolute(), found_by, folders.modified(path))


def _from_claudes_shell(caller: Caller) -> bool:
    return not caller.via_mcp and bool(os.environ.get("CLAUDECODE"))


def _by_id(caller: Caller, session_id: str) -> Path | None:
    if not re.fullmatch(r"\w[\w.-]{0,199}", session_id):
        return None
    places = [caller.session_dir] if caller.session_dir else folders.project_folders()
    paths = [path for place in places if folders.modified(path := place / f"{session_id}.jsonl")]
    if not paths and not caller.session_dir:
        paths = [path for path in folders.cowork_transcripts() if path.stem == session_id]
    return next(iter(folders.newest_first(paths)), None)


def _caught_up(caller: Caller, session_id: str) -> Path | None:
    """The calling session's transcript, once the call that started us is in it, and so the newest prompt."""
    if _from_claudes_shell(caller):
        ownership.wait_for(lambda: (path := _by_id(caller, session_id)) and _is_busy(path), _SHELL_WAIT_SECONDS)
    return _by_id(caller, session_id)


def _is_busy(path: Path) -> bool:
    return any(map(ownership.running_calls, [path, *folders.newest_first(subagent_transcripts(path))[:3]]))


def _named(caller: Caller, session_id: str) -> Found:
    is_caller = session_id == os.environ.get("CLAUDE_CODE_SESSION_ID")
    path = _caught_up(caller, session_id) if is_caller else _by_id(caller, session_id)
    if path is None:
        where = f" in {caller.session_dir}" if caller.session_dir else ""
        raise Refused(
            Option("session_id"),
            f" '{session_id}' not found{where}. Give the id that /status shows in Claude Code, "
            "or leave it out to fork the calling session.",
        )
    _await_call(caller, path)
    return _found(path, "named by its id")


def _cowork_process(caller: Caller, process: str) -> Found:
    paths = folders.cowork_transcripts(process.removeprefix("/sessions/").strip("/"))
    if not paths:
        raise Refused(
            Option("cowork_process"),
            f" '{process}' not found. Give the NAME in the Cowork session's folder, /sessions/NAME. "
            "Cowork in the cloud keeps no transcript on this computer: put what the model needs in the prompt, "
            "and start with ",
            Option("no_context"),
            ".",
        )
    _await_call(caller, paths[0])
    return _found(paths[0], "named by its Cowork process")


def _await_call(caller: Caller, path: Path) -> None:
    """A session that was named may be the caller too. If it is not, the call turns up elsewhere and the wait ends."""
    if caller.tool_use_id:
        _making_call(caller, caller.tool_use_id, path)


def _making_call(caller: Caller, tool_use_id: str, likely: Path | None = None) -> Path | None:
    searched: dict[Path, tuple[float, int]] = {}

    def changed(path: Path) -> bool:
        try:
            status = path.stat()
        except OSError:
            return False
        before, searched[path] = searched.get(path), (status.st_mtime, status.st_size)
        return before != searched[path]

    def search(paths: list[Path]) -> Path | None:
        for path in folders.newest_first(paths)[:_RECENT_TRANSCRIPTS]:
            for file in filter(
                changed, [path, *folders.newest_first(subagent_transcripts(path))[:_RECENT_TRANSCRIPTS]]
            ):
                if record := ownership.holds_call(file, tool_use_id):
                    owner = as_text(record.fields.get("sessionId")) if path.name.startswith("agent-") else None
                    return _by_id(caller, owner) if owner else path
        return None

    def look() -> Path | None:
        if caller.session_dir:
            return search(folders.transcripts_in(caller.session_dir))
        own = folders.transcripts_keyed(caller.project.resolve())
        return (
            search([likely] if likely else [])
            or search(own)
            or search(list(own[0].parent.glob("agent-*.jsonl")) if own else [])
            or search([path for folder in folders.project_folders() for path in folders.transcripts_in(folder)])
            or search(folders.cowork_transcripts())
        )

    return ownership.wait_for(look, _TOOL_CALL_WAIT_SECONDS)


def _known_session(caller: Caller) -> tuple[str, str] | None:
    """The caller's id, and how it is known. An MCP server's own CLAUDE_CODE_SESSION_ID goes stale after /clear."""
    sessions = folders.open_sessions()
    by_process = "open in the Claude Code that started this"
    if not caller.via_mcp:
        if (pid := os.environ.get("CLAUDE_PID", "")).isdecimal() and int(pid) in sessions:
            return sessions[int(pid)], by_process
        if session_id := os.environ.get("CLAUDE_CODE_SESSION_ID"):
            return session_id, "named by CLAUDE_CODE_SESSION_ID"
    if sessions:
        for ancestor in psutil.Process().parents():
            if ancestor.pid in sessions:
                return sessions[ancestor.pid], by_process
    return None


def _guess(caller: Caller) -> Found | None:
    groups: list[tuple[list[Path], Path | None, str]] = []  # Transcripts, the folder that they must be from, a name.
    if caller.session_dir:
        in_folder = folders.newest_first(folders.transcripts_in(caller.session_dir))
        groups.append((in_folder, None, Message("in ", Option("session_dir"))))
    else:
        if caller.cowork:
            # Desktop's plain chat calls in the same way but has no transcript: an idle Cowork session is not it.
            oldest = time.time() - _LIVE_SECONDS if caller.via_mcp else 0
            recent = [path for path in folders.cowork_transcripts() if folders.modified(path) > oldest]
            groups.append((recent, None, "in Cowork"))
        starts = [] if caller.cowork and caller.via_mcp else folders.starting_folders(caller.project)
        for above, start in enumerate(starts):
            groups.append((folders.transcripts_keyed(start), start, f"in {start}" if above else "in this project"))

    running = _running_sessions()
    if _from_claudes_shell(caller) or (caller.cowork and caller.via_mcp):  # No id is given, but the call itself shows.
        fresh = (
            (path, at) for paths, at, _ in groups for path in paths[:_RECENT_TRANSCRIPTS] if _is_live(path, running)
        )
        newest = [path for path, folder in fresh if ownership.is_conversation(path, folder)]
        calling = ownership.wait_for(lambda: list(filter(_runs_sidecar, newest)), _SHELL_WAIT_SECONDS if newest else 0)
        if len(calling) == 1:
            return _found(calling[0], "it is running this command")
    if not repository_root(caller.project):  # A folder above may be unrelated, so the project's own go first.
        own = [group for group in groups if group[1] in (None, caller.project.resolve())]
        if any(ownership.is_conversation(path, folder) for paths, folder, _ in own for path in paths):
            groups = own
    for paths, folder, where in groups:
        live = [path for path in paths if _is_live(path, running) and ownership.is_conversation(path, folder)]
        if len(live) > 1:
            raise Refused(_several(live, where))
        if live:
            return _found(live[0], f"the only live conversation {where}")
    if caller.tool_use_id:  # The caller has just spoken, so an idle conversation is not it.
        return None
    for paths, folder, where in groups:
        for path in paths:
            if ownership.is_conversation(path, folder):
                return _found(path, f"the newest conversation {where}")
    return None


def _runs_sidecar(path: Path) -> bool:
    return _is_live(path, set()) and any("sidecar" in call for call in ownership.running_calls(path))


def _running_sessions() -> set[str]:
    if not (sessions := folders.open_sessions()):
        return set()
    return {session_id for pid, session_id in sessions.items() if psutil.pid_exists(pid)}


def _is_live(path: Path, running: set[str]) -> bool:
    return path.stem in running or time.time() - folders.modified(path) < _LIVE_SECONDS


def _several(live: list[Path], where: str) -> str:
    lines = [f"  {path.stem}  {_age(path)}  {ownership.opening_words(path)}" for path in live[:_RECENT_TRANSCRIPTS]]
    advice = Message("Name one with ", Option("session_id"), ", or go without by ", Option("no_context"), ":")
    cause = Message(f"{len(live)} conversations are live ", where, ", and nothing shows which is calling. ")
    return Message.of_lines([Message(cause, advice), *lines])


def _age(path: Path) -> str:
    seconds = max(0, round(time.time() - folders.modified(path)))
    return f"{seconds} s ago" if seconds < _LIVE_SECONDS else f"{seconds // 60} min ago"
