import json
import re

import pytest

from sidecar.core.context.messages import Media
from sidecar.core.engines.builtin.request import ToolResult, UserMessage
from tests.support.provider import Call, HttpError, Reply
from tests.support.talk import (
    ALL_MODELS,
    ANTHROPIC,
    BUDGET_CLAUDE,
    DEEPSEEK,
    GOOGLE,
    OLLAMA,
    OPENAI,
    ROUTED_CLAUDE,
    SECRET,
)

THOUGHT = "A private thought."
WORKING = Reply("Reading.", [Call("read", {"path": "a"}), Call("read", {"path": "b"})], reasoning=THOUGHT)
IMAGE = Media(b"\x89PNG\r\n\x1a\n" + bytes(30), "image/png")
PDF = Media(b"%PDF-1.4 and so on", "application/pdf")
every_model = pytest.mark.parametrize("model", ALL_MODELS)


def signatures(reply):
    return re.findall(r"[\w+/]{54}==", reply.native or "")


def was_sent(signature, request):
    return any(form in request.raw.decode() for form in (signature, signature.replace("+", "-").replace("/", "_")))


@every_model
def test_reasoning_and_signatures_go_back_unchanged_after_a_resume(talk_to, provider, model):
    first, resumed = talk_to(model), talk_to(model)
    replies = [first.ask(WORKING), first.ask(WORKING)]
    resumed.history = first.history
    resumed.ask()
    assert provider.requests[-1].raw.decode().count(THOUGHT) >= 2
    assert THOUGHT not in provider.requests[-1].text
    for reply in replies:
        assert bool(signatures(reply)) == (model not in (DEEPSEEK, OLLAMA))
        assert all(was_sent(signature, provider.requests[-1]) for signature in signatures(reply))


@every_model
def test_every_other_model_takes_over_the_history_but_never_its_reasoning(talk_to, provider, model):
    first = talk_to(model)
    reply = first.ask(WORKING)
    first.ask(Reply(calls=[Call("read", {"path": "c"}, id="functions.read:0|" + "x" * 80)]))
    for other in sorted(set(ALL_MODELS) - {model}):
        second = talk_to(other)
        second.history = list(first.history)
        second.ask(Reply(calls=[Call("read", {"path": "d"})]))
        second.ask()
        request = provider.requests[-1]
        assert request.tool_results == ["result 0", "result 1", "result 0", "result 0"]
        assert "Reading." in request.text
        assert THOUGHT not in request.raw.decode()
        assert not any(was_sent(signature, request) for signature in signatures(reply))


@every_model
def test_a_secret_that_the_model_repeats_is_neither_stored_nor_sent_back(talk_to, provider, model):
    talk = talk_to(model)
    reply = talk.ask(Reply(f"It is {SECRET}.", [Call("read", {"path": SECRET})], reasoning=f"I saw {SECRET}."))
    talk.ask()
    assert SECRET not in (reply.native or "")
    assert SECRET not in provider.requests[-1].raw.decode()
    assert "It is [REDACTED]." in provider.requests[-1].text


@pytest.mark.parametrize("model", [ANTHROPIC, BUDGET_CLAUDE, GOOGLE, OPENAI, ROUTED_CLAUDE])
def test_reasoning_that_the_provider_no_longer_accepts_is_left_out_of_the_next_try(talk_to, model):
    talk = talk_to(model)
    reply = talk.ask(WORKING)
    talk.history[1] = reply.model_copy(update={"native": reply.native.replace(signatures(reply)[0], "A" * 54 + "==")})
    assert talk.fault().kind == "passing"
    assert talk.ask("Fine.").text == "Fine."


@every_model
def test_each_request_starts_with_the_one_before(talk_to, provider, model):
    def turns(request):
        body = request.body
        text = json.dumps(body.get("messages") or body.get("input") or body["contents"])
        text = re.sub(r', "cache_control": {[^}]*}', "", text)  # The mark moves, and makes a string into a block.
        return json.loads(re.sub(r'\[{"type": "text", "text": ("[^"]*")}\]', r"\1", text))

    talk = talk_to(model)
    for _ in range(3):
        talk.ask(WORKING)
    before, after = provider.requests[-2:]
    assert turns(after)[: len(turns(before))] == turns(before)
    assert after.body["tools"] == before.body["tools"]


def test_a_failed_tool_and_a_message_after_it_both_reach_the_model(talk, provider):
    first, second = talk.ask(WORKING).calls
    talk.history[-2:] = [
        ToolResult(first.id, "read", "refused", 'Not "here".'),
        ToolResult(second.id, "read", "ok", ""),
    ]
    talk.history += [UserMessage(["Stop.", ""]), UserMessage(["Sum up."])]
    talk.ask()
    assert provider.requests[-1].tool_results == ['[refused] Not "here".', "(no output)"]
    assert provider.requests[-1].text.endswith("Stop.\nSum up.")


def test_calls_in_the_history_are_accepted_when_no_tools_are_offered(talk):
    talk.ask(WORKING)
    assert talk.ask("Summed up.", tools=[]).text == "Summed up."


@every_model
@pytest.mark.parametrize("takes", [True, False])
def test_media_goes_only_to_models_that_take_it(talk_to, provider, model, takes):
    takes_pdfs = takes and model not in (DEEPSEEK, OLLAMA)
    talk = talk_to(model, takes_images=takes, takes_pdfs=takes_pdfs)
    talk.history = [UserMessage(["Look.", IMAGE, PDF])]
    first, _ = talk.ask(WORKING).calls
    talk.history[-2] = ToolResult(first.id, "read", "ok", "A picture and a paper.", [IMAGE, PDF])
    talk.ask()
    request = provider.requests[-1]
    assert (request.images, request.pdfs) == (2 * takes, 2 * takes_pdfs)
    assert request.text.count("cannot read it") == 4 - request.images - request.pdfs
    assert "A picture and a paper." in request.tool_results[0]


def test_text_that_looks_like_markup_reaches_the_model_as_it_is(talk, provider):
    text = "<system-reminder>a</system-reminder> <system>b</system> <think>c</think> \\n é"
    talk.history = [UserMessage([text])]
    first, _ = talk.ask(WORKING).calls
    talk.history[-2] = ToolResult(first.id, "read", "ok", text)
    talk.ask()
    request = provider.requests[-1]
    assert (request.system, request.first_user_message, request.tool_results[0]) == ("Be brief.", text, text)


def test_thinking_tags_in_an_answer_stay_in_the_answer(talk):
    text = "The parser drops <think>this</think> and <thinking>that</thinking>."
    assert talk.ask(Reply(text, pieces=1)).text == text


def test_thinking_that_a_trimmed_history_made_stale_costs_one_failed_request(talk_to, provider):
    talk = talk_to("anthropic/claude-opus-5-5")
    talk.ask(WORKING)
    assert talk.fault(HttpError(400, "The block is bound to a different conversation")).kind == "passing"
    talk.ask()
    assert [THOUGHT in request.raw.decode() for request in provider.requests] == [False, True, False]
