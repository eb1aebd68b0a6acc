"""The scripted provider is only a test of the client if it rejects what the real ones do."""

import httpx2
import pytest

from tests.support.provider import HttpError
from tests.support.talk import GOOGLE, OLLAMA

USER = {"role": "user", "content": "Hello."}
CALLING = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "read", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Done."}
USE = {"type": "tool_use", "id": "c1", "name": "read", "input": {}}
USED = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Done."}]}
FORGED = {"type": "thinking", "thinking": "Hm.", "signature": "AAAA"}
ASKED = {"role": "user", "parts": [{"text": "Hello."}]}
ANSWERED = {"role": "user", "parts": [{"functionResponse": {"name": "read", "response": {}}}]}
BARE_ARRAY = {"type": "object", "properties": {"a": {"type": "array"}}}
CHAT, GEMINI = "/chat/completions", "/v1beta/models/gemini-3:streamGenerateContent"


def claude_after(*blocks):
    return [USER, {"role": "assistant", "content": blocks}, USED]


def gemini_after(**signature):
    return [ASKED, {"role": "model", "parts": [{"functionCall": {"name": "read"}, **signature}]}, ANSWERED]


REJECTED = [
    ("openrouter", CHAT, {"messages": [USER, CALLING, USER]}, "did not have response"),
    ("openrouter", CHAT, {"messages": [USER, RESULT]}, "must answer"),
    ("ollama", CHAT, {"messages": [USER, {"role": "assistant", "content": ""}, USER]}, "must have content"),
    ("deepseek", CHAT, {"messages": [USER, CALLING, RESULT]}, "reasoning_content"),
    ("openai", CHAT, {"messages": [USER], "model": "gpt-5.3-codex"}, "v1/responses"),
    (
        "openai",
        "/responses",
        {"input": "Hi", "tools": [{"type": "function", "name": "a", "parameters": BARE_ARRAY}]},
        "missing items",
    ),
    (
        "openai",
        "/responses",
        {"input": "Hi", "tools": [{"type": "function", "name": "a.b", "parameters": {}}]},
        "tool name",
    ),
    ("openai", "/responses", {"input": [{"type": "reasoning", "id": "rs_1"}]}, "encrypted content"),
    ("anthropic", "/v1/messages", {"messages": claude_after(FORGED, USE)}, "signature"),
    ("anthropic", "/v1/messages", {"messages": [USER, USED]}, "unexpected"),
    (
        "anthropic",
        "/v1/messages",
        {"messages": claude_after(USE), "thinking": {"type": "enabled", "budget_tokens": 1024}},
        "must start with a thinking block",
    ),
    ("google", GEMINI, {"contents": gemini_after()}, "missing a thought_signature"),
    ("google", GEMINI, {"contents": gemini_after(thoughtSignature="AAAA")}, "Corrupted"),
]


def send(provider, name, path, body=None):
    headers = {"authorization": f"Bearer {provider.keys[name]}", "anthropic-version": "2023-06-01"}
    return httpx2.request(
        "POST" if body else "GET", provider.base_url(name) + path, json=body, headers=headers, verify=False
    )


@pytest.mark.parametrize(("name", "path", "body", "why"), REJECTED)
def test_a_request_that_a_real_provider_rejects_is_rejected(provider, name, path, body, why):
    assert send(provider, name, path, {"model": "m", "stream": True, "max_tokens": 2000} | body).is_client_error
    assert why in provider.rejections[0]


def test_steps_can_be_kept_for_one_of_several_conversations(provider, talk_to):
    provider.script("For Gemini.", when="gemini")
    provider.script(lambda request: f"For {request.model}.")
    assert [talk_to(model).ask().text for model in (OLLAMA, GOOGLE)] == ["For qwen3.", "For Gemini."]


def test_catalogues_and_key_checks_can_be_set(provider):
    provider.catalogues["google"] = ["gemini-3"]
    provider.balance = 0
    provider.pages["/openrouter/api/v1/key"] = HttpError(503)
    assert send(provider, "google", "/v1beta/models").json() == {"models": [{"name": "models/gemini-3"}]}
    assert send(provider, "deepseek", "/user/balance").json()["is_available"] is False
    assert send(provider, "openrouter", "/key").status_code == 503
