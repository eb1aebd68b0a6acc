import json
import os
import subprocess
import sys
from typing import get_args

import pytest

from sidecar.core.domain.json_schema import portable
from sidecar.core.domain.values import Thinking
from sidecar.core.engines.builtin.request import ToolSpec
from tests.support.environment import ROOT
from tests.support.talk import (
    ALL_MODELS,
    ANTHROPIC,
    BUDGET_CLAUDE,
    DEEPSEEK,
    GOOGLE,
    OLLAMA,
    OPENAI,
    OPENROUTER,
    ROUTED_CLAUDE,
)

NODE = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}},
}
AWKWARD = [
    {},
    {"type": "object"},
    {"$ref": "#/$defs/Node", "$defs": {"Node": NODE}},
    {"anyOf": [{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {"const": 1}}}]},
    {"allOf": [{"properties": {"a": True}, "required": ["a", "gone"]}, {"properties": {"b": {"$ref": "#"}}}]},
    {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {
            "bare": {"type": "array"},
            "pair": {"type": "array", "items": [{"type": "string"}, {"type": "array"}]},
            "maybe": {"type": ["array", "string", "null"]},
            "optional": {"anyOf": [{"type": "integer", "exclusiveMinimum": 0}, {"type": "null"}], "default": None},
            "far": {"$ref": "https://example.com/schema.json"},
            "$ref": {"enum": ["", 1, None]},
        },
    },
]


@pytest.mark.parametrize("model", ALL_MODELS)
def test_any_tool_schema_is_accepted(talk_to, provider, model):
    tools = [ToolSpec(f"tool_{number}", "", schema) for number, schema in enumerate(AWKWARD)]
    talk_to(model).ask(tools=tools)
    assert provider.requests[0].tools == [tool.name for tool in tools]


def test_a_rewritten_schema_keeps_its_meaning():
    schema = {
        "properties": {
            "size": {"anyOf": [{"$ref": "#/definitions/Size"}, {"type": "null"}], "description": "How big."},
            "level": {"type": "integer", "enum": [1, 2]},
        },
        "required": ["size"],
        "definitions": {"Size": {"title": "Size", "enum": ["s", "m"]}},
    }
    assert portable(schema) == {
        "type": "object",
        "properties": {
            "size": {"type": "string", "enum": ["s", "m"], "description": "How big."},
            "level": {"type": "integer", "description": "(one of: [1, 2])"},
        },
        "required": ["size"],
    }


def test_nested_references_cannot_swell_a_schema():
    levels = {str(n): {"properties": {name: {"$ref": f"#/$defs/{n + 1}"} for name in "abcd"}} for n in range(30)}
    assert len(json.dumps(portable({"$ref": "#/$defs/0", "$defs": levels}))) < 20_000


@pytest.mark.parametrize("model", ALL_MODELS)
def test_every_thinking_level_is_accepted_with_any_output_limit(talk_to, provider, model):
    talk = talk_to(model, max_output=8192)
    for level in get_args(Thinking):
        for max_tokens in (None, 500):
            talk.ask(thinking=level, max_tokens=max_tokens)
    assert provider.rejections == []


@pytest.mark.parametrize(
    ("model", "level", "sent"),
    [
        (OPENAI, "minimal", '"effort":"low"'),
        (OPENAI, "xhigh", '"effort":"xhigh"'),
        (GOOGLE, "xhigh", ':"HIGH"'),
        (ANTHROPIC, "high", '"effort":"high"'),
        (BUDGET_CLAUDE, "low", '"budget_tokens":2048'),
        (OPENROUTER, "none", '"effort":"minimal"'),
        (OPENROUTER, "high", '"effort":"high"'),
        (OPENROUTER, "xhigh", '"effort":"xhigh"'),
        (GOOGLE, "none", ':"LOW"'),
        (OLLAMA, "none", '"reasoning_effort":"none"'),
        (OLLAMA, "xhigh", '"reasoning_effort":"high"'),
        (DEEPSEEK, "none", '"reasoning_effort":"none"'),
        (DEEPSEEK, "high", '"reasoning_effort":"high"'),
    ],
)
def test_thinking_moves_to_the_nearest_level_that_the_model_has(talk_to, provider, model, level, sent):
    talk_to(model).ask(thinking=level)
    assert sent in json.dumps(provider.requests[0].body, separators=(",", ":"))


@pytest.mark.parametrize(
    ("model", "thinking", "sent"),
    [
        (OPENROUTER, "medium", [0.25, 0.75]),
        ("google/gemini-2.5-flash", "medium", [0.25, 0.75]),
        ("openai/gpt-4.1", "medium", [0.25, 0.75]),
        (OPENAI, "medium", []),
        (BUDGET_CLAUDE, "none", []),
        (ANTHROPIC, "none", []),
        (DEEPSEEK, "none", [0.25, 0.75]),
        (OLLAMA, "medium", [0.25, 0.75]),
    ],
)
def test_sampling_is_sent_as_far_as_the_model_takes_it(talk_to, provider, model, thinking, sent):
    talk_to(model).ask(thinking=thinking, sampling={"temperature": 0.25, "top_p": 0.75})
    body = provider.requests[0].body
    settings = body.get("generationConfig", body)
    assert [settings[name] for name in ("temperature", "top_p", "topP") if name in settings] == sent


@pytest.mark.parametrize("model", [ANTHROPIC, BUDGET_CLAUDE, ROUTED_CLAUDE])
def test_claude_is_asked_to_cache_the_conversation(talk_to, provider, model):
    talk_to(model).ask()
    body = provider.requests[0].body
    assert "cache_control" in body or "cache_control" in json.dumps(body["messages"][-1])


def test_openai_gets_the_responses_api_with_a_cache_key_and_stores_nothing(talk_to, provider):
    talk_to(OPENAI).ask()
    [request] = provider.requests
    assert (request.protocol, request.body["store"], request.body["prompt_cache_key"]) == (
        "responses",
        False,
        "3fa81c07",
    )


def test_the_output_limit_leaves_most_of_a_small_window_for_input(talk_to, provider):
    talk_to(OLLAMA, window=8000, max_output=8000).ask()
    assert provider.requests[0].body["max_tokens"] == 2000


def test_a_remote_provider_is_reached_through_the_systems_proxy(talk_to, provider, monkeypatch):
    monkeypatch.setenv("http_proxy", provider.url)
    assert talk_to(OLLAMA, base_url="http://models.invalid/v1").ask("Fine.").text == "Fine."
    assert provider.requests[0].headers["host"] == "models.invalid"


ONE_REQUEST = """
import asyncio, gc, sys, types
gc.disable()
model, url, key = sys.argv[1:]
from tests.support.talk import Talk
provider = types.SimpleNamespace(base_url=lambda name: url, keys={}, script=lambda: None)
with asyncio.Runner() as runner:
    talk = Talk(runner, provider, model, key=key)
    talk.ask()
    runner.run(talk.client.close())
print(*sorted({"openai", "anthropic", "google.genai", "tiktoken"} & set(sys.modules)))
"""


@pytest.mark.parametrize(("model", "sdk"), [(OPENROUTER, "openai"), (ANTHROPIC, "anthropic"), (GOOGLE, "google.genai")])
def test_a_process_loads_one_sdk_prints_nothing_and_takes_nothing_from_the_environment(talk_to, provider, model, sdk):
    route = talk_to(model).route
    names = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID GOOGLE_API_KEY"
    names += " GEMINI_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_GENAI_API_VERSION OPENROUTER_APP_TITLE"
    environment = os.environ | dict.fromkeys(names.split(), "stray")
    for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "http_proxy"):
        environment[name] = f"{provider.url}/stray"
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        environment[name] = "X-Team: stray\nAuthorization: stray" + "\nanthropic-beta: stray" * name.startswith("ANTH")
    environment |= {"GOOGLE_GENAI_USE_VERTEXAI": "1", "GOOGLE_GENAI_CLIENT_MODE": "replay", "CLAUDECODE": "1"}
    command = [sys.executable, "-c", ONE_REQUEST, model, route.base_url, route.key]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (sdk, "")
    [request] = provider.requests
    assert "stray" not in f"{request.path} {request.headers} {request.body}"
