"""What the fold's writer frames, its reader finds again, whatever the sentences say."""

import re

import pytest

from sidecar.core.domain import events as e
from sidecar.core.domain.fold_frame import split_folds
from sidecar.core.domain.values import Report
from tests.support.logs import called, fold_of

REPORT = "## Sidecar Results: Tax\n\n**Task:** Check the cart\n\n**Findings:** _It is lost._"
EVENTS = (
    e.ParentObserved(turns=9),  # For a drift warning.
    *called("bash", "pytest", exit_code=1),
    e.Folded(report=Report(title="Tax", findings=["_It is lost._"])),
)


def test_a_fold_is_read_back_as_its_model_session_and_report():
    assert split_folds(fold_of(*EVENTS)) == ([("openrouter/test/model", "0000aaaa", REPORT)], "")


def test_rewording_every_sentence_changes_nothing():
    sentences = r"(?m)(^_|^\*\*(?:Context Age|Drift Warning|Usage):\*\* ).+?(_?)$"
    reworded, count = re.subn(sentences, r"\1Other words\2", fold_of(*EVENTS))
    assert count == 4
    assert split_folds(reworded) == split_folds(fold_of(*EVENTS))


def test_an_unfinished_one_ends_with_its_status():
    assert split_folds(fold_of(*EVENTS, status="partial"))[0][0].report == f"{REPORT}\n\n**Status:** partial"


def test_the_text_around_folds_is_kept():
    assert split_folds(f"one\n{fold_of()}two\n{fold_of()}three")[1] == "one\ntwo\nthree"


@pytest.mark.parametrize("report", ["## Sidecar Results: Tax\n\nIt is lost.", "_In short_\n\nIt is lost."])
def test_all_of_the_node_tools_report_is_kept(report):
    text = f"[SIDECAR_FOLD]\nModel: gemini\nSession: abc123\nClient: code-local\nMode: headless\n---\n{report}\n"
    assert split_folds(text)[0] == [("gemini", "abc123", report)]
