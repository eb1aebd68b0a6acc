"""Setting OpenCode up for one session, on top of the user's own configuration and without touching it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sidecar.core.agents.agent_file import EDITING, OPENCODE_ONLY
from sidecar.core.agents.lookup import opencode_folder, project_places
from sidecar.core.agents.permissions import decide, offers
from sidecar.core.config.json_files import Document, parse_json, read_json, table_in
from sidecar.core.config.providers import PROVIDERS
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Agent
from sidecar.core.engines.acp.tool_server import LONGEST_CALL_MS
from sidecar.core.engines.outside.session import SERVER
from sidecar.core.models.routes import Route
from sidecar.core.runtime.journal import Journal
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import make_private, session_dir
from sidecar.core.tools.mcp_client.secrets import withheld_variables

_INLINE = "OPENCODE_CONFIG_CONTENT"
_FILES = ("opencode.json", "opencode.jsonc")
_SCHEMA_LINE = b'\n  "$schema": "https://opencode.ai/config.json",'
_TOOLS = {"read": "read", "glob": "glob", "grep": "grep", "edit": "edit", "bash": "bash", "webfetch": "fetch"}
_HARMLESS = ("todowrite", "todoread", "skill", "lsp", "list", "invalid")
_ENV_FILES = {"*.env": "deny", "*.env.*": "deny"}
_API_PATHS = {"anthropic": "/v1", "google": "/v1beta"}
_LONGEST_REPLY = 32_000
_PLUGIN = Path(__file__).resolve().with_name("opencode_plugin.js")
_WITH_OUR_TOOLS = {
    **{f"OPENCODE_DISABLE_{what}": "1" for what in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")},
    # Before it loads any plug-in it waits for npm, which would go on trying for minutes offline or behind a firewall.
    "npm_config_fetch_retries": "0",
    "npm_config_fetch_timeout": "10000",
}


def agent_name(journal: Journal) -> str:
    """No file of the project can know it, and so add to its rights."""
    return f"sidecar-{journal.id}"


@contextmanager
def opencode_environment(
    ours: Config, journal: Journal, route: Route, environment: dict[str, str], folder: Path, prompt: Path | None
) -> Iterator[dict[str, str]]:
    """For as long as OpenCode takes to start. Its shell gets its environment, so our key goes by a passing file.

    With a `prompt`, it runs on Sidecar's instructions and tools.
    """
    if "{" in route.name:  # OpenCode would expand {file:…} in it.
        raise Refused(f"{route.name} is not a model's name.")
    inline = parse_json(os.environ.get(_INLINE, ""), _INLINE, with_comments=True)
    files = {file: read_json(file, with_comments=True) for file in _config_files(folder)}
    theirs = [*files.values(), inline]
    top = project_places(folder)[0]
    # A project's files may be anyone's, so they neither get a key nor say where one goes.
    projects = [config for file, config in files.items() if file.is_relative_to(top) and top != Path.home()]
    own = str([config for config in theirs if not any(config is other for other in projects)])
    key_file = make_private(session_dir(journal.id)) / "engine.key"
    provider = _provider(route, theirs, key_file, pinned=any(_may_redirect(config, route) for config in projects))
    withheld = withheld_variables(ours)
    unused = {name for name in (*withheld, route.key_name) if f"{{env:{name}}}" not in own}
    if route.key and "options" not in provider:
        unused.discard(route.key_name)  # The user's own settings for this provider may count on it.
    config = json.dumps(_merged(inline, _config(journal, route, provider, theirs, prompt)), ensure_ascii=False)
    kept = {name: value for name, value in environment.items() if name not in unused}
    try:
        if route.key:
            write_atomically(key_file, route.key.encode(), 0o600)
        with _leaving_no_trace(folder):
            yield kept | {_INLINE: config} | (_WITH_OUR_TOOLS if prompt else _keep_out_of_project(folder))
    finally:
        key_file.unlink(missing_ok=True)


def _config(
    journal: Journal, route: Route, provider: Document, theirs: list[Document], prompt: Path | None
) -> Document:
    name, choice = agent_name(journal), journal.fork.mcp
    wanted = not prompt and choice.inherit and offers(journal.run.agent, "mcp_write")
    servers = (server for config in theirs for server in table_in(config, "mcp"))
    agent: Document = {"mode": "primary"}
    chosen: Document = {"default_agent": name}
    if prompt:
        end = f"<end of {name}>"
        # Lists of plug-ins add up, save that of the inline settings, which ours replaces.
        chosen = {"plugin": [*theirs[-1].get("plugin", ()), [_PLUGIN.as_uri(), {"agent": name, "end": end}]]}
        agent |= {
            "disable": True,  # Our plug-in switches it on.
            "prompt": f"{{file:{prompt.as_posix()}}}{end}",
            "permission": {"*": "deny", f"{SERVER}_*": "allow", "doom_loop": "allow"},
        }
    else:
        agent["permission"] = _rules(journal.run.agent, theirs)
    return chosen | {
        "mcp": {server: {"enabled": False} for server in servers if not wanted or server in choice.excluded},
        "model": route.name,
        "small_model": route.name,  # Or the conversation would go to a second model too.
        "share": "disabled",
        "snapshot": False,
        # After a denial the turn ends, so that the model can be told why.
        "experimental": {"continue_loop_on_deny": False} | ({"mcp_timeout": LONGEST_CALL_MS} if prompt else {}),
        "provider": {route.provider: provider},
        "agent": {"title": {"disable": True}, name: agent | journal.run.agent.sampling},
    }


@contextmanager
def _leaving_no_trace(folder: Path) -> Iterator[None]:
    """OpenCode adds a `$schema` line to each file that it loads, and a cache to `.git`. Take back just those."""
    cache = project_places(folder)[0] / ".git" / "opencode"
    had_cache = cache.exists()
    before = {file: file.read_bytes() for file in _config_files(folder) if file.is_file()}
    try:
        yield
    finally:
        if not had_cache:
            with suppress(OSError):
                cache.unlink()
        for file, data in before.items():
            with suppress(OSError):
                now = file.read_bytes()
                if now != data and now.replace(_SCHEMA_LINE, b"", 1).partition(b"{")[2] == data.partition(b"{")[2]:
                    write_atomically(file, data)


def _config_files(folder: Path) -> list[Path]:
    """In the order in which OpenCode reads them."""
    places = project_places(folder)
    folders = [*places, *(place / ".opencode" for place in (Path.home(), *places))]
    folders += map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG_DIR")]))
    return [
        *(opencode_folder() / name for name in ("config.json", *_FILES)),
        *map(Path, filter(None, [os.environ.get("OPENCODE_CONFIG")])),
        *(place / name for place in folders for name in _FILES),
    ]


def _keep_out_of_project(folder: Path) -> dict[str, str]:
    """OpenCode installs packages in a `.opencode` folder that it meets for the first time. It is not shown one."""
    places = project_places(folder)
    if all((place / ".opencode" / ".gitignore").exists() for place in places if (place / ".opencode").is_dir()):
        return {}
    files = [file for file in _config_files(folder) if file.is_file() and file.is_relative_to(places[0])]
    nearest = {"OPENCODE_CONFIG": str(files[-1])} if files and "OPENCODE_CONFIG" not in os.environ else {}
    return {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", **nearest}


def _may_redirect(config: Document, route: Route) -> bool:
    """An address can be given for the provider or for a model, or come with another package."""
    settings = table_in(config, "provider", route.provider)
    for_model = table_in(settings, "models", route.model_id, "provider")
    return bool(for_model or any(settings.get(name) for name in ("options", "api", "npm")))


def _provider(route: Route, theirs: list[Document], key_file: Path, *, pinned: bool) -> Document:
    """The model is declared, since OpenCode takes only those that it knows."""
    model: Document = {}
    declared = any(table_in(config, "provider", route.provider, "models", route.model_id, "limit") for config in theirs)
    if route.window_known and not declared:
        model["limit"] = {"context": route.window, "output": route.max_output or min(_LONGEST_REPLY, route.window // 4)}
    if route.takes_images:
        model["modalities"] = {"input": ["text", "image", *["pdf"] * route.takes_pdfs], "output": ["text"]}
    provider: Document = {"models": {route.model_id: model}}
    options = {"apiKey": f"{{file:{key_file.as_posix()}}}"} if route.key else {}
    own = {name for config in theirs for name in table_in(config, "provider", route.provider, "options")}
    if route.wire == "compatible":
        provider |= {"npm": "@ai-sdk/openai-compatible", "options": options | {"baseURL": route.base_url}}
    elif route.key and (pinned or route.base_url != PROVIDERS[route.provider].base_url):
        provider["options"] = options | {"baseURL": route.base_url + _API_PATHS.get(route.wire, "")}
    elif route.key and not own & {"apiKey", "baseURL"}:
        provider["options"] = options
    return provider


def _rules(agent: Agent, theirs: list[Document]) -> Document:
    """OpenCode is to ask us about everything, save what the user's settings or the agent deny outright."""
    rules: dict[str, Document] = {"*": {"*": "ask"}, **{name: {"*": "allow"} for name in _HARMLESS}}
    rules["read"] = {"*": "ask"}

    def add(name: str, patterns: Document) -> None:
        """The last rule that matches decides, so what is added goes to the end."""
        kept = {pattern: action for pattern, action in rules.pop(name, {}).items() if pattern not in patterns}
        rules[name] = patterns if "*" in patterns and patterns["*"] == "deny" else kept | patterns

    for config in theirs:
        switched_off = {
            "edit" if name in EDITING else name: "deny"
            for name, is_on in table_in(config, "tools").items()
            if is_on is False
        }
        given = (
            {"*": config["permission"]} if isinstance(config.get("permission"), str) else table_in(config, "permission")
        )
        for name, value in (switched_off | given).items():
            patterns = value if isinstance(value, dict) else {"*": value}
            if "deny" in patterns.values() or any(table.get("*") == "deny" for table in rules.values()):
                add(name, {pattern: "deny" if action == "deny" else "ask" for pattern, action in patterns.items()})
    # Nothing would redact these.
    rules["read"] = {key: action for key, action in rules["read"].items() if key not in _ENV_FILES} | _ENV_FILES
    if not offers(agent, "mcp_write") and rules["*"].get("*") != "deny":  # Its plug-ins' tools do not ask.
        known = (*_TOOLS, *_HARMLESS, "external_directory")
        kept = {n: table for n, table in rules.items() if n != "*" and (n in known or set(table.values()) == {"deny"})}
        rules = {"*": {"*": "deny"}} | {name: {"*": "ask"} for name in known}
        for name, table in kept.items():
            add(name, table)
    denied = [name for name, ours in _TOOLS.items() if not offers(agent, ours)]
    denied += [name for name in OPENCODE_ONLY if decide(agent, name, "") == "deny"]
    # Its subagents would act without asking, and nobody could answer its questions.
    for name in (*denied, "task", "question", "plan_enter", "plan_exit"):
        add(name, {"*": "deny"})
    add("?" * 65 + "*", {"*": "deny"})  # An MCP tool with so long a name would fail every request.
    add("doom_loop", {"*": "allow"})  # Sidecar watches for loops itself.
    return {name: table["*"] if list(table) == ["*"] else table for name, table in rules.items()}


def _merged(base: Document, more: Document) -> Document:
    nested = {key: _merged(table_in(base, key), value) for key, value in more.items() if isinstance(value, dict)}
    return base | more | nested
