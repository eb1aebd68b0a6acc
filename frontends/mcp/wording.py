"""Options and commands, as the tools name them."""

from pydantic.alias_generators import to_camel

from sidecar.core.domain.wording import Option, Term, command_line_terms, worded
from sidecar.frontends.mcp.tools import TOOLS

_RENAMED = {
    "cwd": "project",
    "position": "windowPosition",
    "session_id": "parentSession",
    "doubtful": "doubtful=true",
    "no_doubtful": "doubtful=false",
    "no_context": "includeContext=false",
}
_ARGUMENTS = {name: to_camel(name) for tool in TOOLS.values() for name in tool.arguments.model_fields} | _RENAMED


def in_tool_terms[Value](value: Value) -> Value:
    return worded(value, _tool_terms)


def _tool_terms(term: Term) -> str:
    """What no tool offers keeps its name on the command line, where the user can reach it."""
    if isinstance(term, Option):
        if term.name in _ARGUMENTS:
            return term.called(_ARGUMENTS[term.name])
    elif (tool := f"sidecar_{term.name}") in TOOLS:
        if term.session_id and term.option:
            return f"{tool} with {_tool_terms(Option(term.option, term.session_id))}"
        words = [tool, term.session_id and f"for {term.session_id}", term.given and f"with {_tool_terms(term.given)}"]
        return " ".join(filter(None, words))
    return command_line_terms(term)
