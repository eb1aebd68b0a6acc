import ssl

import httpx2
import pytest

from sidecar.core.context.messages import Media
from sidecar.core.engines.builtin.faults import to_fault
from sidecar.core.engines.builtin.request import ToolResult, UserMessage
from tests.support.provider import Call, HttpError, Raw, Reply
from tests.support.talk import ANTHROPIC, DEEPSEEK, GOOGLE, OLLAMA, OPENAI, OPENROUTER

TOO_LARGE = "Request too large for gpt in organization org-1 on tokens per min (TPM): Limit 30000, Requested 41234."


@pytest.mark.parametrize(
    ("model", "step", "kind", "tokens"),
    [
        (OPENROUTER, HttpError(402, "Prompt tokens limit exceeded: 30512 > 12044. Add credits"), "overflow", 12044),
        (OPENAI, HttpError(429, TOO_LARGE, code="rate_limit_exceeded"), "overflow", 30000),
        ("groq/llama", HttpError(413, TOO_LARGE), "overflow", 30000),
        ("qwen/max", HttpError(400, "Range of input length should be [1, 30720]"), "overflow", 30720),
        (DEEPSEEK, HttpError(400, "Invalid max_tokens value, the valid range is [1, 8192]"), "output_limit", 8192),
        (ANTHROPIC, HttpError(400, "max_tokens: 32000 > 8192, which is the maximum allowed"), "output_limit", 8192),
    ],
)
def test_a_stated_limit_is_read(talk_to, model, step, kind, tokens):
    fault = talk_to(model).fault(step)
    assert (fault.kind, fault.tokens) == (kind, tokens)


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Limit 30000, Used 29000. Please try again in 20s. Visit our site.", 20),
        ("Please try again in 1m3.5s.", 63.5),
        ("Please try again in 250ms.", 0.25),
        ("Please retry after 35 seconds.", 35),
        ("Please retry in 34.5s.", 34.5),
        ("Wait 2 minutes before retrying", 120),
        ("Try again later, or upgrade to 5 seats.", None),
    ],
)
def test_a_wait_that_is_only_in_the_text_is_read(talk, words, seconds):
    assert talk.fault(HttpError(429, words)).retry_after == seconds


@pytest.mark.parametrize(
    ("model", "step"),
    [
        ("groq/llama", HttpError(400, "Failed to call a function. Please adjust your prompt.", code="tool_use_failed")),
        ("lmstudio/qwen3", HttpError(400, "Model unloaded.")),
        (OPENROUTER, HttpError(400, "Provider returned error")),
        (OPENROUTER, HttpError(424, "Upstream failed")),
        (OLLAMA, HttpError(500, "The runner failed while sampling")),
        (GOOGLE, Raw.events({"candidates": [{"content": {"parts": [{"text": "Half"}]}, "finishReason": "OTHER"}]})),
        (GOOGLE, HttpError(499, "The operation was cancelled.")),
    ],
)
def test_what_another_try_can_mend_is_tried_again(talk_to, model, step):
    assert talk_to(model).fault(step).kind == "passing"


@pytest.mark.parametrize(
    ("model", "step", "cause"),
    [
        (GOOGLE, HttpError(429, "Your prepayment credits are depleted."), "no credit"),
        (GOOGLE, HttpError(429, "Your project has exceeded its monthly spending cap."), "no credit"),
        (GOOGLE, HttpError(400, "User location is not supported for the API use."), "this region"),
        (OPENROUTER, HttpError(429, "Rate limit exceeded: free-models-per-day"), "no credit or quota"),
        (OPENROUTER, HttpError(404, "No endpoints found matching your data policy"), "privacy settings"),
        (OPENROUTER, HttpError(404, "No allowed providers are available for the model."), "provider settings"),
    ],
)
def test_the_true_cause_is_named(talk_to, model, step, cause):
    assert cause in talk_to(model).fault(step).message


def test_an_untrusted_certificate_is_known_in_any_systems_words(talk_to):
    error = httpx2.ConnectError("Das Zertifikat wird nicht als vertrauenswürdig eingestuft")
    error.__context__ = ssl.SSLCertVerificationError(str(error))
    assert "is not trusted" in to_fault(error, talk_to(OPENAI).route, has_media=False).message


def test_results_go_back_in_the_order_of_the_calls(talk, provider):
    first, second = talk.ask(Reply(calls=[Call("read", {"path": "a"}), Call("read", {"path": "b"})])).calls
    talk.history[-2:] = [ToolResult(second.id, "read", "ok", "second"), ToolResult(first.id, "read", "ok", "first")]
    talk.ask()
    assert provider.requests[-1].tool_results == ["first", "second"]


@pytest.mark.parametrize(("counted", "window"), [(4096, 4096), (2050, 4096), (3100, 4096)])
def test_a_prompt_that_ollama_cut_is_seen_from_the_usage(talk_to, counted, window):
    fault = talk_to(OLLAMA).fault(Reply("Fine.", input_tokens=counted), messages=[UserMessage(["word " * 5000])])
    assert (fault.kind, fault.tokens) == ("cut", window)


def test_indentation_that_takes_few_tokens_is_not_taken_for_a_cut(talk_to):
    message = UserMessage([f"{' ' * 40}word\n" * 1000])
    assert talk_to(OLLAMA).ask(Reply("Fine.", input_tokens=2000), messages=[message]).text == "Fine."


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (HttpError(400, "messages.2.content.0.image.source.base64: image exceeds 5 MB maximum"), "bad_media"),
        (HttpError(400, "unknown variant `image_url`, expected `text`"), "bad_media"),
        (HttpError(413, body="<html>Request Entity Too Large</html>"), "bad_media"),
        (HttpError(500, "llama-vision failed. See the documentation."), "passing"),
        (HttpError(502, body="<html><body style='background-image: none'>Bad Gateway</body></html>"), "passing"),
    ],
)
def test_an_image_is_blamed_only_when_the_provider_blames_it(talk_to, step, kind):
    message = UserMessage(["Look.", Media(b"not a picture", "image/png")])
    assert talk_to("lab/llama-vision", takes_images=True).fault(step, messages=[message]).kind == kind


def test_a_prompt_that_is_only_a_little_too_long_is_seen_to_be_cut(talk_to):
    fault = talk_to(OLLAMA).fault(Reply("Fine.", input_tokens=4096), messages=[UserMessage(["word " * 3400])])
    assert fault.kind == "cut"
