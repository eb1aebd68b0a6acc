"""The real Claude Code, with a scripted model behind it, forks its own live conversation."""

import json
import os
import re
import subprocess
import time

import pytest

from tests.support.environment import CLAUDE_OFFLINE, need
from tests.support.provider import Provider, call
from tests.support.transcripts import Transcript

FINDING = "The total forgets the tax."


@pytest.fixture
def claudes_model():
    with Provider() as model:
        yield model


@pytest.fixture
def claude(sidecar, claudes_model):
    def run(prompt, *options):
        command = [need("claude"), "-p", "--output-format", "json", "--permission-mode", "default"]
        finished = subprocess.run(
            [*command, *options, "--allowedTools", "Bash,mcp__sidecar"],
            input=prompt,
            cwd=sidecar.project,
            env=sidecar.environment | claudes_model.environment("anthropic") | CLAUDE_OFFLINE,
            capture_output=True,
            encoding="utf-8",
            timeout=150,
        )
        assert finished.returncode == 0, (finished.stdout, finished.stderr, claudes_model.rejections)
        return json.loads(finished.stdout)["session_id"]

    sidecar("setup", "--register")
    return run


def through_the_shell():
    return [call("Bash", command='sidecar start --no-ui --agent plan --prompt "Review the total"')]


def through_mcp():
    def wait(request):
        return call("mcp__sidecar__sidecar_wait", taskIds=re.findall(r'"taskId": "(\w+)"', request.tool_results[-1]))

    return [call("mcp__sidecar__sidecar_start", prompt="Review the total", agent="plan", noUi=True), wait]


# The server finds Claude Code among its ancestors, which a fork would only imitate.
@pytest.mark.parametrize("way", [through_the_shell, pytest.param(through_mcp, marks=pytest.mark.cold)])
def test_claude_forks_its_own_conversation_and_gets_the_fold(claude, claudes_model, sidecar, provider, home, way):
    claudes_model.script("The loop is quadratic.")
    session = claude("Why is the cart slow?")
    newer = Transcript(home, sidecar.project).turn("Plan my holiday", "Gladly.")
    os.utime(newer.path, (time.time() + 100,) * 2)
    provider.script(call("fold", findings=[FINDING]))
    claudes_model.script(*way(), "Gemini found a fault.")

    assert claude("Ask Gemini about the total", "--resume", session) == session

    [forked] = provider.requests
    assert "The loop is quadratic." in forked.text
    assert "Ask Gemini about the total" in forked.text
    assert "holiday" not in forked.text
    last = claudes_model.requests[-1]
    assert len(last.tool_results) == len(way())
    assert "[SIDECAR_FOLD]" in last.tool_results[-1]
    assert FINDING in last.tool_results[-1]
    assert [(row["parentSession"], row["project"]) for row in sidecar.listed()] == [(session, str(sidecar.project))]


def test_claude_is_offered_the_skill_and_the_tools_until_they_are_unregistered(claude, claudes_model, sidecar):
    claude("Hello")
    assert "sidecar: Fork this conversation to another model" in claudes_model.requests[-1].text
    assert {"mcp__sidecar__sidecar_start", "mcp__sidecar__sidecar_wait"} <= set(claudes_model.requests[-1].tools)
    sidecar("setup", "--unregister")
    claude("Hello")
    assert b"sidecar_start" not in claudes_model.requests[-1].raw
    assert "Fork this conversation" not in claudes_model.requests[-1].text
