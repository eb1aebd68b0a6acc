"""The grading of a review's findings. Each step names its finding by title, since numbers are given at the end."""

from sidecar.core.domain.events.base import Event
from sidecar.core.domain.events.registry import Payload, stored, upcaster
from sidecar.core.domain.review import FindingState, FixError, GradedFinding, ProofRun, QuoteSource
from sidecar.core.domain.values import FilePath, RedactedText


@stored
class QuoteChecked(Event):
    title: RedactedText
    path: FilePath
    claimed_line: int | None
    line: int | None
    found_in: QuoteSource | None


@stored
class FixChecked(Event):
    version = 2

    title: RedactedText
    diff: RedactedText = ""
    error: FixError | None = None


@upcaster(FixChecked, from_version=1)
def _error_as_data(payload: Payload) -> Payload:
    return payload | {"error": _as_refusal(payload.get("error"))}


def _as_refusal(sentence: str | None) -> Payload | None:
    return {"why": "refused", "answer": sentence} if sentence else None


@stored
class ProofRan(Event):
    title: RedactedText
    proof: RedactedText
    run: ProofRun


@stored
class FindingsGraded(Event):
    """All the findings as they stand, in the order of their numbers. It replaces any earlier such event."""

    version = 2

    summary: RedactedText
    findings: tuple[GradedFinding, ...]
    withdrawn: tuple[RedactedText, ...] = ()  # Titles.
    sent_back: tuple[int, ...] = ()  # The numbers of those that the reviewer is asked to correct or withdraw.
    proofs_pending: bool = False  # Only the quotes are checked yet. It is logged so that a stop loses no finding.
    parts_done: tuple[int, ...] = ()  # Indexes into the subject's parts.


@upcaster(FindingsGraded, from_version=1)
def _fix_errors_as_data(payload: Payload) -> Payload:
    for finding in payload["findings"]:
        finding["fix_error"] = _as_refusal(finding.get("fix_error"))
    return payload


@stored
class SubjectCompared(Event):
    changed: tuple[FilePath, ...]  # The project's files that now differ from what was reviewed.


@stored
class FindingRechecked(Event):
    number: int
    state: FindingState
    run: ProofRun | None = None


@stored
class FixesApplied(Event):
    """It follows the `ChangesApplied` that made them."""

    numbers: tuple[int, ...]
