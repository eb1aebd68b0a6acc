"""The built-in agents, and what an agent may do."""

from fnmatch import fnmatchcase
from typing import Final

from sidecar.core.values import Action, Agent, Rule

# `edit` covers the write tool too; `outside` is a path that leaves the project; the MCP ones take a tool's name.
READING: Final = ("read", "glob", "grep", "git", "recall", "mcp_read")
WRITING: Final = ("edit", "bash", "fetch", "mcp_write")
PERMISSIONS: Final = (*READING, *WRITING, "outside", "subagent")

_STRENGTH: Final = {"deny": 0, "ask": 1, "allow": 2}
_BUILT_IN: Final[dict[str, tuple[Action, Action]]] = {
    "chat": ("ask", "ask"),
    "plan": ("deny", "deny"),
    "explore": ("deny", "deny"),
    "build": ("allow", "deny"),
    "general": ("allow", "deny"),
}
BUILT_IN_NAMES: Final = tuple(_BUILT_IN)


def built_in_agent(name: str) -> Agent:
    writing, outside = _BUILT_IN[name]
    return Agent(
        name=name,
        rules=(
            Rule(permission="*", action="allow"),
            *(Rule(permission=permission, action=writing) for permission in WRITING),
            Rule(permission="outside", action=outside),
        ),
    )


def decide(agent: Agent, permission: str, subject: str) -> Action:
    rules = (rule for rule in reversed(agent.rules) if _fits(rule.permission, permission))
    own: Action = next((rule.action for rule in rules if _fits(rule.pattern, subject)), "deny")
    return min(own, decide(agent.ceiling, permission, subject), key=_STRENGTH.__getitem__) if agent.ceiling else own


def offers(agent: Agent, permission: str) -> bool:
    """Whether any use of the permission might be granted."""
    if agent.ceiling and not offers(agent.ceiling, permission):
        return False
    for rule in reversed(agent.rules):
        if _fits(rule.permission, permission) and (rule.action != "deny" or rule.pattern == "*"):
            return rule.action != "deny"
    return False


def _fits(pattern: str, text: str) -> bool:
    """`git *` also fits `git` alone, as in OpenCode."""
    literal = pattern.replace("[", "[[]")
    return pattern == "*" or fnmatchcase(text, literal) or (pattern.endswith(" *") and fnmatchcase(text, literal[:-2]))
