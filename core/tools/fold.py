"""The fold tool, by which a model hands in its report or, in a council's cross-check, its verdicts."""

from sidecar.core.domain import events as e
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.domain.values import Report, Stance, ToolCall, Verdict
from sidecar.core.projections.council_prose import claims_in
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.argument_forms import for_fold
from sidecar.core.tools.base import Arguments, Tool, tool

_LONGEST_PREAMBLE = 120


class Verdicts(Arguments):
    verdicts: list[Verdict]


class MemberReport(Report, Stance):
    pass


def fold_tools(journal: Journal) -> list[Tool]:
    is_member = journal.fork.role == "member"

    async def report(call: ToolCall, given: Report) -> str:
        report = Report(**{name: getattr(given, name) for name in Report.model_fields})
        stance = Stance(answer=given.answer, choice=given.choice) if isinstance(given, MemberReport) else None
        stance = stance if stance and (stance.answer or stance.choice) else None
        if journal.run.mode == "interactive" and journal.fork.role != "subagent" and not journal.pending.fold:
            raise ToolRefused("The user folds when ready. Give your answer as a reply.")
        if not (report.findings or report.recommendations or report.code_changes or stance):
            raise ToolFailed("The report is empty. Give `findings`, as a list of strings.")
        if any(result.outcome == "failed" for result in journal.conversation.latest_results()):
            raise ToolFailed("Another call in this reply failed. Look at its result, then fold.")
        # A model may write its real report as a reply, and hand in only "see above".
        if len(words := journal.conversation.latest_words()) > max(_LONGEST_PREAMBLE, len(report.text)):
            said = claims_in(words) if is_member else (words,)
            report = report.model_copy(update={"findings": (*said, *report.findings)})
        await journal.log(e.Folded(report=report, stance=stance))
        return "Folded."

    async def give_verdicts(call: ToolCall, given: Verdicts) -> str:
        last = journal.fork.findings_to_check  # Release 1.0.0 did not log it.
        if not given.verdicts or not all(1 <= v.finding <= (last or v.finding) for v in given.verdicts):
            raise ToolFailed(f"Give verdicts, each on a finding by its number, from 1 to {last or 'the last'}.")
        lines = tuple(f"Finding {verdict.finding}: {verdict.verdict}. {verdict.evidence}" for verdict in given.verdicts)
        summary = Report(title="Cross-check", task="Check the other members' findings.", findings=lines)
        await journal.log(e.VerdictsGiven(verdicts=tuple(given.verdicts)), e.Folded(report=summary))
        return "Folded."

    if journal.fork.role == "checker":
        return [
            tool("fold", "End with your verdicts on the numbered findings.", Verdicts, give_verdicts, permission=None)
        ]
    return [
        tool(
            "fold",
            "End with your report. Leave out empty parts.",
            MemberReport if is_member else Report,
            report,
            permission=None,
            translate=for_fold,
        )
    ]
