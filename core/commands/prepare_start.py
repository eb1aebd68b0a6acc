"""From options to the event that starts a session. Nothing is stored or started here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sidecar.core.agents.in_copy import with_copy
from sidecar.core.agents.instructions import instructions_for
from sidecar.core.agents.lookup import unread_files
from sidecar.core.agents.permissions import built_in_agent, read_only
from sidecar.core.agents.rules import finder_for, fitted, rules_notices
from sidecar.core.agents.rules_files import RulesFinder
from sidecar.core.commands.attachments import read_file
from sidecar.core.commands.blob_builder import TEXT, BlobBuilder
from sidecar.core.commands.build_context import from_claude, from_session
from sidecar.core.commands.run_settings import (
    choose_agent,
    choose_route,
    engine_of,
    is_alias,
    require_room,
    shell_notices,
)
from sidecar.core.config.option_checks import project_folder, since_when, timeout_minutes
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import Limits, estimate_tokens
from sidecar.core.domain import checks
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import CLIENTS, CONTEXT_TOKENS, MAX_COST, SUMMARY_LENGTHS, THINKING, StartOptions
from sidecar.core.domain.review import Subject
from sidecar.core.domain.text import counted
from sidecar.core.domain.values import Actor, McpChoice
from sidecar.core.domain.wording import Option
from sidecar.core.hosts.mcp_servers import named_servers, parse_mcp_options
from sidecar.core.models.routes import Route
from sidecar.core.projections.run_settings import fork_of, settings_of
from sidecar.core.projections.session import project_session
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.review.conversation import requests_and_claims
from sidecar.core.store.store import Store
from sidecar.core.system.paths import own_project, repository_root, typed_path
from sidecar.core.workspace.orientation import orientation_in

MOST_MEMBERS = 8
TOOLS_TOKENS = 1500
LEAST_CONTEXT_TOKENS = 200
BACKGROUND_SHARE = 0.6  # Of what the window has left; the rest is room to work in.
REVIEW_BACKGROUND_SHARE = 0.25  # The change comes first.


@dataclass(frozen=True)
class Plan:
    fork: e.Forked
    routes: list[Route]
    blobs: BlobBuilder
    servers: dict[str, Any]
    notices: list[str]
    rules: RulesFinder


def plan_session(
    store: Store,
    config: Config,
    options: StartOptions,
    session_id: str,
    actor: Actor,
    *,
    need_key: bool = True,
    review: Subject | None = None,
) -> Plan:
    options = replace(options, headless=options.headless or options.models is not None)
    briefing = checks.checked_prompt(options.prompt)
    checks.window_position(options.position)
    turns = checks.positive_whole(Option("context_turns"), options.context_turns)
    since = since_when(options.context_since, Option("context_since"))
    most_tokens = checks.positive_whole(Option("context_max_tokens"), options.context_max_tokens) or CONTEXT_TOKENS
    if most_tokens < LEAST_CONTEXT_TOKENS:
        raise Refused(
            Option("context_max_tokens"),
            f" must be at least {LEAST_CONTEXT_TOKENS}. For no context, use ",
            Option("no_context"),
            ".",
        )
    old = _records_to_continue(store, options.continues_from) if options.continues_from else []
    chosen = (_kept_from(old) if old else _defaults(config.settings, options, session_id)) | _chosen(options)
    project = called_from = Path(chosen["project"])
    if review and (top := repository_root(project)):
        chosen["project"] = str(project := top / review.prefix)

    agent = choose_agent(options, project, chosen["agent"])
    if review and not review.runs_code:
        agent = agent.model_copy(update={"ceiling": built_in_agent("plan")})
    names = _council_models(options.models) or [agent.model if options.model is None else options.model]
    routes = [
        choose_route(config, chosen.get("model") if n is None else n, chosen["engine"], need_key=need_key)
        for n in names
    ]
    chosen["engine"] = engine_of(config.settings, routes, chosen["engine"], is_named=bool(options.engine))
    from_alias = all(is_alias(config.settings, name) for name in names)
    servers = named_servers(old[0].session_id) if old else {}
    servers |= parse_mcp_options(options.mcp, typed_path(options.mcp_config) if options.mcp_config else None)

    blobs = BlobBuilder(redactor_for(config, project))
    fork = e.Forked.model_validate(
        chosen
        | {
            "briefing": blobs.redact(briefing),
            "agent": agent,
            "model": ", ".join(route.name for route in routes),
            "members": [route.name for route in routes] if options.models else [],
            "from_alias": from_alias if any(names) or not old else settings_of(old).from_alias,
            "attachments": blobs.attachments([(str(f), read_file(Option("file"), f)) for f in options.files]),
            "instructions": "",
            "review": review,
            "orientation": orientation_in(project, blobs.redact),
        }
    )
    was_isolated = bool(old and fork_of(old).isolation and not fork_of(old).is_throwaway)
    fork = with_copy(config.settings, fork, session_id, isolate=options.isolate or was_isolated)
    tightest = min(routes, key=lambda route: route.window)
    finder = finder_for(fork)
    rules = [*finder.always(), *finder.for_files(_files_named(options, review, project))]
    fork = fork.model_copy(update={"rules": fitted(rules, tightest.window, blobs.redact)})
    instructions = blobs.add(instructions_for(fork, blobs.redact), TEXT)
    asked = estimate_tokens(fork.briefing) + blobs.tokens(fork.attachments)
    require_room(tightest, asked)
    room = int(
        (tightest.window - asked - blobs.tokens([instructions]) - TOOLS_TOKENS)
        * (REVIEW_BACKGROUND_SHARE if review else BACKGROUND_SHARE)
    )
    limits = Limits(
        min(most_tokens, max(LEAST_CONTEXT_TOKENS, room)), turns, since, any(route.takes_images for route in routes)
    )
    if old:
        context, notices, files = from_session(store, old, options, limits, blobs)
    else:
        context, notices, files = from_claude(
            options, called_from, actor, limits, blobs, requests_and_claims if review else None
        )
    if nearby := finder.for_files(files):
        fork = fork.model_copy(update={"rules": fitted([*rules, *nearby], tightest.window, blobs.redact)})
        instructions = blobs.add(instructions_for(fork, blobs.redact), TEXT)

    given = [instructions, *context.parts, *fork.attachments]
    context = context.model_copy(update={"redactions": blobs.secrets_removed(given, fork.briefing)})
    fork = fork.model_copy(update={"context": context, "instructions": instructions.blob})
    notices += _safety_notices(config.settings, fork, routes)
    notices += dict.fromkeys(notice for route in routes for notice in route.notices)
    notices += [*rules_notices(fork.rules), *finder.notices, *config.settings.notices]
    return Plan(fork, routes, blobs, servers, notices, finder)


def _files_named(options: StartOptions, review: Subject | None, project: Path) -> list[str]:
    """Those that are attached or reviewed."""
    reviewed = [(repository_root(project) or project) / path for path in review.paths] if review else []
    return [str(path) for path in (*reviewed, *(typed_path(file).absolute() for file in options.files))]


def _defaults(settings: Settings, options: StartOptions, session_id: str) -> dict[str, Any]:
    agent = "plan" if options.models is not None else "build" if options.headless else "chat"
    return {
        "project": str(own_project(session_id) if options.no_project else project_folder(options.cwd)),
        "agent": built_in_agent(agent),
        "engine": settings.engine or "builtin",
        "client": "cowork" if options.cowork_process else "code-local",
        "max_cost": MAX_COST,
        "personal_rules": options.include_context,
        "mcp": McpChoice(inherit=options.inherit_mcp, excluded=tuple(options.exclude_mcp)),
    }


def _records_to_continue(store: Store, prefix: str) -> list[e.Record]:
    return store.records(store.session(prefix).id)


def _kept_from(old: Sequence[e.Record]) -> dict[str, Any]:
    fork, session = fork_of(old), project_session(old, old[0].session_id)
    return {
        **{name: getattr(fork, name) for name in ("engine", "client", "summary_length", "sandbox", "mcp")},
        "personal_rules": fork.personal_rules,
        "project": str(project_folder(fork.project)),
        "agent": read_only(settings_of(old).agent) if fork.members else settings_of(old).agent,
        "model": fork.members[0] if fork.members else session.model,
        "thinking": session.thinking,
        "max_cost": session.max_cost,
        "continues_from": session.id,
    }


def _chosen(options: StartOptions) -> dict[str, Any]:
    chosen = {
        "mode": "headless" if options.headless else "interactive",
        "timeout_minutes": timeout_minutes(options),
        "max_cost": checks.positive(Option("max_cost"), options.max_cost),
        "thinking": checks.choice(Option("thinking"), options.thinking, THINKING),
        "summary_length": checks.choice(Option("summary_length"), options.summary_length, SUMMARY_LENGTHS),
        "client": checks.choice(Option("client"), options.client, CLIENTS),
        "engine": options.engine and options.engine.strip(),
        "sandbox": None if options.sandbox else False,
        "role": "council" if options.models else None,
        "cross_check": options.cross_check if options.models else None,
    }
    return {name: value for name, value in chosen.items() if value is not None}


def _council_models(models: Sequence[str] | None) -> list[str | None]:
    if models is None:
        return []
    names: list[str | None] = [name.strip() for entry in models for name in entry.split(",") if name.strip()]
    if not 2 <= len(names) <= MOST_MEMBERS:
        raise Refused(
            Option("models"),
            f" must name from 2 to {MOST_MEMBERS} models, as in ",
            Option("models", "gemini,gpt,deepseek"),
            ".",
        )
    return names


def _safety_notices(settings: Settings, fork: e.Forked, routes: Sequence[Route]) -> list[str]:
    notices = []
    media = [part for part in (*fork.context.parts, *fork.attachments) if part.media_type != TEXT]
    if fork.context.redactions:
        notices.append(f"Redacted: {counted(fork.context.redactions, 'secret')} removed.")
    if media:
        notices.append(f"Unchecked for secrets: {counted(len(media), 'image or PDF', 'images or PDFs')}.")
    for file in unread_files(fork.agent, Path(fork.project)):
        notices.append(f"{file} is not read: a file cannot change a built-in agent. Give it another name.")
    for route in routes:
        for part in fork.attachments:
            if part in media and not (route.takes_pdfs if part.media_type.endswith("pdf") else route.takes_images):
                notices.append(f"{route.name} is not known to take {part.media_type}, so it will not see {part.name}.")
        if not route.window_known:
            notices.append(f"The window of {route.name} is unknown; assuming {route.window:,} tokens.")
    return [*notices, *shell_notices(settings, fork.agent, fork.engine, sandbox=fork.sandbox)]
