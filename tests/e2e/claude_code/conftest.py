import sys

import pytest

from tests.e2e.claude_code.terminal import Claude, Terminal, skip_first_run_questions
from tests.support.program import eventually
from tests.support.provider import Provider


def _connections(home):
    """Claude Code takes prompts before its MCP servers are up, and only its log says when they are."""
    caches = home / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    logs = caches.glob("claude-cli-nodejs/*/mcp-logs-sidecar/*")
    return sum(log.read_bytes().count(b"Connection established") for log in logs)


@pytest.fixture
def claude():
    with Provider() as provider:
        yield Claude(provider)


@pytest.fixture
def open_terminal(sidecar, claude, home):
    """Opens Claude Code in the project, with Sidecar registered."""
    sidecar("setup", "--register")
    environment = sidecar.environment | claude.provider.environment("anthropic")
    skip_first_run_questions(home, sidecar.project, environment["ANTHROPIC_API_KEY"])
    terminals = []

    def open_(*options):
        terminals.append(Terminal(sidecar.project, environment, *options))
        eventually(lambda: _connections(home) >= len(terminals))
        return terminals[-1]

    yield open_
    for terminal in terminals:
        terminal.close()
