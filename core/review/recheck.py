"""Running a review's proofs on the project as it is now."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.domain import events as e
from sidecar.core.domain.review import FindingState, GradedFinding, ProofRun, RunTarget
from sidecar.core.projections.review import ListedFinding, Review
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.review.code import ReviewedCode
from sidecar.core.review.proofs import PROOF_SECONDS, run_proof
from sidecar.core.workspace.copy.throwaway import throwaway_copy

_KIND_OF_FAILURE = re.compile(r"\b(?:\w+(?:Error|Exception)|panic(?:ked)?|error(?=[:\[])|not found|No such file)\b")


def can_be_rechecked(finding: GradedFinding) -> bool:
    """Only a proof that failed can show, by passing, that something was fixed."""
    ran_to_a_failure = bool(finding.runs) and not finding.runs[0].passed and not finding.runs[0].timed_out
    return ran_to_a_failure and finding.obstacle not in ("source-only", "misses-code")


async def recheck_findings(
    settings: Settings, review: Review, project: Path, redact: Redactor, *, sandbox: bool
) -> list[e.Event]:
    """A proof that passes is run on the reviewed code again: something just installed can make it pass there too."""
    session_id, code = review.id or "", ReviewedCode(project, review.subject, redact, sandbox=sandbox)

    async def run_all(findings: Sequence[ListedFinding], on: RunTarget) -> dict[int, ProofRun]:
        if not findings:
            return {}
        async with throwaway_copy(project, session_id, sandbox=sandbox) as copy:
            if on == "reviewed":
                await asyncio.to_thread(code.restore_in, copy)
            run = partial(run_proof, settings, copy, session_id, on=on, files={}, seconds=PROOF_SECONDS, redact=redact)
            return {finding.number: await run(finding.proof or "") for finding in findings}

    provable = [finding for finding in review.findings if can_be_rechecked(finding)]
    now = await run_all(provable, "current")
    again = await run_all([f for f in provable if now[f.number].passed and review.subject.tree], "reviewed")
    events: list[e.Event] = []
    for finding in review.findings:
        run, control = now.get(finding.number), again.get(finding.number)
        if control:
            events.append(e.ProofRan(title=finding.title, proof=finding.proof or "", run=control))
        state = "unknown" if not run or (control and control.passed) else _state(finding.runs[0], run)
        events.append(e.FindingRechecked(number=finding.number, state=state, run=run))
    return events


def _state(before: ProofRun, now: ProofRun) -> FindingState:
    """A wrong value is the same failure whatever the value. A function that is gone is another."""
    if now.passed:
        return "fixed"
    kinds = [(run.exit_code, run.timed_out, set(_KIND_OF_FAILURE.findall(run.output))) for run in (before, now)]
    return "open" if kinds[0] == kinds[1] else "unknown"
