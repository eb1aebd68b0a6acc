"""What the loop decides after each kind of reply, with a scripted engine on a real store."""

import asyncio

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain import events as e
from sidecar.core.domain.values import Usage
from sidecar.core.runtime.tracking.observer import Observer
from sidecar.core.worker.agent_loop import AgentLoop
from sidecar.core.worker.children import Children
from sidecar.core.worker.context import WorkerContext
from sidecar.core.worker.limit_warning import LimitWarning
from tests.support.run import running, tool_call


def says(text="", cost=0.0, **fields):
    return e.ModelReplied(model="test/model", text=text, usage=Usage(cost=cost), **fields)


def reads(path="cart.py", **fields):
    return says(calls=(tool_call("read", path=path),), **fields)


class ScriptedEngine:
    """Each step is a reply, or a list of events to log that ends with one. Reading `missing…` fails."""

    def __init__(self, journal, steps):
        self._journal, self._steps = journal, iter(steps)
        self.requests, self.summing_up = 0, False

    async def step(self, *, summing_up):
        self.requests, self.summing_up = self.requests + 1, summing_up
        step = next(self._steps)
        *others, reply = step if isinstance(step, list) else [step]
        outcomes = {call.id: "failed" if "missing" in call.arguments["path"] else "ok" for call in reply.calls}
        results = [e.ToolFinished(call_id=id, name="read", outcome=how, output="text") for id, how in outcomes.items()]
        await self._journal.log(e.ModelAsked(model="test/model"), reply, *results, *others)
        return reply


class Outcome:
    def __init__(self, ending, engine, journal):
        self.status, self.reason, self.requests = ending.status, ending.reason, engine.requests
        self.summed_up = engine.summing_up
        events = [record.event for record in journal.records]
        self.notes = [event.text for event in events if isinstance(event, e.MessageSent) and event.kind == "note"]
        self.findings = [event.report.findings for event in events if isinstance(event, e.Folded)]


@pytest.fixture
def play(project):
    async def play(steps, **fields):
        async with running(project, **fields) as run:
            worker = WorkerContext(run.journal.store, read_config, run.journal.id, run.journal.redact, None)
            journal, engine = worker.root, ScriptedEngine(worker.root, steps)

            async def open_engine():
                return engine

            children, observer = Children(worker, journal, run.cleanup), Observer(journal, run.folder)
            return Outcome(await AgentLoop(worker, journal, children, observer, open_engine).run(), engine, journal)

    return lambda *steps, **fields: asyncio.run(play(steps, **fields))


def test_a_reply_in_prose_is_the_report(play):
    outcome = play(reads(), says("The total is wrong."))
    assert outcome.status == "complete"
    assert outcome.findings == [("The total is wrong.",)]


def test_an_empty_reply_is_asked_for_again(play):
    assert play(says(), says(" \n"), says("Fine.")).status == "complete"


def test_three_empty_replies_are_an_error(play):
    assert play(says(), says(), says()).status == "error"


def test_a_cut_reply_is_joined_to_its_rest(play):
    assert play(says("The tot", finish="length"), says("al is wrong.")).findings == [("The total is wrong.",)]


def test_replies_that_are_always_cut_end_partial(play):
    assert play(*[says("more", finish="length")] * 5).status == "partial"


def test_a_filtered_reply_is_an_error(play):
    assert play(says("So", finish="filtered")).status == "error"


def test_an_announcement_is_asked_to_go_on_only_once(play):
    outcome = play(says("Let me read the cart."), says("Let me read the cart."))
    assert outcome.status == "complete"
    assert outcome.requests == 2


def test_a_repeating_model_is_warned_and_then_stopped(play):
    outcome = play(*(reads() for _ in range(10)))
    assert outcome.status == "partial"
    assert outcome.requests == 6
    assert ["repeating" in note for note in outcome.notes] == [True]


def test_different_calls_are_no_loop(play):
    assert play(*(reads(f"{number}.py") for number in range(30)), says("Done.")).status == "complete"


def test_a_model_whose_every_call_fails_is_stopped(play):
    assert "all failed" in play(*(reads(f"missing{number}.py") for number in range(30))).reason


def test_no_request_is_made_once_the_cap_is_spent(play):
    outcome = play(reads(cost=1.5), says("Never asked."), max_cost=1)
    assert outcome.status == "partial"
    assert outcome.requests == 1


def test_a_message_sent_during_the_last_reply_gets_an_answer(play):
    assert play([e.MessageSent(text="And the tax?"), says("The total is wrong.")], says("So is the tax.")).requests == 2


def test_a_fold_request_makes_the_model_sum_up(play):
    outcome = play([e.FoldRequested(), reads()], says("Half done."))
    assert outcome.summed_up
    assert outcome.findings == [("Half done.",)]


def test_a_model_that_will_not_sum_up_ends_partial(play):
    assert play([e.FoldRequested(), reads()], *(reads(f"{number}.py") for number in range(10))).status == "partial"


def test_a_model_is_told_once_to_sum_up_before_the_cap(play):
    outcome = play(*(reads(f"{number}.py", cost=0.2) for number in range(4)), says("Done."), max_cost=1)
    assert outcome.status == "complete"
    assert [note.partition(" of ")[0] for note in outcome.notes] == ["Only $0.4000"]


def test_a_model_is_told_to_sum_up_before_the_time_limit():
    warning = LimitWarning(900, 5)
    told = [warning.before_step(seconds_left, 0) for seconds_left in (900, 400, 100, 50)]
    assert [text and text.partition(" of ")[0] for text in told] == [None, None, "Only 100 seconds", None]
