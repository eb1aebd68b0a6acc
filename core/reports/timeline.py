"""Each event in words."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sidecar.core.domain import events as e
from sidecar.core.domain.text import cost_words, counted, dollars, one_line
from sidecar.core.domain.values import Change, Rename, Usage
from sidecar.core.domain.wording import Aside, Message, joined
from sidecar.core.reports.review_steps import step_words


@dataclass(frozen=True)
class Moment:
    seq: int
    at: str
    actor: str
    type: str
    headline: str
    detail: str


def moments(records: Iterable[e.Record], text_of_blob: Callable[[str], str]) -> Iterator[Moment]:
    for record in records:
        event = record.event
        told = f"\nSystem prompt:\n{text_of_blob(event.instructions)}" if isinstance(event, e.RunStarted) else ""
        detail = joined("", [_detail(event), told])
        yield Moment(record.seq, record.at, record.actor, type(event).__name__, headline(event), detail)


def progress_line(event: e.Event) -> str | None:
    """For someone who is waiting: what happens, without the bookkeeping."""
    match event:
        case e.ModelReplied(text=text, calls=calls) if calls and text.strip():
            return one_line(text, 200)
        case e.ToolFinished(outcome="ok") | e.ToolStarted(name="fold") | e.RequestFailed(retry_in=None):
            return None
        case e.ToolFinished():
            return f"{headline(event)}: {one_line(event.output)}" if event.exit_code is None else headline(event)
        case e.ToolStarted() | e.RequestFailed() | e.Noticed() | e.ModelSwitched() | e.FileChanged() | e.Ended():
            return headline(event)
        case e.FileMoved() | e.FileNotKept() | e.ProofRan():
            return headline(event)
        case e.ChildStarted() | e.HistoryTrimmed() | e.OutsideChangeSeen() | e.ApprovalAsked():
            return headline(event)
    return None


def headline(event: e.Event) -> str:
    match event:
        case e.Forked():
            return f"Forked to {event.model} as the {event.agent.name} agent, {event.mode}"
        case e.Resumed():
            return f"Resumed on {event.model} as the {event.agent.name} agent, {event.mode}"
        case e.Paused():
            return {"turn": "Waiting for the user", "cap": "Paused at the cost cap", "error": "Paused"}[event.why]
        case e.Noticed():
            return one_line(event.text, 500)
        case e.Folded():
            return "Folded"
        case e.Ended():
            return joined(". ", filter(None, [f"Ended: {event.status}", one_line(event.reason or "", 800)]))
        case e.MessageSent():
            return {"user": "Message", "refresh": "Refresh", "note": "Sidecar told the model"}[event.kind]
        case e.ModelSwitched():
            return f"Switched to {event.model}, thinking {event.thinking}"
        case e.CapRaised():
            return f"Cost cap set to {dollars(event.max_cost)}"
        case e.AbortRequested():
            return f"Abort requested: {event.reason}"
        case e.ModelAsked():
            return f"Asked {event.model}"
        case e.ModelReplied():
            cut = "" if event.finish == "stop" else f" ({event.finish})"
            return f"{event.answered_by or event.model} replied{cut}: {_usage(event.usage)}"
        case e.RequestFailed():
            again = "" if event.retry_in is None else f", trying again in {event.retry_in:g} s"
            return Message(f"Request failed{again}: ", one_line(event.message, 500))
        case e.HistorySummarised():
            return f"{'Summarised' if event.by_model else 'Listed'} the steps up to event {event.through}"
        case e.ModelConsulted():
            return f"Asked {event.model} for a {event.purpose}: {_usage(event.usage)}"
        case e.HistoryTrimmed():
            return "Trimmed the history to fit the model's window"
        case e.ToolStarted():
            return f"→ {event.name} {event.subject}".strip()
        case e.ToolFinished():
            return f"← {event.name} {event.outcome}" + ("" if event.exit_code is None else f", exit {event.exit_code}")
        case e.ApprovalAsked():
            return f"Asked to allow {event.permission}: {one_line(event.subject)}"
        case e.ApprovalAnswered():
            verdict = {"once": "Allowed once", "session": "Allowed for the session", "deny": "Denied"}[event.decision]
            return f"{verdict} (question {event.question}) {one_line(event.reason)}".strip()
        case e.FileSeen():
            return f"Saw {event.path} ({event.fingerprint[:8]})"
        case e.FileChanged():
            doubt = ", perhaps by someone else" if event.doubtful else ""
            return f"{_change(event.change)} (by {event.by}{doubt})"
        case e.FileMoved():
            return _moved(event.rename) + ", perhaps by someone else" * event.doubtful
        case e.FileNotKept():
            return f"{event.path} was {event.how}{', perhaps by someone else' * event.doubtful}, and no copy is kept"
        case e.ChangesMoved() if event.clashes:
            verb = "undone" if isinstance(event, e.ChangesUndone) else "applied"
            amount = "Some changes" if event.changes or event.renames else "No changes"
            return f"{amount} {verb}, with {counted(len(event.clashes), 'clash', 'clashes')}"
        case e.OutsideChangeSeen():
            refusal = "; the write was refused" if event.write_refused else ""
            return f"{event.path} was changed by {event.who or 'someone else'}{refusal}"
        case e.ParentObserved():
            return f"The main session is {counted(event.turns, 'turn')} further on"
        case e.ReferencesChecked():
            return f"Checked the fold's references: {len(event.unconfirmed)} unconfirmed"
        case (
            e.QuoteChecked()
            | e.FixChecked()
            | e.ProofRan()
            | e.FindingsGraded()
            | e.SubjectCompared()
            | e.FindingRechecked()
            | e.FixesApplied()
        ):
            return step_words(event)[0]
        case e.DeliveryRequested():
            return Message("The fold is to go to Claude's conversation", Aside(f" {event.conversation}"))
        case e.DeliverySent():
            return "Handed the fold to Claude Code"
        case e.DeliveryCancelled():
            return "Nothing in it is worth waking Claude for"
        case e.DeliveryConfirmed():
            return "Claude has the fold"
        case e.ChildStarted():
            return f"Started {event.role} {event.child_id}: {event.model}, {event.agent} agent"
        case e.ChildEnded():
            return f"Child {event.child_id} ended {event.status}: {_usage(event.usage)}"
    return re.sub("(?<=.)(?=[A-Z])", " ", type(event).__name__).capitalize()


def _detail(event: e.Event) -> str:
    lines: list[str] = []
    match event:
        case e.HistorySummarised():
            lines = [event.text]
        case e.Forked(context=context):
            source = f" from {context.parent.session_id} ({context.parent.found_by})" if context.parent else ""
            size = f"{counted(context.turns, 'turn')}, about {context.tokens:,} tokens{source}. {context.left_out}"
            lines = [
                f"Briefing: {event.briefing}",
                f"Project: {event.project}",
                f"Context: {size if context.parts else 'none'}".strip(),
                *([f"Redacted: {counted(context.redactions, 'secret')}"] if context.redactions else []),
                *(f"Attached: {part.name}" for part in event.attachments),
            ]
        case e.MessageSent():
            lines = [event.text, *(f"Attached: {part.name}" for part in event.parts if part.name)]
        case e.ModelReplied():
            calls = (f"{c.name} {c.unparsed or json.dumps(c.arguments, ensure_ascii=False)}" for c in event.calls)
            lines = [event.text, *(f"Calls {call}" for call in calls)]
        case e.ToolFinished():
            lines = [event.output]
        case e.Folded():
            lines = [event.report.text]
        case e.FixChecked() | e.ProofRan() | e.FindingsGraded() | e.SubjectCompared() | e.FindingRechecked():
            lines = step_words(event)[1:]
        case e.ApprovalAsked():
            lines = [event.diff]
        case e.ReferencesChecked():
            lines = list(event.unconfirmed)
        case e.ChangesMoved():
            lines = [
                *map(_change, event.changes),
                *map(_moved, event.renames),
                *(f"Clash: {clash}" for clash in event.clashes),
            ]
        case e.ChildRequested(briefing=text) | e.ChildRefused(reason=text):
            lines = [text]
    return joined("\n", filter(None, lines))


def _moved(rename: Rename) -> str:
    return f"Moved {rename.source} to {rename.target}"


def _change(change: Change) -> str:
    return f"{'Created' if change.before is None else 'Deleted' if change.after is None else 'Wrote'} {change.path}"


def _usage(usage: Usage) -> str:
    cached = f" ({usage.cache_read_tokens:,} cached)" if usage.cache_read_tokens else ""
    cost = cost_words(usage.cost, on_plan=bool(usage.plan_tokens))
    return f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out, {cost}"
