import pytest

from sidecar.core.domain import events as e
from sidecar.core.domain.values import Report, Stance
from sidecar.core.projections.council import Council
from sidecar.core.projections.council_answers import Votes, answers_of
from sidecar.core.projections.council_prose import choice_in, claims_in
from sidecar.core.projections.run_end import child_ended
from tests.support.logs import fold_of, log, member, session_of

CLAIM = "cart.py:3 drops the cents."


@pytest.mark.parametrize(
    "chatter",
    [
        "Let me know if you want the patch.",
        "Would you like me to write the fix?",
        "If you’d like, I can add a test.",
        "I can also provide a benchmark.",
        "Hope this helps!",
        "Sure! Here is my review.",
        "I looked at cart.py.",
        "Thanks for the question.",
    ],
)
@pytest.mark.parametrize("layout", ["{0}\n\n{1}", "{1}\n\n{0}", "- {0} {1}", "{0}\n{1}", "{0}\n\n---\n\n{1}"])
def test_only_claims_are_findings(chatter, layout):
    assert claims_in(layout.format(CLAIM, chatter)) == (CLAIM,)


@pytest.mark.parametrize(
    "claim",
    [
        "I read cart.py and the total is wrong.",
        "I can reproduce the crash.",
        "If you need ordering, B loses it.",
        "Thanks to the lock, it is safe.",
        "Here is the fault: total() rounds twice.",
    ],
)
def test_a_claim_that_sounds_like_chatter_stays(claim):
    assert claims_in(claim) == (claim,)


@pytest.mark.parametrize(
    ("answer", "choice"),
    [
        ("B", "B"),
        ("**B**, because it is simpler", "B"),
        ("(C) Redis", "C"),
        ("I would choose option 2 here", "2"),
        ("Go with A since it is cheap", "A"),
        ("no. It locks the table", "No"),
        ("A race loses writes", ""),
        ("No test covers it", ""),
        ("Use C++ for it", ""),
        ("Choose A or B", ""),
        ("Option A is too slow", ""),
    ],
)
def test_a_choice_is_counted_only_when_it_is_plain(answer, choice):
    assert choice_in(answer) == choice


def test_a_list_of_options_is_no_choice():
    assert choice_in("A, B and C are all bad") == ""


def test_one_option_spelt_in_several_ways_is_one_row_of_the_tally():
    choices = {"a": "Redis", "b": "Option B", "c": "B (files)", "d": "redis.", "e": "b"}
    events = [event for name, choice in choices.items() for event in member(name, "x", stance=Stance(choice=choice))]
    tally = answers_of(Council.of(log(*events, role="council"))).tally
    assert tally == (Votes("B", ("b", "c", "e")), Votes("Redis", ("a", "d")))


def test_an_answer_that_names_an_option_counts_without_a_choice():
    answers = {"a": "A", "b": "Option A (constants), as they are simplest"}
    events = [event for name, answer in answers.items() for event in member(name, "x", stance=Stance(answer=answer))]
    assert answers_of(Council.of(log(*events, role="council"))).tally == (Votes("A", ("a", "b")),)


def test_the_tally_names_those_who_chose_nothing():
    events = [*member("a", "B, for speed"), *member("b", "It depends"), *member("c", status="error")]
    assert "**Tally:** B: 1 of 3 (a); b named no option; c gave no answer\n" in fold_of(*events, role="council")


@pytest.mark.parametrize(("later", "choice"), [("Noted.", "A"), ("That changes it.\n\n**Answer:** B, then.", "B")])
def test_a_member_changes_its_vote_only_by_saying_so(later, choice):
    folded = e.Folded(report=Report(findings=("x",)), stance=Stance(answer="Cheap", choice="A"), added=(later,))
    records = log(folded, e.Ended(status="complete"), role="member")
    assert child_ended(records, session_of(records)).stance.choice == choice
