"""Choosing a run's agent and model, for a start and a resume alike."""

from collections.abc import Sequence
from pathlib import Path

from sidecar.core.agents.lookup import find_agent
from sidecar.core.agents.permissions import offers
from sidecar.core.config.engine_programs import BUILTIN, engine_command, has_own_tools
from sidecar.core.config.settings import Settings
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import ResumeOptions
from sidecar.core.domain.values import Agent
from sidecar.core.domain.wording import Option
from sidecar.core.models.engine_routes import engine_for, route_on
from sidecar.core.models.routes import Route
from sidecar.core.workspace.sandbox.confinement import sandbox_notice


def choose_agent(options: ResumeOptions, project: Path, default: Agent) -> Agent:
    if options.agent is not None and not options.agent.strip():
        raise Refused(
            Option("agent"), " cannot be empty. Name chat, plan, verify, build, explore, general or a custom agent."
        )
    agent = find_agent(options.agent.strip(), project) if options.agent else default
    if options.headless and agent.name == "chat":
        raise Refused(
            Option("agent", "chat"),
            " requires interactive mode, since it asks before it writes. Drop ",
            Option("no_ui"),
            " (a council has no window), or name another agent: ",
            Option("agent", "plan"),
            " reads only, ",
            Option("agent", "build"),
            " may write.",
        )
    return agent


def choose_route(config: Config, model: str | None, engine: str, *, need_key: bool = True) -> Route:
    """Refuses if the program that would run the model is missing."""
    _require_engine(config.settings, engine)
    route = route_on(config, model, engine, need_key=need_key)
    _require_engine(config.settings, engine_for(config.settings, route.name, engine))
    return route


def engine_of(settings: Settings, routes: Sequence[Route], engine: str, *, is_named: bool) -> str:
    """That of a new session. A council's members each get their own."""
    engines = {engine_for(settings, route.name, engine) for route in routes}
    if is_named and engines == {BUILTIN} and engine != BUILTIN:
        raise Refused(f"Codex runs only OpenAI's models, and {routes[0].name} is not one. Drop ", Option("engine"), ".")
    return engines.pop() if len(engines) == 1 else BUILTIN


def require_room(route: Route, tokens: int) -> None:
    if route.window_known and tokens > route.window:
        raise Refused(
            f"The prompt and its files are about {tokens:,} tokens, and {route.name} takes {route.window:,}."
            " Let the model read the files itself, or choose one with a larger window."
        )


def is_alias(settings: Settings, model: str | None) -> bool:
    return "/" not in (model or settings.default or "")


def _require_engine(settings: Settings, engine: str) -> None:
    if engine != BUILTIN:
        engine_command(settings, engine)


def shell_notices(settings: Settings, agent: Agent, engine: str, *, sandbox: bool) -> list[str]:
    if has_own_tools(settings, engine):
        return [f"Engine: {engine}. Its tools run outside Sidecar's sandbox and redaction."]
    notice = sandbox_notice(sandbox) if offers(agent, "bash") else None
    return [notice] if notice else []
