"""Finding an agent by name: a built-in one, or one of OpenCode's or Claude Code's Markdown files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sidecar.core.agents.claude_agent import claude_agent, claude_agent_name
from sidecar.core.agents.permissions import BUILT_IN_NAMES, built_in_agent
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Agent, Rule, Sampling
from sidecar.core.system.paths import claude_dir, exists, repository_root
lazy from sidecar.core.agents.agent_file import AgentFile  # It takes 7 ms to load, and built-in agents need none of it.


def find_agent(name: str, project: Path) -> Agent:
    wanted = name.strip().lower()
    if wanted in BUILT_IN_NAMES:
        return built_in_agent(wanted)
    found = _agent_files(project).get(wanted)
    if not found and (claudes := _claudes_files(project).get(wanted)):
        return claude_agent(wanted, claudes)
    if not found:
        raise Refused(
            f"Unknown agent {name[:100]!r}. The agents are {', '.join(list_agents(project))}. "
            f"A custom one is a Markdown file in .claude/agents/, .opencode/agents/, "
            f"{claude_dir() / 'agents'} or {opencode_folder() / 'agents'}."
        )
    # As in OpenCode, an agent may do whatever its files do not restrict, and a nearer file adds to a farther one.
    rules = [Rule(permission="*", action="allow"), Rule(permission="outside", action="ask")]
    prompt, model = "", None
    sampling: Sampling = {}
    for path in found:
        file = AgentFile(path, from_project=not path.is_relative_to(opencode_folder()))
        if file.disabled:
            raise Refused(f"The agent {wanted} is disabled in {path}. Remove that line, or name another agent.")
        rules += [variant for rule in file.rules for variant in _from_project(rule, project)]
        prompt, model = file.prompt or prompt, file.model or model
        sampling |= file.sampling
    return Agent(name=wanted, rules=tuple(rules), prompt=prompt, model=model, sampling=sampling)


def _from_project(rule: Rule, project: Path) -> list[Rule]:
    """Tools name a path from the project; OpenCode does so from the repository's root, and people in other ways."""
    if rule.permission not in ("read", "edit"):
        return [rule]
    leads = (".", project.as_posix(), project.relative_to(project_places(project)[0]).as_posix())
    patterns = dict.fromkeys([rule.pattern, *(rule.pattern.removeprefix(f"{lead}/") for lead in leads)])
    return [rule.model_copy(update={"pattern": pattern}) for pattern in patterns]


def unread_files(agent: Agent, project: Path) -> list[Path]:
    """Those that bear a built-in agent's name, and so have no effect."""
    if agent.name in BUILT_IN_NAMES:
        with suppress(OSError):
            claudes = _claudes_files(project).get(agent.name)
            return [*_agent_files(project).get(agent.name, []), *filter(None, [claudes])]
    return []


def list_agents(project: Path) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN_NAMES, *sorted([*_agent_files(project), *_claudes_files(project)])]))


def opencode_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def project_places(project: Path) -> list[Path]:
    """The folders in which OpenCode looks for a project's files: from the repository's root down to it."""
    root = repository_root(project) or project
    return [place for place in (*reversed(project.parents), project) if place.is_relative_to(root)]


def _agent_files(project: Path) -> dict[str, list[Path]]:
    """OpenCode's, by name."""
    files: dict[str, list[Path]] = {}
    for folder, path in _markdown_files(project, opencode_folder(), ".opencode", ("agent", "agents")):
        files.setdefault(path.relative_to(folder).with_suffix("").as_posix().lower(), []).append(path)
    return files


def _claudes_files(project: Path) -> dict[str, Path]:
    """By name. Of several with one name, the nearest stands alone."""
    return {claude_agent_name(path): path for _, path in _markdown_files(project, claude_dir(), ".claude", ("agents",))}


def _markdown_files(project: Path, users: Path, hidden: str, names: tuple[str, ...]) -> Iterator[tuple[Path, Path]]:
    """With its folder: the user's, then the project's from its root inwards. A project's link cannot lead out of it."""
    places = [place / hidden for place in project_places(project.resolve())]
    root = places[0].parent
    for place in (users, *places):
        for folder in (place / name for name in names):
            for path in sorted(_files_under(folder)):
                counts = path.suffix.lower() == ".md" and (place not in places or path.resolve().is_relative_to(root))
                if counts and exists(path) and path.is_file():
                    yield folder, path


def _files_under(folder: Path) -> list[Path]:
    """Raises if the folder itself cannot be listed, since it may hold an agent's restrictions."""
    entries = list(folder.iterdir()) if exists(folder) and folder.is_dir() else []
    return [*entries, *(file for entry in entries if not entry.is_symlink() for file in entry.rglob("*"))]
