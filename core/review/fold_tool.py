"""The reviewer's fold tool. It grades the findings, and gives the reviewer one chance to correct them."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, Field

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.context.limits import clip
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.review import GradedFinding, ReportedFinding, Severity
from sidecar.core.domain.values import Report, ToolCall
from sidecar.core.projections.review import latest_grading
from sidecar.core.reports.review import evidence_sentences, place_of, run_words
from sidecar.core.review.grading import Grader, needs_correcting
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.base import Arguments, Tool, tool

MOST_FINDINGS = 50
SHOWN_OUTPUT_CHARS = 2000
_DESCRIPTION = (
    "End the review. Sidecar then looks for each quote, runs each proof, and runs it again with its fix."
    " What does not hold comes back to you once."
)
_ASK_AGAIN = (
    "Call `fold` once more, with your summary and these findings corrected under the same titles. Leave one out to"
    " withdraw it. If a fault is real but you cannot prove it, give it without `proof`."
)


class GivenEdit(Arguments):
    path: str
    old_string: str
    new_string: str


class GivenFinding(Arguments):
    title: str = Field(min_length=1, description="The fault, in a few words")
    severity: Annotated[Severity, BeforeValidator(lambda word: str(word).strip().lower())]
    path: str = Field(description="Relative to the working folder")
    line: int | None = Field(None, description="Of the quote, in the reviewed file")
    quote: str = Field(description="The code at that place, exactly, without the line number")
    explanation: str = Field("", description="The input or state that triggers it, and what goes wrong")
    proof: str | None = Field(None, description="A bash script that fails because of this fault, and passes once fixed")
    fix: list[GivenEdit] | None = Field(
        None, description="Exact replacements. Each old_string must be in its file once"
    )


class GivenReview(Arguments):
    summary: str = Field(description="Two or three sentences: whether it does what was asked, and what you checked")
    findings: list[GivenFinding] = Field(max_length=MOST_FINDINGS, description="Every fault. Empty if there is none")


def review_tools(journal: Journal, read_config: ReadConfig, cleanup: AsyncExitStack) -> list[Tool]:
    """They take the place of the usual tools of the same names."""
    return [tool("fold", _DESCRIPTION, GivenReview, _Fold(journal, read_config, cleanup).run, permission=None)]


class _Fold:
    def __init__(self, journal: Journal, read_config: ReadConfig, cleanup: AsyncExitStack) -> None:
        self._journal, self._read_config, self._cleanup = journal, read_config, cleanup

    @cached_property
    def _grader(self) -> Grader:
        return Grader(self._journal, self._read_config, self._cleanup)

    async def run(self, call: ToolCall, given: GivenReview) -> str:
        journal = self._journal
        if not given.findings and any(result.outcome != "ok" for result in journal.conversation.latest_results()):
            raise ToolFailed("Another call in this reply failed. Look at its result, then fold.")
        gradings = [record.event for record in journal.records if isinstance(record.event, e.FindingsGraded)]
        earlier = latest_grading(journal.records) or e.FindingsGraded(summary="", findings=())
        is_first = all(grading.proofs_pending for grading in gradings)
        # Numbers that the user has seen stay as they are.
        keeps_order = any(isinstance(record.event, e.Folded) for record in journal.records)

        def grading(new: Sequence[GradedFinding], **facts: object) -> e.FindingsGraded:
            findings, withdrawn = _revised(earlier, new)
            ordered = findings if keeps_order else sorted(findings, key=lambda finding: finding.rank)
            revision = {"summary": given.summary, "findings": tuple(ordered), "withdrawn": withdrawn}
            return e.FindingsGraded.model_validate(revision | {"parts_done": (0,)} | facts)

        findings = [await self._grader.locate(claim) for claim in dict.fromkeys(map(self._claim, given.findings))]
        if any(finding.proof for finding in findings):
            await journal.log(grading(findings, proofs_pending=True))
        graded = grading([await self._grader.prove(finding) for finding in findings])
        doubted = [number for number, finding in enumerate(graded.findings, 1) if needs_correcting(finding)]
        if doubted and is_first and not journal.pending.fold and journal.seconds_left > 0:
            await journal.log(graded.model_copy(update={"sent_back": tuple(doubted)}))
            raise ToolFailed(_what_did_not_hold(graded.findings, doubted))
        lines = tuple(finding.title for finding in graded.findings)
        await journal.log(graded, e.Folded(report=Report(findings=lines)))
        return "Folded."

    def _claim(self, given: GivenFinding) -> ReportedFinding:
        """Redacted as the log will hold it, so that a recheck runs the very proof that was graded."""
        name_of = self._grader.code.name_of
        claim = ReportedFinding.model_validate(
            dict(given)
            | {
                "path": name_of(given.path),
                "line": given.line if given.line and given.line > 0 else None,
                "proof": (given.proof or "").replace("\0", "").strip() or None,
                "fix": [dict(edit) | {"path": name_of(edit.path)} for edit in given.fix or ()],
            }
        )
        return ReportedFinding.model_validate_json(claim.model_dump_json(context=self._journal.redact))


def _revised(earlier: e.FindingsGraded, new: Sequence[GradedFinding]) -> tuple[list[GradedFinding], tuple[str, ...]]:
    """A finding that was not sent back stays even if it is not repeated, so that asking again can lose nothing."""
    findings, revised = dict(enumerate(earlier.findings, 1)), set[int]()
    for finding in new:
        candidates = {number: old for number, old in enumerate(earlier.findings, 1) if number not in revised}
        number = _revises(finding, candidates, earlier.sent_back) or len(findings) + 1
        revised.add(number)
        if finding.proof or number not in findings or findings[number].evidence != "reproduced":
            findings[number] = finding
    dropped = [n for n in earlier.sent_back if n not in revised and findings[n].evidence != "reproduced"]
    withdrawn = (*earlier.withdrawn, *(findings.pop(number).title for number in dropped))
    return list(findings.values()), withdrawn


def _revises(new: GradedFinding, earlier: Mapping[int, GradedFinding], sent_back: Sequence[int]) -> int | None:
    """The number of the finding that it stands for. Two faults may share a title, so the likeliest is taken."""

    def likeness(number: int) -> tuple[bool, bool, bool]:
        old = earlier[number]
        same_place = (new.path, new.quote) == (old.path, old.quote)
        same_title = new.title.casefold() == old.title.casefold()
        return same_place and same_title, same_title and number in sent_back, same_title and new.path == old.path

    repeated = (n for n, old in earlier.items() if (new.path, new.quote, new.proof) == (old.path, old.quote, old.proof))
    best = max(earlier, key=likeness, default=None)
    return best if best and any(likeness(best)) else next(repeated, None)


def _what_did_not_hold(findings: Sequence[GradedFinding], doubted: Sequence[int]) -> str:
    blocks = []
    for finding in (findings[number - 1] for number in doubted):
        lines = [f"“{finding.title}” ({place_of(finding)}): {' '.join(evidence_sentences(finding))}"]
        for run in finding.runs if finding.evidence != "reproduced" else ():
            lines.append(f"It {run_words(run)}:\n{clip(run.output.strip(), SHOWN_OUTPUT_CHARS) or '(no output)'}")
        blocks.append("\n".join(lines))
    kept = " The other findings are kept; you need not repeat them." * (len(doubted) < len(findings))
    return "\n\n".join(["Sidecar checked your findings, and these did not hold.", *blocks, _ASK_AGAIN + kept])
