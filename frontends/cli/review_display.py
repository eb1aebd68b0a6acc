"""A review on a terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from sidecar.core.domain.text import one_line, printable
from sidecar.core.reports import review as words
lazy from sidecar.core.results import ListedFinding, Review

_VERDICTS = {"approve": "bold green", "needs-attention": "bold red", "incomplete": "bold yellow"}
_SEVERITIES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "cyan"}
_DIFF_MARKS = {"+": "green", "-": "red"}
_WIDEST = 120


def show_review(review: Review, cost: str, *, only_states: bool) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST)
    console.print(_text(words.verdict_line(review), _VERDICTS[review.verdict]))
    if review.summary and not only_states:
        console.print(_text(review.summary))
    for finding in review.findings:
        grade = "green" if finding.state == "fixed" else _SEVERITIES[finding.severity] if finding.stands else "dim"
        place, title = one_line(words.place_of(finding), 300), one_line(finding.title, 200)
        console.print()
        console.print(
            Text.assemble(f"{finding.number}. ", (words.grade_of(finding), grade), f"   {place}   ", (title, "bold"))
        )
        if only_states:
            console.print(Padding(_text(words.recheck_sentence(finding)), (0, 3), expand=False))
            _show_block(
                console, "Output", finding.recheck.output if finding.recheck and finding.state != "fixed" else ""
            )
        else:
            _show_finding(console, review, finding)
    lines = [_text(f"{label}: {names}", "yellow") for label, names in words.remarks(review).items()]
    if review.reply and not only_states:
        lines.append(_text(f"Its last reply: {review.reply}"))
    if review.id and review.status != "complete":
        lines.append(_text(f"The review is unfinished ({review.status}). {review.reason or ''}", "yellow"))
        lines.append(_text(f"To go on: sidecar resume {review.id} --no-ui"))
    if fixable := words.fixable(review):
        lines.append(
            _text(f"Next: sidecar apply {review.id} --finding {fixable[0]} && sidecar review --recheck {review.id}")
        )
    if review.id and not only_states:
        lines.append(_text(f"Review {review.id}, by {', '.join(review.models)}; {cost}", "dim"))
    if lines:
        console.print("", *lines, sep="\n", soft_wrap=True)


def _show_finding(console: Console, review: Review, finding: ListedFinding) -> None:
    lines = [finding.explanation, " ".join(words.evidence_sentences(finding)), *words.credit_lines(review, finding)]
    for line in filter(None, lines):
        console.print(Padding(_text(line, "" if finding.stands else "dim"), (0, 3), expand=False))
    if finding.stands or finding.runs:
        _show_block(console, "Proof", finding.proof or "")
    if finding.stands:
        _show_block(console, "Output", finding.output or "")
        _show_block(console, "Fix", finding.fix_diff)


def _show_block(console: Console, label: str, text: str) -> None:
    """Its lines are not wrapped, since they are code."""
    if text.strip():
        console.print(Text(f"   {label}", "dim"))
        for line in printable(words.output_end(text) if label == "Output" else text).splitlines():
            style = _DIFF_MARKS.get(line[:1], "") if label == "Fix" else ""
            console.print(Text(f"     {line}", style), soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text).strip(), style)
