"""Codex's settings for one thread. They lie on top of the user's, which are not changed."""

from sidecar.core.agents.instructions import may_write
from sidecar.core.agents.permissions import offers
from sidecar.core.config.json_files import Document, table_in
from sidecar.core.engines.outside.session import SERVER
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.results import SHOWN_CHARS
from sidecar.core.tools.toolbox import Toolbox

# These would act where Sidecar cannot follow, or never give up.
_ALWAYS_OFF = ("multi_agent", "multi_agent_v2", "goals", "memories", "unbounded_connection_retries")
_UNASKED_TOOLS = ("apps", "browser_use", "computer_use", "image_generation", "tool_suggest")
_OTHER_TOOLS = ("shell_tool", "unified_exec", "shell_snapshot", "view_image", "sleep_tool", "hooks")
_SUM_UP = "Sum up this conversation for whoever goes on with it: the task, what was done and found, and what is left."


def with_our_tools(instructions: str, toolbox: Toolbox, theirs: Document, skills: Document) -> Document:
    """`theirs` and `skills` are the user's configuration and skills, as Codex reports them."""
    # Even a skill that is not listed is sent whole when any text holds its `$name`.
    skills_off = [{"name": skill["name"], "enabled": False} for place in skills["data"] for skill in place["skills"]]
    tools = [
        {"type": "function", "name": tool.name, "description": tool.description, "inputSchema": tool.schema}
        for tool in toolbox.offered
    ]
    config = _common(theirs, features_off=(*_UNASKED_TOOLS, *_OTHER_TOOLS)) | {
        # Inside its code-running tool, a long call would be left running and a long result cut.
        "features.code_mode": {"direct_only_tool_namespaces": [SERVER]},
        "tool_output_token_limit": SHOWN_CHARS,
        "web_search": "disabled",
        "project_doc_max_bytes": 0,
        "skills": {"include_instructions": False, "bundled": {"enabled": False}, "config": skills_off},
        "include_permissions_instructions": False,
        "include_environment_context": False,
    }
    if theirs.get("compact_prompt") or theirs.get("experimental_compact_prompt_file"):
        config["compact_prompt"] = _SUM_UP
    return {
        "config": config,
        "baseInstructions": instructions,
        "developerInstructions": "",
        "dynamicTools": [{"type": "namespace", "name": SERVER, "description": "Work in the project.", "tools": tools}],
        "environments": [],  # Its patch tool cannot be taken away, but this leaves it no files to work on.
        "sandbox": "read-only",
        "approvalPolicy": "never",
    }


def with_own_tools(journal: Journal, instructions: str, theirs: Document) -> Document:
    agent = journal.run.agent
    no_web = {} if offers(agent, "fetch") else {"web_search": "disabled"}
    return {
        "config": _common(theirs, features_off=_UNASKED_TOOLS) | no_web,
        "developerInstructions": instructions,
        "sandbox": "workspace-write" if may_write(agent) else "read-only",
        "approvalPolicy": "untrusted",
        "approvalsReviewer": "user",
    }


def _common(theirs: Document, features_off: tuple[str, ...]) -> Document:
    return {
        **{f"features.{name}": False for name in (*_ALWAYS_OFF, *features_off)},
        "agents.enabled": False,
        "tools.experimental_request_user_input.enabled": False,
        "mcp_servers": {name: {"enabled": False} for name in table_in(theirs, "mcp_servers")},
        "notify": [],
    }
