"""Starting a session: a fork, a continuation or a council."""

import os
from dataclasses import dataclass
from pathlib import Path

from sidecar.core.agents.in_copy import copy_notices
from sidecar.core.commands.prepare_start import Plan, plan_session
from sidecar.core.config.option_checks import grace_seconds
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import Config
from sidecar.core.domain.options import StartOptions
from sidecar.core.domain.values import Actor
from sidecar.core.hosts.mcp_servers import save_named_servers
from sidecar.core.models.alias_notice import config_update_notice
from sidecar.core.store.store import Store
from sidecar.core.system.files import remove_tree
from sidecar.core.system.paths import make_private, own_project, session_dir
from sidecar.core.worker.launcher import Worker


@dataclass(frozen=True)
class Launch:
    id: str
    mode: str
    notices: list[str]  # For the person: the model, the parent chosen, the context's size, what was redacted.


def start(store: Store, config: Config, worker: Worker, options: StartOptions, actor: Actor) -> Launch:
    plan = plan_session(store, config, options, worker.session_id, actor)
    return start_planned(store, config.settings, worker, plan, actor)


def start_planned(store: Store, settings: Settings, worker: Worker, plan: Plan, actor: Actor) -> Launch:
    session_id = worker.session_id
    project = Path(plan.fork.project)
    try:
        grace_seconds()  # A wrong setting is refused here, where the user can see it.
        if project == own_project(session_id):
            make_private(project)
        save_named_servers(session_id, plan.servers)
        fork = plan.fork.model_copy(update={"pid": worker.claim()})
        with store.writing(session_id, actor, plan.blobs.redact) as writer:
            used = set(fork.blobs())
            writer.append(fork, blobs=[data for name, data in plan.blobs.by_id.items() if name in used])
    except BaseException:
        # No session was logged, so `delete` could never find these.
        remove_tree(session_dir(session_id))
        remove_tree(own_project(session_id))
        raise
    notices = [
        f"Sidecar {session_id}: {fork.model}, {fork.agent.name} agent, in {project}",
        *plan.notices,
        *copy_notices(settings, fork),
    ]
    claude_reads_them = actor == "mcp" or (actor == "cli" and os.environ.get("CLAUDECODE"))
    if claude_reads_them and (aliases := config_update_notice(settings, project)):
        notices.append(aliases)
    return Launch(session_id, fork.mode, notices)
