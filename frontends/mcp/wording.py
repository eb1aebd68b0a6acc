"""Core's messages name the command line's options and commands. A caller over MCP needs the tools' names."""

import re

from pydantic.alias_generators import to_camel

_SAME_NAME = (
    *("prompt", "model", "models", "agent", "no-ui", "thinking", "timeout", "max-cost", "isolate", "engine", "status"),
    *("context-turns", "context-since", "context-max-tokens", "summary-length", "cowork-process", "limit"),
)
_ARGUMENTS = {option: to_camel(option.replace("-", "_")) for option in _SAME_NAME} | {
    "cwd": "project",
    "position": "windowPosition",
    "session-id": "parentSession",
    "no-context": "includeContext=false",
}
_COMMAND = re.compile(r"`sidecar (wait|send|abort|resume|list|apply|setup)\b[^`]*`")
_OPTION = re.compile(r"(?<![\w/-])--([a-z-]+)")


def in_tool_terms(message: str) -> str:
    return _OPTION.sub(lambda found: _ARGUMENTS.get(found[1], found[0]), _COMMAND.sub(r"sidecar_\1", message))
