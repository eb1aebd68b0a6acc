"""Running a review: one reviewer, or one for each model and part, whose findings are merged and cross-checked."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from itertools import product, takewhile
from typing import Any

from sidecar.core.agents.instructions import prompt
from sidecar.core.domain import events as e
from sidecar.core.domain.review import GradedFinding
from sidecar.core.domain.text import one_line
from sidecar.core.domain.wording import Message, joined
from sidecar.core.projections.council import Council, Member
from sidecar.core.projections.review import latest_grading
from sidecar.core.reports.review import place_of
from sidecar.core.review.grading import Grader, reviewed_code
from sidecar.core.review.merging import merged, with_votes
from sidecar.core.runtime.journal import Journal
from sidecar.core.worker.children import Children
from sidecar.core.worker.context import Ending, WorkerContext, cap_reached
from sidecar.core.worker.council import FINDING_CHARS, limits_of, resume_member, wait_for_children

AT_ONCE = 4  # Or one for each model. The cost cap is checked between them, so this bounds how far it is overshot.
SUMMARY_CHARS = 600


async def run_review(
    worker: WorkerContext,
    journal: Journal,
    children: Children,
    cleanup: AsyncExitStack,
    review_alone: Callable[[], Awaitable[Ending]],
) -> Ending:
    is_panel = journal.fork.role == "council"
    ending = await (_Panel(worker, journal, children, cleanup).run() if is_panel else review_alone())
    if journal is worker.root:
        try:
            await journal.log(e.SubjectCompared(changed=await asyncio.to_thread(reviewed_code(journal).changed_since)))
        except OSError as error:
            await journal.notice(f"What has changed since could not be checked: {error}", in_fold=True)
    return (_unfinished(journal) if ending.status == "complete" else None) or ending


def _unfinished(journal: Journal) -> Ending | None:
    """A model that stops talking has not thereby approved anything."""
    assert journal.fork.review
    graded = latest_grading(journal.records)
    if graded is None or graded.proofs_pending:
        return Ending("partial", "The model did not hand in its findings by calling `fold`.")
    if journal.pending.fold and not _was_finished_before(journal):
        return Ending("partial", "It was asked to fold before it had finished.")
    if any(left.reason == "too-large" for left in journal.fork.review.left_out):
        return Ending("partial", "Some files were too large to review.")
    return None


def _was_finished_before(journal: Journal) -> bool:
    """Then a fold request only ends a talk about it."""
    events = takewhile(lambda event: not isinstance(event, e.FoldRequested), (r.event for r in journal.records))
    return any(isinstance(event, e.Ended) and event.status == "complete" for event in events)


class _Panel:
    """Its members are started part by part, each part with every model."""

    def __init__(self, worker: WorkerContext, journal: Journal, children: Children, cleanup: AsyncExitStack) -> None:
        assert journal.fork.review
        self._worker, self._journal, self._children, self._subject = worker, journal, children, journal.fork.review
        self._council = journal.watch(Council())
        self._assignments = list(product(range(len(self._subject.parts)), journal.fork.members))
        self._grader = Grader(journal, worker.read_config, cleanup)

    @property
    def _members(self) -> list[Member]:
        return list(self._council.members.values())

    @property
    def _may_go_on(self) -> bool:
        return not (self._worker.over_cap or self._journal.pending.fold) and self._journal.seconds_left > 0

    async def run(self) -> Ending:
        try:
            await self._review()
        except asyncio.CancelledError:  # What was found before an abort is kept.
            await self._log(await self._merged(may_run=False))
            raise
        findings = await self._merged(may_run=True)
        await self._log(findings)
        is_checked = await self._cross_check(findings)
        statuses = [member.ended.status if member.ended else "partial" for member in self._members]
        if is_checked and statuses.count("complete") == len(self._assignments):
            return Ending("complete")
        if self._worker.over_cap:
            return cap_reached(self._journal.session.max_cost)
        unfinished = ((m.label, m.ended) for m in self._members if m.ended and m.ended.status != "complete")
        reasons = (Message(f"{label}: ", ended.reason or ended.status) for label, ended in unfinished)
        told = one_line(joined(" ", dict.fromkeys(reasons)), 600) or "Time ran out, or it was asked to fold."
        count = Message(f"{statuses.count('complete')} of {len(self._assignments)} reviewers finished. ", told)
        return Ending("error" if set(statuses) == {"error"} else "partial", count)

    async def _review(self) -> None:
        journal, started = self._journal, self._members
        unfinished = [member for member in started if not (member.ended and member.ended.status == "complete")]
        if journal.conversation.undelivered:  # Handing it on resumes every member.
            unfinished = []
        starts = [
            *(partial(resume_member, journal, self._children, member) for member in unfinished),
            *(partial(self._start, *job) for job in self._assignments[len(started) :]),
        ]
        listeners = self._council.members.values()
        for start in starts:
            await wait_for_children(
                journal, self._children, listeners, leaving=max(AT_ONCE, len(journal.fork.members)) - 1
            )
            if not self._may_go_on:
                break
            await start()
        await wait_for_children(journal, self._children, listeners)

    async def _start(self, index: int, model: str) -> None:
        fork, part = self._journal.fork, self._subject.parts[index]
        await self._children.start(
            role="member",
            model=model,
            review=self._subject.model_copy(update={"paths": part.paths, "parts": (part,), "left_out": ()}),
            attachments=(*fork.attachments, part.text),
            **limits_of(self._journal) | self._time_left(),
        )

    def _time_left(self) -> dict[str, Any]:
        """The review has one time limit, however many reviewers take their turns."""
        has_limit = self._journal.run.timeout_minutes is not None
        return {"timeout_minutes": max(0.01, round(self._journal.seconds_left / 60, 2))} if has_limit else {}

    def _reports(self) -> list[e.FindingsGraded | None]:
        return [latest_grading(self._journal.store.records(m.id, only=[e.FindingsGraded])) for m in self._members]

    async def _merged(self, *, may_run: bool) -> list[GradedFinding]:
        reports = [report.findings for report in self._reports() if report]
        return await merged(reports, self._grader.is_mended_by if may_run else None)

    async def _log(self, findings: list[GradedFinding]) -> None:
        reported = [
            (job, m, r) for job, m, r in zip(self._assignments, self._members, self._reports(), strict=False) if r
        ]
        is_divided = len(self._subject.parts) > 1
        summaries = [
            member.model + f", part {index + 1}" * is_divided + f": {one_line(r.summary, SUMMARY_CHARS)}"
            for (index, _), member, r in reported
        ]
        done = {index for (index, _), member, _ in reported if member.ended and member.ended.status == "complete"}
        graded = e.FindingsGraded(
            summary="\n".join(summaries),
            findings=tuple(sorted(findings, key=lambda finding: finding.rank)),
            withdrawn=tuple(title for _, _, report in reported for title in report.withdrawn),
            parts_done=tuple(sorted(done)),
        )
        await self._journal.log(graded)

    async def _cross_check(self, findings: list[GradedFinding]) -> bool:
        """Each model judges what the others located and nobody reproduced. False if that had to be left out."""
        located = [finding for finding in findings if finding.evidence == "located"]
        finished = {m.model: m for m in self._members if m.ended and m.ended.status == "complete"}
        checkers = [m for m in finished.values() if any(m.model not in finding.models for finding in located)]
        if not (self._journal.fork.cross_check and checkers):
            return True
        if not self._may_go_on:
            return False
        for member in checkers:
            await self._start_checker(member, located)
        await wait_for_children(self._journal, self._children, None)
        verdicts = [(m.model, verdict) for m in checkers if m.check for verdict in m.check.verdicts]
        await self._log([*(f for f in findings if f.evidence != "located"), *with_votes(located, verdicts)])
        for member in checkers:
            if not member.has_checked:
                await self._journal.notice(f"{member.model} gave no verdicts in the cross-check.", in_fold=True)
        return True

    async def _start_checker(self, member: Member, located: list[GradedFinding]) -> None:
        fork = self._journal.fork
        lines = [
            f"{number}. {'(yours) ' * (member.model in finding.models)}"
            + one_line(
                f"{finding.title} ({finding.severity}, {place_of(finding)}): {finding.explanation}", FINDING_CHARS
            )
            for number, finding in enumerate(located, 1)
        ]
        parts = self._subject.parts
        await self._children.start(
            role="checker",
            checks_for=member.id,
            findings_to_check=len(lines),
            model=member.model,
            briefing=prompt("cross_check", briefing=fork.briefing, findings="\n".join(lines)),
            attachments=(*fork.attachments, *([parts[0].text] if len(parts) == 1 else [])),
            **self._time_left(),
        )
