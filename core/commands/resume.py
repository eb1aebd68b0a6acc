"""Letting an ended session go on, with its whole history."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sidecar.core.agents.in_copy import require_same_place
from sidecar.core.agents.instructions import instructions_for
from sidecar.core.agents.rules import finder_for, fitted, rules_notices
from sidecar.core.agents.rules_files import RulesFinder
from sidecar.core.commands.blob_builder import BlobBuilder
from sidecar.core.commands.refresh import Refresh, news_for_follow_up, news_limits
from sidecar.core.commands.run_settings import choose_agent, choose_route, is_alias, require_room, shell_notices
from sidecar.core.commands.start import Launch
from sidecar.core.config.option_checks import grace_seconds, timeout_minutes
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import estimate_tokens
from sidecar.core.domain import checks
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.options import ResumeOptions
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Actor, RulesFile
from sidecar.core.domain.wording import Command, Option
from sidecar.core.projections.rules import rules_sent
from sidecar.core.projections.run_settings import fork_of, settings_of
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import CRASHED, Store
from sidecar.core.worker.launcher import Worker


def resume(
    store: Store, config: Config, worker: Worker, session: Session, options: ResumeOptions, actor: Actor
) -> Launch:
    grace_seconds()
    if session.running:
        raise Refused(f"Session {session.id} is already running. Use ", Command("send"), " or ", Command("wait"), ".")
    if session.role == "council":
        if options.model or options.agent:
            raise Refused("A council keeps its models and agent. Resume one of its members to change those.")
        # With no question, only the members that did not finish go on. A refresh would make them all answer again.
        options = replace(options, headless=True, refresh=options.refresh and options.prompt is not None)
    starts = store.records(session.id, only=[e.Forked, e.Resumed, e.MessageSent])
    fork, before = fork_of(starts), settings_of(starts)
    if not Path(fork.project).is_dir():
        raise Refused(f"The folder of session {session.id} no longer exists: {fork.project}")
    words = [] if options.prompt is None else [e.MessageSent(text=checks.checked_prompt(options.prompt))]
    models = fork.members or [session.model if options.model is None else options.model]
    routes = [choose_route(config, model, fork.engine) for model in models]
    require_room(routes[0], estimate_tokens(options.prompt or ""))
    redact = redactor_for(config, Path(fork.project))
    agent = choose_agent(options, Path(fork.project), before.agent)
    require_same_place(fork, agent, session.id)
    is_still_alias = before.from_alias and before.model == session.model
    settings = {
        "model": ", ".join(route.name for route in routes),
        "from_alias": is_alias(config.settings, options.model) if options.model else is_still_alias,
        "agent": agent,
        "mode": "headless" if options.headless else "interactive",
        "timeout_minutes": timeout_minutes(options),
        "max_cost": checks.positive(Option("max_cost"), options.max_cost) or session.max_cost,
    }
    blobs, window = BlobBuilder(redact), min(route.window for route in routes)
    news = news_for_follow_up(starts, options, news_limits(window, images=routes[0].takes_images), blobs)
    finder = finder_for(fork)
    settings["rules"] = rules = fitted(_rules_now(finder, starts, news), window, redact)
    instructions = instructions_for(fork.model_copy(update=settings), redact)
    resumed = e.Resumed.model_validate(settings | {"instructions": blob_id(instructions), "pid": worker.claim()})
    with store.writing(session.id, actor, redact) as writer:
        if writer.exists and writer.session.running:  # Our worker has the lock, so that run's worker has died.
            writer.end("crashed", CRASHED)
        writer.append(resumed, *filter(None, [news.message]), *words, blobs=[instructions, *blobs.by_id.values()])
    notices = [
        f"Sidecar {session.id} resumed: {resumed.model}, {resumed.agent.name} agent, in {fork.project}",
        *news.notices,
        *rules_notices(rules),
        *finder.notices,
        *routes[0].notices,
        *config.settings.notices,
        *shell_notices(config.settings, resumed.agent, fork.engine, sandbox=fork.sandbox),
    ]
    return Launch(session.id, resumed.mode, notices)


def _rules_now(finder: RulesFinder, records: Sequence[e.Record], news: Refresh) -> list[RulesFile]:
    """Those that always hold are read again. The model keeps the others that it has, and gets those of the news."""
    always, known = finder.always(), {file.path for file in rules_sent(records)}
    kept = [file for file in settings_of(records).rules if file.on_demand]
    return [*always, *kept, *(file for file in finder.for_files(news.files) if file.path not in known)]
