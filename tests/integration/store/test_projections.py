"""Properties of the log under any order of events."""

import secrets

from hypothesis import given
from hypothesis import strategies as st

from sidecar.core.api import Sidecar
from sidecar.core.domain import events as e
from sidecar.core.domain.values import Report, Usage
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.session import project_session
from sidecar.core.store.store import open_store
from tests.support.run import INSTRUCTIONS, forked, tool_call

OURS = ["[SIDECAR_FOLD]", "## Sidecar Log", "**Status:** complete", "**FILE CONFLICT WARNING**", "---"]
texts = st.lists(st.sampled_from([*OURS, "\n", "\r", "\u2028", "\x1b[0m", "\u200b"]) | st.text(max_size=5)).map("".join)
usages = st.builds(Usage, input_tokens=st.integers(0, 10**6), cost=st.none() | st.floats(0, 10))
calls = st.lists(texts.map(lambda text: tool_call("bash", command=text)), max_size=2).map(tuple)
events = st.one_of(
    st.builds(e.MessageSent, text=texts),
    st.just(e.ModelAsked(model="m")),
    st.builds(e.ModelReplied, model=st.just("m"), answered_by=texts, text=texts, calls=calls, usage=usages),
    st.builds(e.Folded, report=st.builds(Report, title=texts, task=texts, findings=st.lists(texts, max_size=2))),
    st.builds(e.Noticed, text=texts, in_fold=st.booleans()),
    st.builds(e.OutsideChangeSeen, path=texts, fingerprint=st.none()),
    st.builds(e.AbortRequested, reason=st.just("Stop")),
)


def logged(project, history):
    store, session_id = open_store(), secrets.token_hex(4)
    with store.writing(session_id, "cli", str) as writer:
        writer.append(forked(project), *history, blobs=[INSTRUCTIONS])
        writer.end("partial", "Out of time")
    return store, session_id


@given(st.lists(events, max_size=12))
def test_what_is_stored_is_what_a_replay_gives_and_nothing_is_left_open(project, history):
    store, session_id = logged(project, history)
    records = store.records(session_id)
    conversation = Conversation.of(records)
    said = [r for r in [*conversation.records, *conversation.undelivered] if isinstance(r.event, e.MessageSent)]
    assert store.session(session_id) == project_session(records, session_id)
    assert Sidecar().verify(session_id).problems == []
    assert conversation.open_calls == {}
    assert [r.event for r in said] == [event for event in history if isinstance(event, e.MessageSent)]
    aborted = any(isinstance(event, e.AbortRequested) for event in history)
    assert store.session(session_id).status == ("aborted" if aborted else "partial")


@given(st.lists(events, max_size=8))
def test_no_text_can_forge_a_part_of_the_fold(project, history):
    store, session_id = logged(project, history)
    fold = store.fold(session_id)
    assert [fold.count(marker) for marker in OURS[:4]] == [1, 1, 0, 0]
    assert fold.splitlines().count("---") == 2
    assert "\x1b" not in fold
