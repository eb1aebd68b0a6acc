"""Streams as compatible servers really send them."""

import json

import pytest

from tests.support.provider import Raw
from tests.support.talk import DEEPSEEK, OLLAMA, OPENROUTER

USAGE = {"choices": [], "usage": {"prompt_tokens": 90, "completion_tokens": 7}}
A, B = '{"path": "a"}', '{"path": "b"}'


@pytest.fixture(params=[OLLAMA, OPENROUTER, DEEPSEEK])
def talk(request, talk_to):
    return talk_to(request.param)


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


TWO_CALLS = {
    "both at index 0": [piece(A, "read", index=0, id="1"), piece(B, "read", index=0, id="2")],
    "in pieces at index 0": [piece(A[:4], "read", id="1"), piece(A[4:]), piece("", "read", id="2"), piece(B)],
    "no index and no id": [piece(A, "read"), piece(B, "read")],
    "one id for both": [piece(A, "read", id="0"), piece(B, "read", id="0")],
    "interleaved": [piece("", "read", id="1"), piece("", "read", id="2"), piece(A, id="1"), piece(B, id="2")],
    "the name in every piece": [
        piece(A[:4], "read"),
        piece(A[4:], "read"),
        piece("", "read"),
        piece(B, "read", index=1),
    ],
    "a new id in every piece": [piece(A[:4], "read", id="1"), piece(A[4:], id="2"), piece(B, "read", index=1, id="3")],
    "sent again whole": [piece(A, "read", id="1"), piece(A, "read", id="1"), piece(B, "read", index=1, id="2")],
    "sent again elsewhere": [piece(A, "read", id="1"), piece(A, "read", index=1, id="1"), piece(B, "read", index=2)],
    "arguments at another index": [piece("", "read", index=2, id="1"), piece(A, index=1), piece(B, "read", index=3)],
    "a placeholder first": [piece("{}", "read", id="1"), piece(A), piece(B, "read", index=1)],
    "objects for arguments": [piece(json.loads(A), "read"), piece(json.loads(B), "read", index=1)],
    "encoded twice": [piece(json.dumps(A), "read"), piece(json.dumps(B), "read", index=1)],
    "markup in the name": [piece(A, "read<|channel|>commentary"), piece(B, "functions.read", index=1)],
    "a finish reason after each": [piece(A, "read"), chunk("tool_calls"), piece(B, "read", index=1)],
}


@pytest.mark.parametrize("chunks", TWO_CALLS.values(), ids=TWO_CALLS)
def test_two_calls_stay_two(talk, chunks):
    reply = talk.ask(Raw.events(*chunks, chunk("stop"), "[DONE]"))
    assert [(call.name, call.arguments) for call in reply.calls] == [("read", {"path": "a"}), ("read", {"path": "b"})]


TEXT = [chunk(content="All "), chunk(content="well.")]
WHOLE = {"choices": [{"message": {"content": "All well."}, "finish_reason": "stop"}]}
WHOLE_REPLIES = {
    "no finish reason": Raw.events(*TEXT, USAGE, "[DONE]"),
    "no [DONE]": Raw.events(*TEXT, chunk("stop")),
    "an unusual finish reason": Raw.events(*TEXT, chunk("eos_token"), "[DONE]"),
    "a finish reason with no delta": Raw.events(*TEXT, {"choices": [{"delta": None, "finish_reason": "stop"}]}),
    "pings": Raw.events({"type": "ping"}, "null", "", *TEXT, "ping", {"choices": None}, "[DONE]"),
    "no blank lines or spaces": Raw("".join(f"data:{json.dumps(c)}\r\n" for c in (*TEXT, chunk("stop")))),
    "the whole message at the end too": Raw.events(*TEXT, WHOLE, "[DONE]"),
    "not streamed": Raw(json.dumps(WHOLE, indent=2), "application/json"),
}


@pytest.mark.parametrize("step", WHOLE_REPLIES.values(), ids=WHOLE_REPLIES)
def test_a_whole_reply_is_taken(talk, step):
    reply = talk.ask(step)
    assert (reply.text, reply.finish) == ("All well.", "stop")


BROKEN_REPLIES = {
    "it just stops": Raw.events(*TEXT, USAGE),
    "half an event": Raw.events(TEXT[0], '{"choices": [{"del', TEXT[1], chunk("stop"), "[DONE]"),
    "aborted": Raw.events(*TEXT, chunk("abort"), "[DONE]"),
    "an error as text": Raw.events(*TEXT, {"error": "The GPU fell over"}, "[DONE]"),
    "vLLM's error": Raw.events(*TEXT, {"object": "error", "message": "The GPU fell over"}, "[DONE]"),
    "llama.cpp's error": Raw('error: {"code": 500, "message": "The GPU fell over"}\n\ndata: [DONE]\n\n'),
    "a call that never came": Raw.events(*TEXT, chunk("tool_calls"), "[DONE]"),
}


@pytest.mark.parametrize("step", BROKEN_REPLIES.values(), ids=BROKEN_REPLIES)
def test_a_broken_reply_is_asked_for_again(talk, step):
    assert talk.fault(step).kind == "passing"


@pytest.mark.parametrize("reason", ["max_tokens", "model_length", "MAX_TOKENS"])
def test_other_names_for_the_output_limit_are_known(talk, reason):
    assert talk.ask(Raw.events(*TEXT, chunk(reason), "[DONE]")).finish == "length"


def test_a_running_total_of_tokens_counts_once(talk):
    assert talk.ask(Raw.events(*(USAGE | text for text in TEXT), USAGE, "[DONE]")).usage.input_tokens == 90


def test_a_line_separator_in_the_text_does_not_end_an_event(talk):
    step = Raw.events(json.dumps(chunk("stop", content="a\u2028b"), ensure_ascii=False))
    assert talk.ask(step).text == "a\u2028b"
