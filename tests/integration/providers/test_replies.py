import asyncio
import threading

import pytest

from tests.support.provider import Call, Hang, Reply, call
from tests.support.talk import GOOGLE, MODELS, OPENROUTER

NOT_GEMINI = [model for model in MODELS if model != GOOGLE]


def test_a_reply_arrives_whole_and_as_deltas(talk, provider):
    step = Reply("Größe is 大 🙂.", reasoning="Let me see.", input_tokens=900, cached_tokens=600, output_tokens=40)
    step.model = "the-real-one"
    reply = talk.ask(step)
    assert (reply.text, reply.reasoning, reply.finish) == (step.text, "Let me see.", "stop")
    assert (reply.model, reply.answered_by) == (talk.route.name, "the-real-one")
    assert (reply.usage.input_tokens, reply.usage.cache_read_tokens, reply.usage.output_tokens) == (900, 600, 40)
    assert (reply.usage.cost, reply.usage.billed) == (None, False)
    assert "".join(text for kind, text in talk.deltas if kind == "text") == step.text
    assert "".join(text for kind, text in talk.deltas if kind == "reasoning") == "Let me see."
    [request] = provider.requests
    assert (request.system, request.first_user_message, request.tools) == ("Be brief.", "Check the cart.", ["read"])


def test_parallel_calls_come_in_order_and_their_results_go_back(talk, provider):
    reply = talk.ask(Reply("Reading.", [Call("read", {"path": "a"}), Call("read", {"path": "b"})]))
    assert [(call.name, call.arguments) for call in reply.calls] == [("read", {"path": "a"}), ("read", {"path": "b"})]
    talk.ask()
    assert provider.requests[-1].tool_results == ["result 0", "result 1"]


@pytest.mark.parametrize("given", ["call_0", ""])
def test_call_ids_are_unique_even_when_the_server_repeats_them(talk, given):
    step = Reply(calls=[Call("read", {"path": "a"}, id=given), Call("read", {"path": "b"}, id=given)])
    ids = [call.id for _ in range(2) for call in talk.ask(step).calls]
    assert len(set(ids)) == 4
    assert talk.ask("Done.").text == "Done."


@pytest.mark.parametrize("model", NOT_GEMINI)
@pytest.mark.parametrize("broken", ['{"path": "a', '["a"]', "path=a"])
def test_broken_arguments_are_kept_as_sent_and_do_not_spoil_the_history(talk_to, model, broken):
    talk = talk_to(model)
    [made] = talk.ask(Reply(calls=[Call("read the file!", broken)])).calls
    assert (made.arguments, made.unparsed) == ({}, broken)
    assert talk.ask("Sorry.").text == "Sorry."


@pytest.mark.parametrize("levels", [400, 3000])
def test_arguments_that_are_nested_too_deeply_count_as_broken(talk_to, levels):
    talk = talk_to(NOT_GEMINI[0])
    [made] = talk.ask(Reply(calls=[Call("read", '{"path":' + "[" * levels + "]" * levels + "}")])).calls
    assert made.unparsed
    assert talk.ask("Sorry.").text == "Sorry."


def test_a_call_that_gemini_could_not_form_is_asked_for_again(talk_to):
    fault = talk_to(GOOGLE).fault(Reply(calls=[Call("read", "{")]))
    assert fault.kind == "passing"
    assert "MALFORMED_FUNCTION_CALL" in fault.message


def test_a_call_cut_off_by_the_output_limit_is_not_returned(talk):
    calls = [Call("read", {"path": "a"}), Call("read", '{"path": "b')]
    reply = talk.ask(Reply("Reading.", calls, reasoning="Hm.", finish="length"))
    assert (reply.finish, reply.text, [call.arguments for call in reply.calls]) == (
        "length",
        "Reading.",
        [{"path": "a"}],
    )
    assert talk.ask("Done.").text == "Done."


@pytest.mark.parametrize("step", [Reply(), Reply(" \n"), Reply(reasoning="Hm.", finish="length")])
def test_an_empty_reply_is_returned_and_does_not_spoil_the_history(talk, step):
    reply = talk.ask(step)
    assert (reply.text.strip(), reply.calls, reply.finish) == ("", (), step.finish)
    assert talk.ask("Done.").text == "Done."


def test_a_filtered_reply_says_so(talk):
    assert talk.ask(Reply("I was about", finish="filtered")).finish == "filtered"


def test_comment_lines_and_empty_finish_reasons_do_not_end_a_reply(talk):
    step = Reply("One two three four.", pieces=5, comments=True, empty_finish_reasons=True)
    assert talk.ask(step).text == step.text


@pytest.mark.parametrize("cost", [0.0123, 0.0])
def test_the_cost_that_openrouter_bills_is_reported(talk_to, cost):
    usage = talk_to(OPENROUTER).ask(Reply("Fine.", cost=cost)).usage
    assert (usage.cost, usage.billed) == (cost, True)


def test_text_is_seen_before_the_reply_ends(talk, provider):
    hold = threading.Event()
    provider.script(Reply("First. Second.", hold=hold))

    async def watch():
        asking = asyncio.create_task(talk.asking())
        while not (talk.deltas or asking.done()):
            await asyncio.sleep(0.002)
        early = list(talk.deltas)
        hold.set()
        return early, (await asking).text

    assert talk.run(watch()) == ([("text", "First. ")], "First. Second.")


@pytest.mark.parametrize("step", [Hang(), Reply("First. Second.", hold=threading.Event())], ids=["silent", "streaming"])
def test_a_request_can_be_cancelled_and_the_client_used_again(talk, provider, step):
    provider.script(step)

    async def cancel():
        asking = asyncio.create_task(talk.asking())
        while not (asking.done() or (provider.requests if isinstance(step, Hang) else talk.deltas)):
            await asyncio.sleep(0.002)
        asking.cancel()
        await asyncio.wait([asking])
        return asking.cancelled()

    assert talk.run(cancel())
    assert talk.ask(call("read", path="a")).calls[0].arguments == {"path": "a"}
