import socket

import pytest

from sidecar.core.engines.builtin.request import UserMessage
from tests.support.provider import CutOff, Drop, HttpError, Reply, StreamError, call
from tests.support.talk import ANTHROPIC, DEEPSEEK, GOOGLE, MODELS, OLLAMA, OPENAI, OPENROUTER, SECRET

WRITING = call("read", path="src/cart.py")
PASSING = {
    "429": HttpError(429),
    "500": HttpError(500),
    "529": HttpError(529),
    "a gateway's page": HttpError(502, body="<html><h1>Bad Gateway</h1></html>"),
    "a page with status 200": HttpError(200, body="<html>Sign in to this network</html>"),
    "an error with status 200": HttpError(200, "Try again"),
    "dropped": Drop(),
    "ends at once": CutOff(Reply()),
    "ends in text": CutOff(),
    "ends in a call": CutOff(WRITING),
    "ends after a call": CutOff(WRITING, late=True),
    "breaks in text": CutOff(abrupt=True),
    "error at once": StreamError(reply=Reply()),
    "error in text": StreamError(),
    "error in a call": StreamError(reply=WRITING),
    "error of the 400 kind in text": StreamError(status=400),
}


@pytest.mark.parametrize("step", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_one_request_and_the_next_one_works(talk, provider, step):
    fault = talk.fault(step)
    assert fault.kind == "passing", fault.message
    assert (len(provider.requests), provider.rejections) == (1, [])
    assert talk.ask("Whole.").text == "Whole."


def test_an_error_inside_a_stream_is_quoted(talk):
    assert "The GPU fell over" in talk.fault(StreamError("The GPU fell over")).message


@pytest.mark.parametrize("status", [429, 503])
def test_the_providers_advice_on_waiting_is_passed_on(talk, status):
    assert talk.fault(HttpError(status, retry_after=7)).retry_after == 7


@pytest.mark.parametrize("model", [model for model in MODELS if model != OLLAMA])
def test_a_rejected_key_names_its_variable_and_is_never_shown(talk_to, model):
    talk = talk_to(model, key="a-wrong-key")
    fault = talk.fault()
    assert fault.kind == "lasting"
    assert talk.route.key_name in fault.message
    assert "a-wrong-key" not in fault.message


def test_a_providers_words_are_redacted_and_kept_short(talk):
    fault = talk.fault(HttpError(400, f"You sent {SECRET}\n" + "and more " * 5000))
    assert fault.kind == "rejected"
    assert "You sent [REDACTED] and more" in fault.message
    assert len(fault.message) < 800


def test_an_unknown_model_is_named(talk, provider):
    provider.unknown_models.add(talk.route.model_id)
    fault = talk.fault()
    assert fault.kind == "unknown_model"
    assert talk.route.name in fault.message
    assert "--model" in fault.message


def test_a_model_that_takes_no_tools_is_told_apart_and_answers_without_them(talk, provider):
    provider.models_without_tools.add(talk.route.model_id)
    assert talk.fault().feature == "tools"
    assert talk.ask("Fine.", tools=[]).text == "Fine."


@pytest.mark.parametrize("model", [*MODELS, "lmstudio/qwen3", "llamacpp/qwen3"])
def test_an_overflow_gives_the_window_where_it_is_stated(talk_to, provider, model):
    provider.window = 4096
    fault = talk_to(model).fault(messages=[UserMessage(["word " * 5000])])
    assert (fault.kind, fault.tokens) == ("overflow", None if model in (OPENAI, OLLAMA) else 4096)


def test_an_overflow_inside_a_stream_is_an_overflow(talk_to):
    step = StreamError("Your input exceeds the context window of this model.", Reply(), code="context_length_exceeded")
    assert talk_to(OPENAI).fault(step).kind == "overflow"


def test_openrouters_three_kinds_of_402_are_told_apart(talk_to, provider):
    talk = talk_to(OPENROUTER)
    said = "This request requires more credits. You requested up to 32000 tokens, but can only afford 1234."
    fault = talk.fault(HttpError(402, said))
    assert (fault.kind, fault.tokens) == ("output_limit", 1110)
    fault = talk.fault(HttpError(402, "In-flight requests hold your credits", retry_after=3), max_tokens=1234)
    assert (fault.kind, fault.retry_after, provider.requests[-1].body["max_tokens"]) == ("passing", 3, 1234)
    assert talk.fault(HttpError(402, "Insufficient credits")).kind == "lasting"


@pytest.mark.parametrize(
    ("model", "step"),
    [
        (OPENAI, HttpError(429, "You exceeded your current quota", code="insufficient_quota")),
        (OPENAI, StreamError("You exceeded your current quota", Reply(), code="insufficient_quota")),
        (ANTHROPIC, HttpError(400, "Your credit balance is too low to access the Anthropic API.")),
        (DEEPSEEK, HttpError(402, "Insufficient Balance")),
        (OPENROUTER, HttpError(403, "Key limit exceeded")),
        (
            GOOGLE,
            HttpError(
                429,
                body={
                    "error": {
                        "code": 429,
                        "status": "RESOURCE_EXHAUSTED",
                        "message": "Quota exceeded",
                        "details": [{"violations": [{"quotaId": "RequestsPerDay"}]}],
                    }
                },
            ),
        ),
    ],
)
def test_an_account_with_no_credit_is_a_lasting_fault(talk_to, model, step):
    fault = talk_to(model).fault(step)
    assert fault.kind == "lasting"
    assert "no credit" in fault.message


def test_a_local_server_that_is_not_running_is_named_with_the_way_to_start_it(talk_to):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unserved.getsockname()[1]}/v1"
        fault = talk_to(OLLAMA, base_url=address).fault()
    assert address in fault.message
    assert "ollama serve" in fault.message


@pytest.mark.parametrize(
    ("model", "changes"), [("openrouter/no-maker", {}), (OLLAMA, {"base_url": "localhost:11434/v1"})]
)
def test_a_route_that_cannot_work_is_a_lasting_fault(talk_to, model, changes):
    assert talk_to(model, **changes).fault().kind == "lasting"


def test_tokens_spent_on_a_failed_reply_are_reported(talk_to):
    assert talk_to(ANTHROPIC).fault(CutOff(Reply("Half of it", input_tokens=500))).usage.input_tokens == 500


def test_lm_studios_overflow_inside_a_stream_gives_the_window(talk_to):
    said = "Engine returned 400: request (29656 tokens) exceeds the available context size (8192 tokens)"
    fault = talk_to("lmstudio/qwen3").fault(StreamError(said, Reply()))
    assert (fault.kind, fault.tokens) == ("overflow", 8192)


def test_the_callers_own_error_is_not_blamed_on_the_provider(talk):
    talk.deltas = None
    with pytest.raises(AttributeError):
        talk.ask()
