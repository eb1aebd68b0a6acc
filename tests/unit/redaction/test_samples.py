from functools import cache

import pytest

from sidecar.core.redaction.redactor import Redactor
from tests.unit.redaction.forms import FORMS, redact
from tests.unit.redaction.labelled import samples
from tests.unit.redaction.scoring import score

SAMPLES = list(samples())
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@cache
def scored(form):
    return score(SAMPLES, form)


@each_form
def test_at_most_one_secret_in_fifty_is_missed(form):
    result = scored(form)
    assert result.secrets >= 200
    assert len(result.missed) <= 0.02 * result.secrets, result.missed


@each_form
def test_nothing_but_secrets_is_hidden(form):
    result = scored(form)
    assert result.spoiled == []
    assert result.false_alarms == []


@each_form
def test_a_rewritten_file_gets_its_secrets_back(form):
    for sample in SAMPLES:
        text = form(sample.text)
        assert Redactor().restore(redact(text), text) == text


@each_form
def test_what_was_read_is_not_redacted_further_on_its_way_to_the_model(form):
    for sample in SAMPLES:
        shown = form(redact(sample.text))
        assert redact(shown) == shown
