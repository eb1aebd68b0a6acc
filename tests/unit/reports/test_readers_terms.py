"""One log, as each front-end words it."""

import httpx2
import pytest
from pydantic_ai.exceptions import ModelHTTPError

from sidecar.core.domain import events as e
from sidecar.core.domain.review import GradedFinding, ReviewPart, Subject
from sidecar.core.domain.values import Isolation, Part, Report
from sidecar.core.domain.wording import Message, Option, worded
from sidecar.core.engines.builtin.faults import to_fault
from sidecar.core.handles.wording import python_terms
from sidecar.core.models.routes import Route
from sidecar.core.reports.fold import render_fold
from sidecar.core.reports.timeline import headline
from sidecar.core.worker.context import cap_reached
from sidecar.frontends.gui.wording import in_window_terms
from sidecar.frontends.mcp.wording import in_tool_terms
from tests.support.logs import fold_of, log, member, session_of

ROUTE = Route("local", "x", "compatible", "http://127.0.0.1:1", None, None, 8000)
READERS = {"mcp": in_tool_terms, "python": lambda text: worded(text, python_terms), "window": in_window_terms}


def failure(error):
    return to_fault(error, ROUTE, has_media=False).message


def capped():
    records = log(e.Ended(status="partial", reason=cap_reached(2).reason))
    return render_fold(records, session_of(records))


def isolated():
    return fold_of(isolation=Isolation(folder="/copy"))


def council():
    failed = member("b", status="error", reason=failure(ModelHTTPError(400, "x", "No. " * 99)))
    return fold_of(*member("a", "Fine", files=("cart.py",)), *failed, role="council")


def review():
    subject = Subject(kind="staged", parts=(ReviewPart(paths=("a",), text=Part(media_type="text/plain", blob="b")),))
    finding = GradedFinding(title="Bad", severity="high", evidence="located", quoted_from="code", fix_diff="-a\n+b")
    return fold_of(e.FindingsGraded(summary="", findings=(finding,)), review=subject)


@pytest.mark.parametrize(
    ("fold", "reader", "words"),
    [
        (capped, "mcp", "A resume takes maxCost.\n\n**To go on:** sidecar_resume for 0000aaaa with noUi\n"),
        (capped, "python", "A resume takes max_cost.\n\n**To go on:** resume('0000aaaa', window=False)\n"),
        (capped, "window", "The cost cap of $2 was reached. Resume goes on from here.\n"),
        (isolated, "mcp", "sidecar_apply for 0000aaaa merges"),
        (isolated, "python", "session('0000aaaa').apply() merges"),
        (isolated, "window", "Apply (under Changes) merges"),
        (council, "mcp", "in its copy: sidecar_apply for a; sidecar_read for a\n"),
        (council, "mcp", "Try another model with model."),
        (council, "window", "changed 1 file in its copy\n"),
        (review, "mcp", "sidecar_apply for 0000aaaa with finding N makes a fix; sidecar_review with recheck 0000aaaa"),
        (review, "python", "session('0000aaaa').apply(finding=N) makes a fix; review(recheck='0000aaaa')"),
    ],
)
def test_a_fold_is_in_its_readers_terms(fold, reader, words):
    assert words in READERS[reader](fold())


def test_the_command_line_has_a_reviews_next_commands():
    assert "`sidecar apply 0000aaaa --finding N` makes a fix; `sidecar review --recheck 0000aaaa` runs" in review()


def test_the_window_has_buttons_for_them():
    assert "**Next:**" not in in_window_terms(review())


@pytest.mark.parametrize("reader", READERS)
def test_a_models_words_are_never_reworded(reader):
    words = "A resume takes --max-cost. Run `sidecar apply 0000aaaa` (ValueError)"
    assert words in READERS[reader](fold_of(e.Folded(report=Report(findings=[words])), status="partial"))


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (ModelHTTPError(404, "x", "No"), "local/x is unknown or retired at http://127.0.0.1:1. Choose another model."),
        (ModelHTTPError(413, "x", "No"), "The request is too large for local/x. Send less, or choose another model."),
        (ValueError("a"), "The reply from local/x could not be read."),
        (httpx2.ReadError(""), "The connection to local at http://127.0.0.1:1 was lost."),
    ],
)
def test_the_window_names_no_option_and_no_exception(error, shown):
    assert in_window_terms(failure(error)).partition(" local said")[0] == shown


def test_the_window_leaves_out_a_conversations_id():
    line = headline(e.DeliveryRequested(conversation="7", offset=0))
    assert in_window_terms(line) == "The fold is to go to Claude's conversation"


def test_a_retrys_activity_is_worded_too():
    failed = e.RequestFailed(message=Message("Give ", Option("max_cost"), "."), retry_in=2)
    assert in_tool_terms(session_of(log(failed)).as_json())["activity"] == "retrying in 2 s: Give maxCost."


def test_a_sentence_that_was_logged_as_text_is_shown_as_written():
    text = "Use `sidecar resume`."
    assert in_window_terms(e.Noticed(text=text).text) == text
