"""What a start would send, with no model called and nothing stored."""

import json
from concurrent.futures import Executor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from sidecar.core.agents.rules import rules_notices
from sidecar.core.commands.prepare_start import Plan, plan_session
from sidecar.core.commands.run_settings import choose_route
from sidecar.core.config.engine_programs import BUILTIN, has_own_tools
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import estimate_tokens
from sidecar.core.context.messages import as_text, opening_message
from sidecar.core.domain.clock import now
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.events import Forked, Record
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.options import StartOptions
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Message
from sidecar.core.models.prices import cost_of
from sidecar.core.models.routes import Route
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.review.fold_tool import review_tools
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.working_folder import WorkingFolder
from sidecar.core.store.store import Store
from sidecar.core.tools.toolbox import Toolbox, own_tools
from sidecar.core.tools.web_search import web_search_tools

# What the estimate for a whole run takes a model to do.
REQUESTS, OUTPUT_TOKENS, RESULT_TOKENS = 5, 500, 2000


@dataclass(frozen=True)
class DryRun:
    notices: list[str]
    instructions: str
    tools: list[dict[str, Any]]
    message: str
    tokens: int
    first_costs: dict[str, float | None]  # By model: the input of the first request.
    estimate: float | None
    requests: int  # How many the estimate takes a run to make.
    max_cost: float


def dry_run(store: Store, config: Config, options: StartOptions, actor: Actor) -> DryRun:
    return dry_run_of(store, config, plan_session(store, config, options, new_session_id(), actor, need_key=False))


def dry_run_of(store: Store, config: Config, plan: Plan) -> DryRun:
    fork, blobs, parts = plan.fork, plan.blobs, 1
    if fork.review and fork.members:  # Each reviewer is sent one part. The first stands for them all.
        parts = len(fork.review.parts)
        fork = fork.model_copy(update={"attachments": (*fork.attachments, fork.review.parts[0].text)})
    instructions = blobs.by_id[fork.instructions].decode()
    uses_our_tools = not has_own_tools(config.settings, fork.engine)
    tools = _offered_tools(store, config, fork, plan.routes[0], blobs.redact) if uses_our_tools else []
    background = blobs.tokens(fork.context.parts)
    tokens = estimate_tokens(instructions + json.dumps(tools) + fork.briefing) + blobs.tokens(fork.attachments)
    runs = [*[tokens + background] * parts, *([tokens + RESULT_TOKENS] if fork.cross_check else [])]
    growth = (OUTPUT_TOKENS + RESULT_TOKENS) * REQUESTS * (REQUESTS - 1) // 2
    costs = [
        cost_of(config.settings, route, "", opening * REQUESTS + growth, OUTPUT_TOKENS * REQUESTS, 0, 0)
        for route in plan.routes
        for opening in runs
    ]
    later = rules_notices(plan.rules.not_yet_given(), "Rules that are sent when the model opens a file that they cover")
    refusals: list[str] = []
    if any(route.wire == "codex" for route in plan.routes):
        plan.notices.append("On a subscription, Codex's use has no price, and the cost cap does not limit it.")
    for route in plan.routes:
        try:
            choose_route(config, route.name, fork.engine)
        except Refused as error:
            refusals.append(Message("A real start would be refused: ", error.message))
    return DryRun(
        notices=[
            f"Dry run: {fork.model}, {fork.agent.name} agent, in {fork.project}",
            *plan.notices,
            *later,
            *refusals,
        ],
        instructions=instructions,
        tools=tools,
        message=as_text(opening_message(fork, blobs.by_id.__getitem__)),
        tokens=runs[0],
        first_costs={route.name: cost_of(config.settings, route, "", runs[0], 0, 0, 0) for route in plan.routes},
        estimate=None if None in costs else sum(filter(None, costs)),
        requests=REQUESTS,
        max_cost=fork.max_cost,
    )


def _offered_tools(store: Store, config: Config, fork: Forked, route: Route, redact: Redactor) -> list[dict[str, Any]]:
    """From a run that never begins, so nothing is stored."""
    journal = Journal(store, [Record("", 1, now(), "cli", fork)], redact, Executor())
    folder = WorkingFolder(journal.id, fork)
    approvals = Approvals(journal, folder)
    tools = own_tools(journal, approvals, folder, lambda: config, None, AsyncExitStack())
    tools += web_search_tools(approvals, lambda: route, None) if fork.engine == BUILTIN else []
    tools += review_tools(journal, lambda: config, AsyncExitStack()) if fork.is_review else []
    offered = Toolbox(journal, folder, tools).offered
    return [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in offered]
