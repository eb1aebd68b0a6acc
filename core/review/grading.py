"""Giving a claim its evidence: the quote, then the proof, then the proof with the fix. Each step is logged."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from sidecar.core.config.user_config import ReadConfig
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import FixEdit, FixError, GradedFinding, Obstacle, ProofRun, ReportedFinding, RunTarget
from sidecar.core.review.code import BadFix, ReviewedCode
from sidecar.core.review.proofs import PROOF_SECONDS, made_unloadable, only_searches, run_proof
from sidecar.core.runtime.journal import Journal
from sidecar.core.workspace.copy.throwaway import Copy, doubt_about, throwaway_copy

# After these the reviewer could do better, so it is asked once more.
_CORRECTABLE: tuple[Obstacle, ...] = ("source-only", "timed-out", "passes", "misses-code", "fails-with-fix")


def reviewed_code(journal: Journal) -> ReviewedCode:
    assert journal.fork.review
    return ReviewedCode(Path(journal.fork.project), journal.fork.review, journal.redact, sandbox=journal.fork.sandbox)


def needs_correcting(finding: GradedFinding) -> bool:
    return finding.quoted_from is None or finding.fix_error is not None or finding.obstacle in _CORRECTABLE


class Grader:
    def __init__(self, journal: Journal, read_config: ReadConfig, cleanup: AsyncExitStack) -> None:
        assert journal.fork.review
        self._journal, self._subject = journal, journal.fork.review
        self.code = reviewed_code(journal)
        self._read_config, self._cleanup = read_config, cleanup
        self._copy: Copy | None = None
        self._runs: dict[tuple[str, RunTarget, tuple[tuple[str, bytes], ...]], ProofRun] = {}

    async def locate(self, claim: ReportedFinding) -> GradedFinding:
        """All that can be known without running anything."""
        place = await asyncio.to_thread(self.code.locate, claim, self._request(), self._plan())
        steps: list[e.Event] = [
            e.QuoteChecked(
                title=claim.title, path=claim.path, claimed_line=claim.line, line=place.line, found_in=place.source
            )
        ]
        diff, error = "", None
        if claim.fix:
            try:
                diff = await asyncio.to_thread(self.code.diff_of, claim.fix)
            except Refused as refusal:
                error = refusal.error if isinstance(refusal, BadFix) else FixError(why="refused", answer=str(refusal))
            steps.append(e.FixChecked(title=claim.title, diff=diff, error=error))
        await self._journal.log(*steps)
        return GradedFinding(
            **dict(claim.model_copy(update={"line": place.line})),
            evidence="located" if place.source else "unconfirmed",
            quoted_from=place.source,
            excerpt=place.excerpt,
            obstacle="not-run" if claim.proof else None,
            fix_diff=diff,
            fix_error=error,
            models=(self._journal.session.model,),
        )

    async def prove(self, finding: GradedFinding) -> GradedFinding:
        if not (finding.proof and self._subject.runs_code):
            return finding
        runs: list[ProofRun] = []
        try:
            obstacle = await self._obstacle(finding, runs)
        except (Refused, OSError) as error:
            await self._journal.notice(f"A proof could not be run: {error}", in_fold=True)
            obstacle = "not-run"
        evidence = "reproduced" if obstacle is None else "refuted" if obstacle == "passes" else finding.evidence
        return finding.model_copy(update={"evidence": evidence, "obstacle": obstacle, "runs": tuple(runs)})

    async def is_mended_by(self, finding: GradedFinding, fix: Sequence[FixEdit]) -> bool:
        try:
            return (await self._run(finding, "fixed", await self._fixed(fix))).passed
        except Refused, OSError:
            return False

    async def _obstacle(self, finding: GradedFinding, runs: list[ProofRun]) -> Obstacle | None:
        async def run(target: RunTarget, files: dict[str, bytes]) -> ProofRun:
            runs.append(await self._run(finding, target, files))
            return runs[-1]

        async def passes_without(files: dict[str, bytes]) -> bool:
            """Whether it passes even when these files cannot be loaded, and so says nothing about them."""
            broken = made_unloadable(files)
            return broken != files and (await run("broken", broken)).passed

        if only_searches(finding.proof or ""):
            return "source-only"
        if doubt := doubt_about(await self._reviewed_copy()):
            await self._journal.notice(f"Proofs were not run. {doubt}", in_fold=True)
            return "other-code"
        first = await run("reviewed", {})
        if first.timed_out:
            return "timed-out"
        if first.passed:
            blamed = await asyncio.to_thread(self.code.files, [finding.path, *(edit.path for edit in finding.fix)])
            return "misses-code" if await passes_without(blamed) else "passes"
        if not finding.fix_diff:
            return "bad-fix" if finding.fix else "no-fix"
        fixed = await self._fixed(finding.fix)
        if not (await run("fixed", fixed)).passed:
            return "fails-with-fix"
        return "misses-code" if await passes_without(fixed) else None

    async def _reviewed_copy(self) -> Copy:
        """The reviewer never sees this one, so nothing that it did can sway a proof."""
        if self._copy is None:
            fresh = throwaway_copy(self.code.project, self._journal.id, sandbox=self._journal.fork.sandbox)
            copy = await self._cleanup.enter_async_context(fresh)
            await asyncio.to_thread(self.code.restore_in, copy)
            self._copy = copy
        return self._copy

    async def _fixed(self, fix: Sequence[FixEdit]) -> dict[str, bytes]:
        return {path: new for path, (_, new) in (await asyncio.to_thread(self.code.fixed, fix)).items()}

    async def _run(self, finding: GradedFinding, target: RunTarget, files: dict[str, bytes]) -> ProofRun:
        """A finding that is handed in again costs no second run."""
        proof = finding.proof or ""
        if (key := (proof, target, tuple(files.items()))) not in self._runs:
            journal, code = self._journal, await self._reviewed_copy()
            seconds = min(PROOF_SECONDS, (journal.run.timeout_minutes or PROOF_SECONDS) * 60 / 4)
            self._runs[key] = await run_proof(
                self._read_config().settings, code, journal.id, proof, target, files, seconds, journal.redact
            )
            await self._journal.log(e.ProofRan(title=finding.title, proof=proof, run=self._runs[key]))
        return self._runs[key]

    def _request(self) -> str:
        """What the reviewer was told of the user's wishes, the project's rules among them."""
        fork, blob = self._journal.fork, self._journal.blob
        background = [blob(part.blob).decode() for part in fork.context.parts if part.media_type == "text/plain"]
        return "\n".join([*background, fork.briefing, blob(self._journal.run.instructions).decode()])

    def _plan(self) -> str:
        is_plan = self._subject.kind == "plan"
        return self._journal.blob(self._subject.parts[0].text.blob).decode() if is_plan else ""
