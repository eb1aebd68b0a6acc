"""Starting a session's subagent from outside."""

import time
from pathlib import Path

from sidecar.core.agents.permissions import built_in_agent
from sidecar.core.commands.run_settings import choose_agent, choose_route
from sidecar.core.config.option_checks import timeout_minutes
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.checks import checked_prompt
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.options import ResumeOptions
from sidecar.core.domain.values import Actor
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import Store
from sidecar.core.worker.child_forks import fork_child, require_room_for_subagent
from sidecar.core.worker.launcher import launching


def spawn_subagent(
    store: Store,
    config: Config,
    parent_prefix: str,
    agent_name: str,
    prompt: str | None,
    model: str | None,
    actor: Actor,
) -> str:
    """The child runs in its parent's worker while that lives, and in one of its own otherwise. Returns its id."""
    parent = store.session(parent_prefix)
    project, options = Path(parent.project), ResumeOptions(agent=agent_name, headless=True)
    agent = choose_agent(options, project, built_in_agent("explore"))
    request = e.ChildRequested(
        child_id=new_session_id(),
        agent=agent,
        briefing=checked_prompt(prompt),
        model=choose_route(config, model or agent.model or parent.model, parent.engine).name,
    )
    require_room_for_subagent(store, parent.id)
    redact = redactor_for(config, project)
    with store.writing(parent.id, actor, redact) as writer:
        asked = writer.append(request) if writer.session.running else []
    if not (asked and _taken_up(store, asked[0], request.child_id)):
        with launching(request.child_id) as worker:
            settings = {"pid": worker.claim(), "mode": "headless", "timeout_minutes": timeout_minutes(options)}
            own = {"role": "subagent", "agent": agent, "model": request.model, "briefing": request.briefing}
            with store.writing(parent.id, actor, redact) as writer:
                fork_child(config, writer, request.child_id, redact, None, **own, **settings)
    return request.child_id


def _taken_up(store: Store, request: e.Record, child_id: str) -> bool:
    """False when the parent ended first."""
    while True:
        store.session(request.session_id)  # Records a crash.
        for record in store.records(request.session_id, request.seq, only=[e.ChildStarted, e.ChildRefused, e.Ended]):
            match record.event:
                case e.ChildStarted() if record.event.child_id == child_id:
                    return True
                case e.ChildRefused() if record.event.child_id == child_id:
                    raise Refused(record.event.reason)
                case e.Ended():
                    return False
        time.sleep(0.01)
