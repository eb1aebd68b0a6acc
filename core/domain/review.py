"""The values of a review: what it is of, and what it found."""

from typing import Literal, get_args

from sidecar.core.domain.options import SEVERITIES
from sidecar.core.domain.values import FilePath, Identifier, Part, RedactedText, Value

Severity = Literal["critical", "high", "medium", "low"]
Evidence = Literal["reproduced", "located", "unconfirmed", "refuted"]
FindingState = Literal["fixed", "open", "unknown"]
ReviewVerdict = Literal["approve", "needs-attention", "incomplete"]
QuoteSource = Literal["code", "removed", "request", "plan"]
SubjectKind = Literal["branch", "uncommitted", "staged", "commit", "trees", "plan"]
# What a proof ran on: the reviewed code; that with a fix; that with its files made unloadable; the project later.
RunTarget = Literal["reviewed", "fixed", "broken", "current"]
# Why a file was not sent to the reviewer.
SkipReason = Literal["generated", "lock", "binary", "renamed", "nested"]
GapReason = Literal["denied", "unreadable", "outside", "too-large", "unfinished"]
# Why a proof did not reproduce its finding.
Obstacle = Literal[
    "not-run", "source-only", "timed-out", "passes", "misses-code", "other-code", "no-fix", "bad-fix", "fails-with-fix"
]

EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)  # The strongest first.


class LeftOut(Value):
    """A changed file that no reviewer saw."""

    path: FilePath
    reason: SkipReason | GapReason

    @property
    def is_gap(self) -> bool:
        """Whether it needed a review."""
        return self.reason in get_args(GapReason)


class ReviewPart(Value):
    """As much of the subject as one reviewer is sent."""

    paths: tuple[FilePath, ...]
    text: Part


class Subject(Value):
    """What is reviewed. It is fixed when the review starts, and the trees are git's ids."""

    kind: SubjectKind
    name: RedactedText = ""  # The base's ref, the commit, or the plan's file.
    base_commit: Identifier | None = None
    base_tree: Identifier | None = None
    tree: Identifier | None = None  # None for a plan outside a repository.
    prefix: FilePath = ""  # The project's folder within its repository, with a closing slash.
    owner: Identifier = ""  # The session whose folder holds the trees' objects.
    paths: tuple[FilePath, ...] = ()  # The files that are to be sent.
    parts: tuple[ReviewPart, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    runs_nothing: Literal["as-asked", "no-sandbox"] | None = None  # Why neither commands nor proofs are run.
    automatic: bool = False

    @property
    def runs_code(self) -> bool:
        return self.runs_nothing is None


class FixEdit(Value):
    path: FilePath
    old_string: RedactedText
    new_string: RedactedText


class FixError(Value):
    """Why a fix does not apply."""

    why: Literal["protected", "no-file", "ambiguous", "secret", "refused"]
    path: FilePath = ""
    lines: tuple[int, ...] = ()  # Where an ambiguous `old_string` is.
    answer: RedactedText = ""  # If it was refused, what the edit tool would have answered.

    def __str__(self) -> str:
        path, lines = self.path, ", ".join(map(str, self.lines))
        return {
            "protected": f"{path} is a link, is outside the project, or makes agents run commands.",
            "no-file": f"{path} is not a file of the project. A fix edits files that exist.",
            "ambiguous": f"{path}: old_string is in the file several times, at lines {lines}. Add the lines around it.",
            "secret": f"{path} would get a [REDACTED:…] placeholder in place of a secret.",
            "refused": f"{path}: {self.answer}" if path else self.answer,
        }[self.why]


class ReportedFinding(Value):
    """A finding as the reviewer gave it."""

    title: RedactedText
    severity: Severity
    path: FilePath = ""
    line: int | None = None
    quote: RedactedText = ""
    explanation: RedactedText = ""
    proof: RedactedText | None = None
    fix: tuple[FixEdit, ...] = ()


class ProofRun(Value):
    on: RunTarget
    exit_code: int
    timed_out: bool = False
    output: RedactedText = ""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Vote(Value):
    """What another model made of a finding in the cross-check."""

    model: Identifier
    verdict: Literal["agree", "disagree", "unsure"]
    evidence: RedactedText = ""


class GradedFinding(ReportedFinding):
    """A claim with what Sidecar made of it. `line` is where the quote really is."""

    evidence: Evidence
    quoted_from: QuoteSource | None = None
    excerpt: RedactedText = ""  # The reviewed code around `line`, numbered.
    runs: tuple[ProofRun, ...] = ()
    obstacle: Obstacle | None = None
    fix_diff: RedactedText = ""  # Empty unless the fix applies.
    fix_error: FixError | None = None
    models: tuple[Identifier, ...] = ()
    other_titles: tuple[RedactedText, ...] = ()  # Of the findings that were merged into it.
    votes: tuple[Vote, ...] = ()

    @property
    def outvoted(self) -> bool:
        supporters = {*self.models, *(vote.model for vote in self.votes if vote.verdict == "agree")}
        return len({vote.model for vote in self.votes if vote.verdict == "disagree"}) > len(supporters)

    @property
    def stands(self) -> bool:
        return self.evidence == "reproduced" or (self.evidence == "located" and not self.outvoted)

    @property
    def rank(self) -> tuple[int, bool, int]:
        """For sorting, with what matters most first."""
        return EVIDENCE.index(self.evidence), self.outvoted, SEVERITIES.index(self.severity)

    def is_at_least(self, severity: str) -> bool:
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)
