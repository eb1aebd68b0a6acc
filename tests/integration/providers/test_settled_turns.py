import pytest

from sidecar.core.engines.builtin import settled_turns
from sidecar.core.engines.builtin.request import ToolResult, UserMessage
from tests.integration.providers.test_history import IMAGE, WORKING
from tests.support.provider import HttpError, Reply, call
from tests.support.talk import ALL_MODELS, OLLAMA

STEPS = [WORKING, call("read", path="é"), Reply("An answer.")]


def grow(talk, steps, reasons_from=0):
    for number in range(steps):
        reply = talk.ask(STEPS[number % 3 if number >= reasons_from else 1])
        if number % 6 == 1:
            talk.history[-1] = ToolResult(reply.calls[0].id, "read", "ok", "A picture.", [IMAGE])
        if number % 4 == 0 or not reply.calls:
            talk.history.append(UserMessage([f"Message {number}"]))


@pytest.mark.parametrize("model", [*ALL_MODELS, "openrouter/mistralai/devstral-2512"])
@pytest.mark.parametrize("reasons_from", [0, 20])
def test_a_long_sessions_request_is_the_same_as_one_made_from_scratch(talk_to, provider, model, reasons_from):
    long, fresh = talk_to(model, takes_images=True), talk_to(model, takes_images=True)
    grow(long, 30, reasons_from)
    fresh.history = list(long.history)
    long.fault(HttpError(500))
    long.ask()
    fresh.ask()
    assert provider.requests[-2].body == provider.requests[-1].body


@pytest.mark.parametrize("model", ALL_MODELS)
def test_the_libraries_convert_only_the_latest_turns(talk_to, provider, monkeypatch, model):
    talk = talk_to(model, takes_images=True)
    grow(talk, 20)
    monkeypatch.setattr(settled_turns.SettledTurns, "complete", lambda _, body: body)
    talk.ask()
    assert "Message 4" not in provider.requests[-1].text


def test_a_history_that_was_trimmed_is_sent_as_it_now_is(talk_to, provider):
    talk = talk_to(OLLAMA)
    grow(talk, 20)
    talk.history = [UserMessage(["A summary."])]
    talk.ask()
    assert provider.requests[-1].turns == [("user", "A summary.")]
