"""A review as it stands, and the results of reviews that call no model."""

from dataclasses import replace

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import Subject
from sidecar.core.domain.values import Report
from sidecar.core.domain.wording import Command
from sidecar.core.projections.review import Review, review_of
from sidecar.core.queries.details import Result, result_of
from sidecar.core.reports.quoting import document
from sidecar.core.reports.review import recheck_sections, review_sections
from sidecar.core.store.store import Store


def read_review(store: Store, session_id: str) -> Review:
    if review := review_of(store.records(session_id)):
        return review
    raise Refused(f"Session {session_id} is not a review, so it has no findings. ", Command("list"), " shows the ids.")


def empty_result(project: str, subject: Subject) -> Result:
    """It has no session, and so no id."""
    review = Review(None, project, subject, left_out=subject.left_out)
    if review.is_inconclusive:
        review = replace(review, status="partial", reason="No changed file could be reviewed.")
    return Result("", review.status, review.reason, document(review_sections(review)), Report(), 0.0, review)


def recheck_result(store: Store, review: Review) -> Result:
    """Its fold has only each finding's state."""
    result = result_of(store, store.session(review.id or ""))
    return replace(result, fold=document(recheck_sections(review)))
