import json
from typing import Annotated, Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

import pytest

from sidecar.core.domain import events as e
from sidecar.core.domain.events.registry import UPCASTERS, parse_event
from sidecar.core.domain.values import (
    VERBATIM,
    Arguments,
    Conflict,
    Context,
    Identifier,
    Isolation,
    RedactedMessage,
    RedactedText,
    Value,
)
from sidecar.core.reports.conflicts import conflict_text


def undeclared_text(annotation, place, seen=()):
    """The places under an annotation that can hold text which is neither redacted nor declared verbatim."""
    if isinstance(annotation, TypeAliasType):
        return undeclared_text(annotation.__value__, place, seen)
    if (
        annotation in (RedactedText, RedactedMessage, Arguments)
        or get_origin(annotation) is Literal
        or annotation in seen
    ):
        return []
    if get_origin(annotation) is Annotated and VERBATIM in annotation.__metadata__:
        return []
    if annotation in (str, Any, dict, list, tuple, object):
        return [place]
    if isinstance(annotation, type) and issubclass(annotation, Value):
        hints = get_type_hints(annotation, include_extras=True)
        inner = [(hints[name], f"{annotation.__name__}.{name}") for name in annotation.model_fields]
        seen = (*seen, annotation)
    else:
        inner = [(argument, place) for argument in get_args(annotation)]
    return [found for hint, name in inner for found in undeclared_text(hint, name, seen)]


@pytest.mark.parametrize("name", e.TYPES)
def test_every_text_field_is_redacted_or_declared_verbatim(name):
    assert undeclared_text(e.TYPES[name], name) == []


def test_that_check_finds_plain_text_however_deep():
    class Inner(Value):
        id: Identifier
        notes: tuple[str, ...] | None

    class Outer(Value):
        text: RedactedText
        inner: dict[int, Inner]

    assert undeclared_text(Outer, "Outer") == ["Inner.notes"]


@pytest.mark.parametrize(
    "value",
    [
        e.ChangesUndone(changes=(), clashes=("SECRET",)),
        e.OutsideChangeSeen(path="a", fingerprint=None, who="SECRET"),
        Context(left_out="SECRET"),
        Isolation(folder="a", limits=("SECRET",)),
        Conflict(path="a", what="changed_after_read", who="SECRET"),
    ],
)
def test_sidecars_own_sentences_are_redacted_too(value):
    assert "SECRET" not in value.model_dump_json(context=lambda text: text.replace("SECRET", "hidden"))


def test_every_event_without_subclasses_is_stored():
    kinds = [kind for kind in vars(e).values() if isinstance(kind, type) and issubclass(kind, e.Event)]
    assert [kind for kind in kinds if not kind.__subclasses__() and kind not in e.TYPES.values()] == []


def test_every_older_version_has_an_upcaster():
    assert set(UPCASTERS) == {(name, old) for name, kind in e.TYPES.items() for old in range(1, kind.version)}


@pytest.mark.parametrize("session", ["the sidecar", "its child 0000bbbb"])
@pytest.mark.parametrize(
    "sentence",
    [
        "changed after {0} wrote it",
        "deleted after {0} wrote it",
        "changed after {0} read it, so its write was refused",
        "deleted after {0} read it, so its write was refused",
        "changed after {0} read it, and again while {0}'s command ran",
    ],
)
def test_a_conflict_that_release_1_logged_reads_the_same(sentence, session):
    conflict = {"path": "a.py", "what": sentence.format(session), "who": None}
    payload = json.dumps({"child_id": "1", "model": "m", "status": "complete", "conflicts": [conflict]})
    assert conflict_text(parse_event("ChildEnded", 1, payload).conflicts[0]) == conflict["what"]


def test_a_fixs_error_that_was_logged_as_a_sentence_reads_the_same():
    checked = parse_event("FixChecked", 1, json.dumps({"title": "Bad", "error": "a.py is a link."}))
    assert str(checked.error) == "a.py is a link."


@pytest.mark.parametrize("error", ["a.py is a link.", None])
def test_so_does_a_graded_findings(error):
    finding = {"title": "Bad", "severity": "low", "evidence": "located", "fix_error": error}
    read = parse_event("FindingsGraded", 1, json.dumps({"summary": "", "findings": [finding]})).findings[0].fix_error
    assert (read and str(read)) == error
