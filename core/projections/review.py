"""A review as every front-end shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from sidecar.core.domain import events as e
from sidecar.core.domain.review import FindingState, GradedFinding, LeftOut, ProofRun, ReviewVerdict, Subject
from sidecar.core.projections.base import Projection
from sidecar.core.projections.conversation import Conversation
from sidecar.core.projections.run_settings import fork_of


class ListedFinding(GradedFinding):
    number: int
    applied: bool = False
    state: FindingState | None = None  # None until a recheck.
    recheck: ProofRun | None = None

    @property
    def output(self) -> str | None:
        """What the proof printed on the reviewed code."""
        return self.runs[0].output if self.runs else None

    @property
    def needs_attention(self) -> bool:
        return self.stands and self.state != "fixed"

    def as_json(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", by_alias=True, exclude={"number", "state", "recheck"})
        rechecked = {"state": self.state, "recheck": self.recheck and self.recheck.model_dump(by_alias=True)}
        derived = {"fix": [edit.model_dump() for edit in self.fix], "output": self.output, "outvoted": self.outvoted}
        fields["fixError"] = self.fix_error and str(self.fix_error)
        return {"number": self.number, **fields, **derived, **(rechecked if self.state else {})}


@dataclass(frozen=True)
class Review:
    id: str | None  # None when there was nothing to send, and so no session.
    project: str
    subject: Subject
    models: tuple[str, ...] = ()
    status: str = "complete"
    reason: str | None = None
    summary: str = ""
    reply: str = ""  # What the reviewer last said in prose, after its findings or in place of them.
    findings: tuple[ListedFinding, ...] = ()
    withdrawn: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    changed_since: tuple[str, ...] = ()

    @property
    def verdict(self) -> ReviewVerdict:
        if self.status != "complete":
            return "incomplete"
        if any(finding.needs_attention for finding in self.findings):
            return "needs-attention"
        is_unseen = any(left.is_gap or not self.subject.parts for left in self.left_out)
        return "incomplete" if is_unseen else "approve"

    @property
    def is_inconclusive(self) -> bool:
        """Whether it has no verdict because a file that needed a review got none."""
        return self.verdict == "incomplete" and any(left.is_gap for left in self.left_out)

    def fails_at(self, severity: str) -> bool:
        return any(finding.needs_attention and finding.is_at_least(severity) for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        subject = self.subject.model_dump(by_alias=True, include={"kind", "name", "base_commit", "base_tree", "tree"})
        return {
            "verdict": self.verdict,
            "summary": self.summary,
            "reply": self.reply or None,
            "findings": [finding.as_json() for finding in self.findings],
            "withdrawn": list(self.withdrawn),
            "subject": subject | {"files": list(self.subject.paths)},
            "leftOut": [left.model_dump() for left in self.left_out],
            "changedSince": list(self.changed_since),
            "automatic": self.subject.automatic,
        }


def latest_grading(records: Sequence[e.Record]) -> e.FindingsGraded | None:
    return next((record.event for record in reversed(records) if isinstance(record.event, e.FindingsGraded)), None)


class _Afterwards(Projection):
    """What has happened around the findings: how the run ended, fixes and rechecks."""

    def __init__(self) -> None:
        self.ended: e.Ended | None = None
        self.graded, self.graded_at = e.FindingsGraded(summary="", findings=()), 0
        self.changed: tuple[str, ...] = ()
        self._applied: set[int] = set()
        self._rechecks: dict[int, e.FindingRechecked] = {}

    def apply(self, record: e.Record) -> None:
        match record.event:
            case e.Resumed():
                self.ended = None
            case e.Ended() as ended:
                self.ended = ended
            case e.FindingsGraded() as graded:
                for number, (old, new) in enumerate(zip_longest(self.graded.findings, graded.findings), 1):
                    if old != new:  # After a resume, a number can come to mean another finding.
                        self._forget(number)
                self.graded, self.graded_at = graded, record.seq
            case e.SubjectCompared() as compared:
                self.changed = compared.changed
            case e.FindingRechecked() as recheck:
                self._rechecks[recheck.number] = recheck
            case e.FixesApplied() as fixes:
                self._applied.update(fixes.numbers)
            case e.ChangesUndone() as undone:
                paths = {change.path for change in undone.changes}
                for number, finding in enumerate(self.graded.findings, 1):
                    if any(edit.path in paths for edit in finding.fix):
                        self._forget(number)

    def _forget(self, number: int) -> None:
        self._applied.discard(number)
        self._rechecks.pop(number, None)

    def listed(self) -> Iterator[ListedFinding]:
        for number, finding in enumerate(self.graded.findings, 1):
            recheck = self._rechecks.get(number)
            yield ListedFinding(
                **dict(finding),
                number=number,
                applied=number in self._applied,
                state=recheck.state if recheck else None,
                recheck=recheck.run if recheck else None,
            )


def review_of(records: Sequence[e.Record]) -> Review | None:
    """None for a session that is not a review."""
    fork = fork_of(records)
    if not (fork.review and fork.is_review):
        return None
    known = _Afterwards.of(records)
    graded, ended = known.graded, known.ended
    replied_at, reply = Conversation.of(records).last_answer()
    undone = [part for index, part in enumerate(fork.review.parts) if index not in graded.parts_done]
    unfinished = dict.fromkeys(path for part in undone for path in part.paths) if ended else {}
    return Review(
        id=records[0].session_id,
        project=fork.project,
        subject=fork.review,
        models=fork.members or (fork.model,),
        status=ended.status if ended else "running",
        reason=ended.reason if ended else None,
        summary=graded.summary,
        reply=reply if replied_at > known.graded_at else "",
        findings=tuple(known.listed()),
        withdrawn=graded.withdrawn,
        left_out=(*fork.review.left_out, *(LeftOut(path=path, reason="unfinished") for path in unfinished)),
        changed_since=known.changed,
    )
