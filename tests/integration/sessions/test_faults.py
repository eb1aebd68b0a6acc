import json

import pytest

from sidecar.core.worker.reply_checker import only_announces
from tests.support.provider import Call, CutOff, Drop, Hang, HttpError, Reply, StreamError, call
from tests.support.transcripts import Transcript


def test_a_rejected_key_is_an_error_that_names_the_fix(sidecar, provider, model):
    provider.script(HttpError(401))
    done = sidecar.start("--model", model, expect=3)
    assert "**Status:** error" in done.stdout
    assert "_API_KEY" in done.stdout
    assert "sidecar resume" in done.stdout
    assert len(provider.requests) == 1


def test_passing_faults_are_retried_and_leave_no_trace_in_the_work(sidecar, provider, project, model):
    half = Reply("HALF of a thought", calls=[Call("write", {"path": "half.txt", "content": "x" * 50})])
    provider.script(HttpError(429, retry_after=1), CutOff(half, late=True), call("read", path="cart.py"))
    provider.script(Drop(), StreamError(reply=half), "The whole answer")
    done = sidecar.start("--model", model)
    assert "**Findings:** The whole answer" in done.stdout
    assert "HALF" not in done.stdout
    assert provider.requests[1].at - provider.requests[0].at >= 1
    assert "HALF" not in provider.requests[-1].text
    assert not (project / "half.txt").exists()


@pytest.mark.parametrize("status", [429, 500])
def test_a_lasting_fault_ends_in_an_error(sidecar, provider, status):
    provider.respond = lambda _: HttpError(status, "No luck", retry_after=0)
    assert "Tried 6 times" in sidecar.start(expect=3).stdout


def test_a_retired_id_falls_to_the_aliass_next_but_a_typed_one_is_an_error(sidecar, provider):
    provider.unknown_models = {"~google/gemini-flash-latest"}
    assert "Model: openrouter/google/gemini-3.8-flash" in sidecar.start("--model", "gemini").stdout
    sidecar.start("--model", "openrouter/~google/gemini-flash-latest", expect=3)


def test_a_402_that_names_the_affordable_tokens_shrinks_the_request(sidecar, provider):
    provider.script(HttpError(402, "You requested up to 32000 tokens, but can only afford 4000."), "Cheaper")
    sidecar.start()
    body = provider.requests[1].body
    assert (body.get("max_tokens") or body["max_completion_tokens"]) <= 4000


def test_a_reply_cut_by_the_output_limit_is_continued_and_joined(sidecar, provider, model):
    provider.script(Reply("The first half, ", finish="length"), Reply(""), "and the second.")
    assert "The first half, and the second." in sidecar.start("--model", model).stdout


def test_empty_replies_are_never_a_success(sidecar, provider):
    provider.respond = lambda _: Reply("")
    assert "empty replies" in sidecar.start(expect=3).stdout


def test_broken_arguments_and_unknown_tools_are_corrected(sidecar, provider):
    provider.script(Reply(calls=[Call("read", '{"path": "cart'), Call("read", {"tint": 1}), Call("peek", {})]), "Sorry")
    sidecar.start()
    broken, wrong, unknown = provider.requests[1].tool_results
    assert "not a valid JSON" in broken
    assert "path" in wrong
    assert "The tools are: read" in unknown


def test_a_fold_beside_a_failing_call_is_not_taken(sidecar, provider):
    provider.script(Reply(calls=[Call("fold", {"findings": "Tests pass"}), Call("bash", {"command": "false"})]), "No")
    assert "**Findings:** No" in sidecar.start().stdout


def test_the_same_call_for_ever_is_stopped(sidecar, provider):
    provider.respond = lambda _: call("read", path="cart.py")
    assert "loop" in sidecar.start(expect=4).stdout
    assert len(provider.requests) < 10


def test_an_announcement_is_asked_once_to_go_on(sidecar, provider):
    provider.respond = lambda _: "Next I'll run the tests."
    sidecar.start()
    assert len(provider.requests) == 2


def test_an_announcement_after_real_work_is_asked_to_go_on_too(sidecar, provider):
    provider.script("Next I'll read it.", call("read", path="cart.py"), "Next I'll run the tests.", "They pass.")
    assert "**Findings:** They pass." in sidecar.start().stdout


def test_a_report_that_is_written_beside_or_before_the_fold_is_kept(sidecar, provider):
    fold = Call("fold", {"findings": "See above."})
    provider.script(Reply("The first bug is long. " * 4, finish="length"), Reply("So is the second. " * 4, [fold]))
    said = sidecar.start().stdout
    assert "long. So is the second." in said
    assert "See above." in said


def test_a_resume_that_ends_with_no_report_marks_the_old_one(sidecar, provider):
    provider.script(call("fold", findings="No changes made."), HttpError(401))
    done = sidecar.start()
    assert "before the last resume" not in done.stdout
    assert "before the last resume" in sidecar("resume", done.id, "--no-ui", "--prompt", "Now do it", expect=3).stdout


@pytest.mark.parametrize(
    ("text", "announces"),
    [
        ("Next I'll run the tests", True),
        ("The fix is in. Now let me check cart.py:", True),
        ("I’m going to read the file first.", True),
        ("The code is right. Let me know if you need more.", False),
        ("I'll run the tests if you want.", False),
        ("I will not change it.", False),
        ("Let me explain. The total is wrong.", False),
        ("Done.", False),
        ("Now running the tests.", True),
        ("I'll now:\n1. Read cart.py\n2. Run the tests", True),
        ("Use <=. I will wait for your go-ahead before editing.", False),
    ],
)
def test_only_a_reply_that_ends_in_a_promise_counts_as_an_announcement(text, announces):
    assert only_announces(text) == announces


def test_a_huge_result_is_clipped_at_both_ends_with_a_way_to_read_more(sidecar, provider):
    def read_on(request):
        return call("read", path=request.tool_results[0].split('path="')[1].split('"')[0], offset=150000, limit=2)

    provider.script(call("bash", command="seq 300000"), read_on, "Done")
    sidecar.start()
    clipped, middle = provider.requests[2].tool_results
    assert len(clipped) < 33_000
    assert "1\n2\n3\n" in clipped
    assert "299999\n300000" in clipped
    assert "150001" in middle


def test_a_background_too_big_for_a_small_window_is_cut(sidecar, provider, home, project):
    transcript = Transcript(home, project)
    for number in range(40):
        transcript.turn(f"Question {number} " + "why " * 200, "because " * 200)
    provider.window = 4000
    sidecar.start()
    assert "Check the cart" in provider.requests[-1].text
    assert "Question 0" in provider.requests[-1].text


def test_what_was_trimmed_for_a_small_model_comes_back_for_a_large_one(sidecar, provider, home, project):
    transcript = Transcript(home, project)
    for number in range(40):
        transcript.prompt(f"Question {number}.").bash("make", f"output {number} " * 400).answer("Built.")
    session, whole = sidecar.start().id, provider.requests[0].first_user_message
    sidecar("resume", session, "--no-ui", "--model", "ollama/qwen3", "--prompt", "More")
    small = provider.requests[-1].first_user_message
    assert len(small) < len(whole) / 2
    assert all(f"Question {number}." in small for number in range(40))
    sidecar("resume", session, "--no-ui", "--model", "gemini", "--prompt", "More")
    assert provider.requests[-1].first_user_message == whole
    sidecar("continue", session, "--no-ui", "--prompt", "More", "--context-max-tokens", 8000)
    assert all(f"Question {number}." in provider.requests[-1].text for number in range(40))


def test_a_prompt_that_can_never_fit_is_an_error(sidecar, provider):
    provider.window = 100
    sidecar.start(expect=3)


def test_a_model_that_takes_no_tools_still_answers_and_the_fold_says_so(sidecar, provider):
    provider.models_without_tools = {"tiny"}
    assert "takes no tools" in sidecar.start("--model", "ollama/tiny").stdout


def test_the_cost_cap_stops_further_requests_and_keeps_the_last_reply(sidecar, provider):
    step = [Call("glob", {"pattern": "*"})]
    provider.script(Reply("First", calls=step, cost=0.6), Reply("So far, so good", calls=step, cost=0.6))
    done = sidecar.start("--max-cost", 1, expect=4)
    assert len(provider.requests) == 2
    for part in ("So far, so good", "cost cap of $1", f"sidecar resume {done.id}", "cost $1.20"):
        assert part in done.stdout
    sidecar("resume", done.id, "--no-ui")


def test_an_unknown_price_is_shown_as_unknown_and_not_as_zero(sidecar):
    result = json.loads(sidecar.start("--model", "openrouter/nobody/knows", "--json").stdout)
    assert result["cost"] is None
    assert "cost cap cannot be enforced" in result["fold"]


def test_at_the_time_limit_commands_end_and_the_model_gets_one_chance_to_sum_up(sidecar, provider):
    provider.respond = lambda request: (
        "I got half way" if "time limit" in request.text else call("bash", command="sleep 999")
    )
    done = sidecar.start(env={"SIDECAR_TIMEOUT": "0.08"}, expect=4)
    assert "I got half way" in done.stdout
    assert "time limit of 0.08 minutes" in done.stdout
    assert not sidecar.sleepers()


def test_a_model_that_never_answers_ends_at_the_time_limit(sidecar, provider):
    provider.respond = lambda _: Hang()
    assert "**Status:** partial" in sidecar.start("--timeout", 0.01, expect=4).stdout


def test_the_prefix_of_requests_stays_the_same_from_turn_to_turn(sidecar, provider, model):
    provider.script(call("read", path="cart.py"), call("glob", pattern="*"), "Done")
    sidecar.start("--model", model)
    _, second, third = provider.requests
    assert third.text.startswith(second.text)
    assert third.body["tools"] == second.body["tools"]


def test_a_wait_that_outlasts_the_time_limit_is_an_error_with_its_cause(sidecar, provider):
    provider.script(HttpError(429, "SLOW DOWN", retry_after=200))
    assert "SLOW DOWN" in sidecar.start("--timeout", 2, expect=3).stdout


def test_a_message_too_large_for_the_window_is_cut_and_later_results_are_not(sidecar, provider, project):
    session = sidecar.start().id
    provider.window = 6000
    sidecar("resume", session, "--no-ui", "--prompt", "word " * 20_000)
    provider.window = None
    provider.script(call("bash", command="seq 6000; exit 3"))
    sidecar("resume", session, "--no-ui")
    assert "\n3000\n" in provider.requests[-1].tool_results[0]
    assert "[exit code 3]" in provider.requests[-1].text
