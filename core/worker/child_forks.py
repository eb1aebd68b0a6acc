"""The event that starts a session's child."""

import os
from typing import Any

from sidecar.core.agents.in_copy import with_copy
from sidecar.core.agents.instructions import instructions_for, may_write
from sidecar.core.agents.rules import fitted
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import blob_id
from sidecar.core.hosts.mcp_servers import named_servers, save_named_servers
from sidecar.core.models.engine_routes import engine_for
from sidecar.core.models.routes import describe_model
from sidecar.core.projections.run_settings import fork_of, settings_of
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.store.store import Store
from sidecar.core.store.writer import Writer
from sidecar.core.workspace.copy.copy import Copy, home_of

MOST_DEPTH = 2
MOST_SUBAGENTS = 16  # Of one session, over its life.
MOST_AT_ONCE = 8


def with_instructions(config: Config, fork: e.Forked, redact: Redactor) -> tuple[e.Forked, bytes]:
    fork = fork.model_copy(update={"rules": fitted(fork.rules, describe_model(config, fork.model).window, redact)})
    instructions = instructions_for(fork, redact)
    return fork.model_copy(update={"instructions": blob_id(instructions)}), instructions


def require_room_for_subagent(store: Store, parent_id: str) -> None:
    depth, ancestor = 0, store.session(parent_id)
    if ancestor.role == "council":
        raise Refused("A council has members, not subagents. Name one of its members as the parent.")
    while ancestor.role == "subagent" and ancestor.parent_id:
        depth, ancestor = depth + 1, store.session(ancestor.parent_id)
    if depth >= MOST_DEPTH:
        raise Refused(f"Subagents go only {MOST_DEPTH} deep. Do this work in the session itself.")


def fork_child(
    config: Config, parent: Writer, child_id: str, redact: Redactor, checks_for: str | None = None, **own: Any
) -> None:
    """Start a child that is like its parent in all but `own`. Whoever will run it already holds its lock."""
    records = parent.records()
    terms = settings_of(records)
    if own["role"] == "subagent":
        started = {r.event.child_id for r in records if isinstance(r.event, e.ChildStarted)}
        ended = {r.event.child_id for r in records if isinstance(r.event, e.ChildEnded)}
        if len(started) >= MOST_SUBAGENTS or len(started - ended) >= MOST_AT_ONCE:
            raise Refused(f"A session can have {MOST_SUBAGENTS} subagents, and {MOST_AT_ONCE} of them at once.")
    inherited = {
        "mode": terms.mode,
        "rules": terms.rules,
        "max_cost": parent.session.max_cost,
        "thinking": parent.session.thinking,
        "timeout_minutes": None,
        "pid": os.getpid(),
        "parent_id": parent.session.id,
        "continues_from": None,
        "imported_from": None,
        "members": (),
    }
    fork = fork_of(records).model_copy(update=inherited | own)
    fork = fork.model_copy(update={"engine": engine_for(config.settings, fork.model, fork.engine)})
    if "isolation" not in own:
        source = Copy.load(home_of(fork.isolation)) if fork.isolation else None
        fork = with_copy(
            config.settings, fork, child_id, isolate=fork.role == "member" and may_write(fork.agent), source=source
        )
    fork, instructions = with_instructions(config, fork, redact)
    save_named_servers(child_id, named_servers(parent.session.id))
    parent.other(child_id).append(fork, blobs=[instructions])
    parent.append(
        e.ChildStarted(
            child_id=child_id, role=fork.role, agent=fork.agent.name, model=fork.model, checks_for=checks_for
        )
    )
