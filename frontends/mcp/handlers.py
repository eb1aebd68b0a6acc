"""What each tool does: one call of the API, and its result as text. They run in threads."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sidecar.core.api import Sidecar
from sidecar.core.domain.arguments import ForkArguments, ResumeArguments
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import duration, one_line
from sidecar.core.domain.wording import Option
from sidecar.core.handles.session import SessionHandle, Started
from sidecar.core.system.paths import typed_path
from sidecar.frontends.mcp import arguments as a
from sidecar.frontends.mcp.caller import McpCaller
from sidecar.frontends.mcp.pages import page_of
from sidecar.frontends.mcp.wording import in_tool_terms
from sidecar.frontends.shared.metadata import delivery_json, metadata_json
from sidecar.frontends.shared.models import whole_guide
from sidecar.frontends.shared.sentences import aborted_text, every_run, fold_or_activity, sent_text


@dataclass(frozen=True)
class CallContext:
    caller: McpCaller
    progress: Callable[[str], None]  # Raises once the call has been cancelled.


def start(given: a.StartInput, call: CallContext) -> str:
    project = call.caller.project(given.project)
    started = _sidecar(project).start(
        given.prompt,
        model=given.model,
        agent=given.agent,
        window=not given.no_ui,
        thinking=given.thinking,
        context_turns=given.context_turns,
        context_since=given.context_since,
        context_max_tokens=given.context_max_tokens,
        summary_length=given.summary_length,
        position=given.window_position,
        isolate=given.isolate,
        engine=given.engine,
        **_fork_arguments(given, call, project),
    )
    return _launched(started, call)


def council(given: a.CouncilInput, call: CallContext) -> str:
    project = call.caller.project(given.project)
    started = _sidecar(project).council(
        given.prompt,
        models=given.models,
        agent=given.agent,
        no_cross_check=not given.cross_check,
        **_fork_arguments(given, call, project),
    )
    return _launched(started, call)


def review(given: a.ReviewInput, call: CallContext) -> str:
    if (project := call.caller.project(given.project)) is None:
        raise Refused("A review needs a project. Name its folder with ", Option("cwd"), ".")
    begun = _sidecar(project).review(
        given.focus,
        model=given.model,
        models=given.models,
        uncommitted=given.uncommitted,
        staged=given.staged,
        base=given.base,
        commit=given.commit,
        plan=project / typed_path(given.plan) if given.plan and given.plan != "current" else given.plan,
        recheck=given.recheck,
        no_run=given.no_run,
        **_fork_arguments(given, call, project),
    )
    return _launched(begun, call) if isinstance(begun, Started) else in_tool_terms(begun.wait().fold)


def continue_(given: a.ContinueInput, call: CallContext) -> str:
    started = _sidecar().continue_(
        given.task_id,
        given.prompt,
        context_turns=given.context_turns,
        context_max_tokens=given.context_max_tokens,
        **_resume_arguments(given, call),
    )
    return _launched(started, call)


def resume(given: a.ResumeInput, call: CallContext) -> str:
    return _launched(_sidecar().resume(given.task_id, given.prompt, **_resume_arguments(given, call)), call)


def _sidecar(project: Path | None = None) -> Sidecar:
    return Sidecar(project, actor="mcp")


def _session(given: a.TaskInput) -> SessionHandle:
    return _sidecar().session(given.task_id)


def _fork_arguments(given: a.ForkInput | a.ReviewInput, call: CallContext, project: Path | None) -> dict[str, Any]:
    arguments: ForkArguments = {
        "timeout": given.timeout,
        "max_cost": given.max_cost,
        "no_context": not given.include_context,
        "session_id": given.parent_session or None,
        "cowork_process": given.cowork_process,
        "no_project": project is None,
        "client": call.caller.client,
        "tool_use_id": call.caller.tool_use_id,
    }
    return dict(arguments)  # To mypy, the TypedDict might hold keys that the caller gives too.


def _resume_arguments(given: a.RerunInput, call: CallContext) -> ResumeArguments:
    had_window = _session(given).status().mode == "interactive" or (given.agent or "").strip().lower() == "chat"
    return {
        "model": given.model,
        "agent": given.agent,
        "window": had_window if given.no_ui is None else not given.no_ui,
        "no_refresh": not given.refresh,
        "tool_use_id": call.caller.tool_use_id,
        "timeout": given.timeout,
        "max_cost": given.max_cost,
    }


def _launched(started: Started, call: CallContext) -> str:
    answer: dict[str, Any] = {"taskId": started.id, "status": "running", "mode": started.mode}
    wait = f'call sidecar_wait with taskIds ["{started.id}"] for the fold'
    headless, windowed = f"Now {wait}; do not poll.", f"Go on with other work, and when they have folded, {wait}."
    if started.deliver_to_caller(call.caller.tool_use_id):
        headless = windowed = "The fold will come by itself. Go on with other work or end your turn; do not wait."
    if (opened := started.window) is None:
        return _json(answer | {"message": f"Started. {headless}", "notices": started.notices})
    where = "A window is open for the user." if opened.shown else "There is no display: give the user the url to open."
    answer["message"] = f"{where} {windowed}"
    return _json(answer | ({} if opened.shown else {"url": opened.url}) | {"notices": started.notices})


def wait(given: a.WaitInput, call: CallContext) -> str:
    deadline = time.monotonic() + call.caller.wait_seconds(given.seconds)
    for progress in _sidecar().follow(*given.task_ids):
        running = [session for session in progress.sessions if session.running]
        call.progress("; ".join(f"{session.id}: {in_tool_terms(session.activity)}" for session in running))
        if time.monotonic() >= deadline:
            break
    ended = [session for session in progress.sessions if not session.running]
    texts = (_paged(_fold(each.id), each.id, "summary", shared_by=len(ended) or 1) for each in (*ended, *running))
    return "\n\n".join(texts)


def _fold(session_id: str) -> str:
    return in_tool_terms(fold_or_activity(_sidecar().session(session_id)))


def read(given: a.ReadInput, call: CallContext) -> str:
    session = _session(given)
    if given.run is not None and given.mode != "summary":
        raise Refused("run goes only with the summary.")
    match given.mode:
        case "summary":
            text = in_tool_terms(every_run(session, given.run))
        case "conversation":
            text = session.conversation()
        case "metadata":
            text = _json(metadata_json(session.metadata()) | delivery_json(session.delivery()))
        case "diff":
            text = session.diff() or "The session changed no files."
    return _paged(text, session.id, given.mode, given.offset, run=given.run)


def _paged(text: str, session_id: str, mode: str, offset: int = 0, shared_by: int = 1, run: int | None = None) -> str:
    page = page_of(text, offset, shared_by=shared_by)
    if page.end == page.total:
        return page.text
    more = _json({"taskId": session_id, "mode": mode, "offset": page.end} | ({"run": run} if run else {}))
    return f"{page.text}\n[Cut at character {page.end} of {page.total}. For the rest, call sidecar_read with {more}]"


def status(given: a.TaskInput, call: CallContext) -> str:
    session = _session(given).status()
    return _json(session.as_json() | {"elapsed": duration(session.elapsed_seconds(time.time()))})


def list_(given: a.ListInput, call: CallContext) -> str:
    project = call.caller.project(given.project)
    found = _sidecar(project).list(
        all=project is None, status=given.status, search=given.search, children=True, limit=given.limit
    )
    rows = (session.as_json() | {"briefing": one_line(session.briefing)} for session in found.sessions)
    shown = ("id", "model", "status", "agent", "briefing", "createdAt", "cost", "onPlan", "parentId")
    array = [{key: row[key] for key in shown if key in row} for row in rows]
    if found.more:
        array[-1]["more"] = "There are older sessions. Give a higher limit, a status or a search."
    return _json(array)


def send(given: a.SendInput, call: CallContext) -> str:
    return sent_text(_session(given).send(given.message, model=given.model, refresh=given.refresh))


def abort(given: a.TaskInput, call: CallContext) -> str:
    aborted = _session(given).abort()
    session, text = aborted.session, aborted_text(aborted)
    return _json({"taskId": session.id, "status": session.status, "message": f"{text} sidecar_read gives its fold."})


def apply(given: a.ApplyInput, call: CallContext) -> str:
    session = _session(given)
    if not given.undo and (given.keep or given.doubtful is not None):
        raise Refused("keep and doubtful go only with undo=true.")
    if given.undo and given.finding:
        raise Refused("undo takes back all the fixes that were applied, so it takes no finding.")
    outcome = (
        session.undo(doubtful=given.doubtful, keep=given.keep) if given.undo else session.apply(finding=given.finding)
    )
    if outcome.clashed:
        raise Refused(outcome.text)
    return in_tool_terms(outcome.text)


def setup(given: a.ToolInput, call: CallContext) -> str:
    opened = _sidecar().setup.open_wizard()
    if opened.shown:
        return "The setup wizard is open. The user enters keys there, never in this chat."
    return f"There is no display. Ask the user to open {opened.url} or to run `sidecar setup` in a terminal."


def guide(given: a.ToolInput, call: CallContext) -> str:
    return whole_guide(_sidecar())


def _json(value: object) -> str:
    return json.dumps(in_tool_terms(value), ensure_ascii=False)
