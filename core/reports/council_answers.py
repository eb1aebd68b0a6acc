"""The opening of a council's fold: each member's answer, the tally, and one model's synthesis."""

from collections.abc import Iterator

from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Aside, Command, Message
from sidecar.core.projections.council import Tally
from sidecar.core.projections.council_answers import Answers, MemberAnswer, Synthesis
from sidecar.core.projections.council_prose import choice_in
from sidecar.core.reports.quoting import listed, quoted, quoted_line

ANSWER_WIDTH = 240
SYNTHESIS_CHARS = 2000


def answer_sections(answers: Answers, points: Tally) -> Iterator[str]:
    if not any(member.text for member in answers.members):
        return
    yield listed("Answers", [_line(member) for member in answers.members])
    yield f"**Tally:** {_votes(answers) if answers.tally else _points(points)}"
    if answers.synthesis:
        yield _synthesis(answers.synthesis)


def _line(member: MemberAnswer) -> str:
    text = member.text or "gave no answer"
    if member.choice and member.choice not in (choice_in(text), text):
        text = f"{member.choice}: {text}"
    later = f" (afterwards: {quoted_line(member.afterwards, ANSWER_WIDTH)})" if member.afterwards else ""
    return f"Member {member.number}, {member.label}: {quoted_line(text, ANSWER_WIDTH)}{later}"


def _votes(answers: Answers) -> str:
    size = len(answers.members)
    counts = [f"{quoted_line(v.choice)}: {len(v.members)} of {size} ({', '.join(v.members)})" for v in answers.tally]
    others = {
        "named no option": [member.label for member in answers.members if member.text and not member.choice],
        "gave no answer": [member.label for member in answers.members if not member.text],
    }
    return "; ".join([*counts, *(f"{', '.join(labels)} {what}" for what, labels in others.items() if labels)])


def _points(points: Tally) -> str:
    if not points.cross_checked:
        return f"{counted(len(points.only_one), 'finding')} from {counted(points.voters, 'member')}"
    agreed = counted(len(points.agreed), "finding")
    return f"{agreed} agreed, {len(points.disputed)} disputed, {len(points.only_one)} seen by only one"


def _synthesis(synthesis: Synthesis) -> str:
    model = quoted_line(synthesis.model)
    if synthesis.text is None:
        failure = quoted_line(synthesis.failure or "")
        return Message(f"_There is no synthesis, since {model} failed to write one: ", failure, "_")
    text = quoted(synthesis.text[:SYNTHESIS_CHARS])
    told = f"**Synthesis** (by {model} alone; one model's reading, not a vote):\n  {text}"
    if len(synthesis.text) <= SYNTHESIS_CHARS:
        return told
    return Message(told, "…", Aside(Message(" (", Command("read", synthesis.session_id), ")")))
