"""The log keeps a message's parts, and all else that is JSON gets the command line's words."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.events.registry import parse_event
from sidecar.core.domain.text import one_line
from sidecar.core.domain.wording import Aside, Command, Message, Option, joined
from sidecar.core.engines.base import EngineFailed

HINT = Aside(Message(" Try ", Command("resume", "3fa81c07", given=Option("max_cost", "9")), "."), "limit")
REASON = Message("It stopped at ", Option("max_cost"), ".", HINT, " See ", Command("replay", option="verify"), ".")

TEXTS = st.text("ab \n", max_size=12)
MESSAGES = st.lists(TEXTS | TEXTS.map(Aside) | st.just(Option("model"))).map(lambda parts: Message("x", *parts))


def stored(text, redact=str):
    return e.Noticed(text=text).model_dump_json(context=redact)


def read_back(text, redact=str):
    return parse_event("Noticed", 1, stored(text, redact)).text


def hide(text):
    return text.replace("SECRET", "hidden")


def test_parts_come_back_from_the_log():
    assert read_back(REASON).parts == REASON.parts


def test_so_do_those_of_an_aside():
    assert list(read_back(REASON).terms()) == list(REASON.terms())


def test_text_that_names_no_term_is_stored_as_a_string():
    assert json.loads(stored(Message("It ", "stopped.")))["text"] == "It stopped."


def test_other_json_has_the_command_lines_words():
    assert e.Ended(status="partial", reason=REASON).model_dump(mode="json")["reason"] == (
        "It stopped at --max-cost. Try `sidecar resume 3fa81c07 --max-cost 9`. See `sidecar replay --verify`."
    )


@pytest.mark.parametrize(
    "parts",
    [
        ("SECRET", Option("model")),
        ("SEC", "RET", Option("model")),
        (Option("mcp", "SECRET"),),
        (Command("resume", given=Option("model", "SECRET")),),
        (Aside(Message("SECRET", Option("model"))),),
        ("SEC", Aside("RET")),
    ],
)
def test_a_secret_is_redacted_in_any_part_and_across_parts(parts):
    assert "SECRET" not in read_back(Message(*parts), hide)


def test_redaction_keeps_the_terms():
    assert read_back(Message("SECRET ", Option("model")), hide).parts == ("hidden ", Option("model"))


@pytest.mark.parametrize("text", [7, {"option": "model"}, [7], [{}], [{"option": 7}], [{"aside": 7}], [["a"]]])
def test_damaged_parts_are_a_damaged_event(text):
    with pytest.raises(ValueError, match="a list of its parts"):
        parse_event("Noticed", 1, json.dumps({"text": text}))


@pytest.mark.parametrize("kind", [Refused, EngineFailed])
def test_an_exceptions_string_keeps_the_parts(kind):
    assert str(kind(REASON)).parts == REASON.parts


@settings(derandomize=True, max_examples=50)
@given(st.lists(TEXTS | MESSAGES, max_size=5))
def test_joining_gives_what_a_strings_join_does(texts):
    assert joined(", ", texts) == ", ".join(texts)


@settings(derandomize=True, max_examples=50)
@given(MESSAGES, st.integers(2, 40))
def test_one_line_of_a_message_fits_its_width(message, width):
    assert len(one_line(message, width)) <= width


@pytest.mark.parametrize(
    ("width", "parts"),
    [(99, ("Use ", Option("model"), " now")), (13, ("Use ", Option("model"), " …")), (9, ("Use …",))],
)
def test_one_line_keeps_a_term_whole_or_not_at_all(width, parts):
    assert one_line(Message("Use\n ", Option("model"), " now\n"), width).parts == parts
