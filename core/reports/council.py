"""A council's part of its fold."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sidecar.core.domain import events as e
from sidecar.core.domain.text import cost_words, counted
from sidecar.core.domain.wording import Aside, Command, Message, joined
from sidecar.core.projections.council import Council, Finding, Member, Point, tally_of
from sidecar.core.projections.council_answers import answers_of
from sidecar.core.reports.council_answers import answer_sections
from sidecar.core.reports.quoting import ADDED, command_line, first_lines, listed, quoted_line

FINDING_WIDTH = 360
EVIDENCE_WIDTH = 240
WORDING_WIDTH = 140
MOST_UNDISPUTED = 15


def council_sections(records: Iterable[e.Record]) -> list[str]:
    council = Council.of(records)
    members, tally = list(council.members.values()), tally_of(council)
    lists = {
        "Agreed": _shortened([_line(point, tally.voters) for point in tally.agreed]),
        "Disputed": [_line(point, tally.voters) for point in tally.disputed],
        "Only One Saw": _only_one(tally.only_one, members, tally.voters),
        "Recommendations": _by_member(members, lambda ended: ended.recommendations),
        "Code Changes": _by_member(members, lambda ended: ended.code_changes),
        "Open Questions": _by_member(members, lambda ended: ended.open_questions),
        "Members": [_member_line(member) for member in members],
    }
    unchecked = [] if tally.cross_checked else ["_The findings were not cross-checked._"]
    opening = answer_sections(answers_of(council), tally)
    return [*opening, *unchecked, *(listed(label, lines) for label, lines in lists.items() if lines)]


def _by_member(members: Sequence[Member], part: Callable[[e.ChildEnded], Sequence[str]]) -> list[str]:
    said = ((member.label, "; ".join(part(member.ended))) for member in members if member.ended)
    return [f"{label}: {quoted_line(text, FINDING_WIDTH)}" for label, text in said if text]


def _only_one(points: Sequence[Point], members: Sequence[Member], size: int) -> list[str]:
    """Shortened member by member, so that a wordy one cannot crowd the others out."""
    most = max(5, 2 * MOST_UNDISPUTED // max(1, size))
    return [
        line
        for member in members
        for line in _shortened([_line(point, size) for point in points if point.authors[0] == member.label], most)
    ]


def _shortened(lines: list[str], most: int = MOST_UNDISPUTED) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most} more, in the members' folds"]


def _line(point: Point, size: int) -> str:
    credit = [f"raised by {', '.join(point.authors)}"]
    if confirmers := [who for who in point.supporters if who not in point.authors]:
        credit.append(f"confirmed by {', '.join(confirmers)}")
    if unsure := [who for who in point.given("unsure") if who not in point.supporters]:
        credit.append(f"unsure: {', '.join(unsure)}")
    text = quoted_line(_words(point.findings[0]), FINDING_WIDTH)
    lines = [f"{text} ({len(point.supporters)} of {size}; {'; '.join(credit)})"]
    others = dict.fromkeys((f.author.label, _words(f)) for f in point.findings if f.text != point.findings[0].text)
    lines += [f"  - as {who} put it: {quoted_line(text, WORDING_WIDTH)}" for who, text in others]
    if point.given("disagree"):
        for answer in ("disagree", "agree"):
            evidence = dict.fromkeys((who, verdict.evidence) for who, verdict in point.verdicts(answer))
            lines += [f"  - {who} {answer}s: {quoted_line(text, EVIDENCE_WIDTH)}" for who, text in evidence]
    return "\n".join(lines)


def _words(finding: Finding) -> str:
    return f"{ADDED} {finding.text}" if finding.was_added else finding.text


def _member_line(member: Member) -> str:
    ended = member.ended
    if not ended:
        return Message(f"{member.model}: did not report", _hint("; ", "read", member.id))
    usages = [run.usage for run in (ended, member.check) if run]
    known = sum(usage.cost or usage.known_cost for usage in usages)
    cost = None if any(usage.cost is None for usage in usages) else known
    facts = [
        Message(f"{ended.status} (", quoted_line(ended.reason, 200), ")") if ended.reason else ended.status,
        counted(len(ended.findings), "finding"),
        cost_words(cost, known, on_plan=any(usage.plan_tokens for usage in usages)),
    ]
    if member.checker_id and not member.has_checked:
        why = (member.check and member.check.reason) or "what it said instead may dissent"
        facts.append(Message("gave no verdicts (", quoted_line(why, 120), _hint(": ", "read", member.checker_id), ")"))
    if ended.files:
        facts.append(
            Message(f"changed {counted(len(ended.files), 'file')} in its copy", _hint(": ", "apply", member.id))
        )
    line = Message(f"{member.model}: ", joined("; ", facts), _hint("; ", "read", member.id))
    return joined("\n  - but ", [line, *(quoted_line(caveat, EVIDENCE_WIDTH) for caveat in _caveats(ended))])


def _hint(separator: str, command: str, session_id: str) -> Aside:
    return Aside(Message(separator, Command(command, session_id)))


def _caveats(ended: e.ChildEnded) -> Iterator[str]:
    yield from ended.caveats
    if ended.failed_tool_calls:
        yield f"{ended.failed_tool_calls} of its {counted(ended.tool_calls, 'tool call')} failed"
    if ended.last_command and ended.last_command.exit_code:
        yield f"its last command failed: {command_line(ended.last_command)}"
    if ended.unconfirmed:
        yield f"unconfirmed references: {'; '.join(first_lines(ended.unconfirmed, 5))}"
