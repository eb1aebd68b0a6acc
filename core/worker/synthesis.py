"""Having one of a council's models sum up what all of them said."""

from collections.abc import Iterator

from sidecar.core.agents.instructions import prompt
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import clip
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Agent, Context, McpChoice, Rule
from sidecar.core.domain.wording import Message
from sidecar.core.models.routes import describe_model
from sidecar.core.projections.council import Council
from sidecar.core.projections.council_answers import MemberAnswer, answers_of
from sidecar.core.runtime.journal import Journal
from sidecar.core.worker.children import Children

MINUTES = 2.0
MOST_CHARS = 40_000
_LINE_CHARS = 600


async def start_synthesis(config: Config, journal: Journal, children: Children, council: Council, task: str) -> None:
    """In a fresh session, with no tools, and without the models' names, so that it cannot favour its own answer."""
    answers = answers_of(council)
    finished = [member for member in council.members.values() if member.ended and member.ended.status == "complete"]
    if not finished or sum(bool(each.text) for each in answers.members) < 2:
        return
    if answers.synthesis and answers.synthesis.text:
        return
    model = max(finished, key=lambda member: member.has_checked).model
    share = min(MOST_CHARS, describe_model(config, model).window) // (len(answers.members) + 1)
    numbers = {each.label: each.number for each in answers.members}
    reports = [clip("\n".join(_report(council, each, numbers)), share) for each in answers.members if each.text]
    try:
        await children.start(
            role="summariser",
            model=model,
            agent=Agent(name="summariser", rules=(Rule(permission="*", action="deny"),)),
            briefing=prompt("synthesis", briefing=clip(task, share), reports="\n\n".join(reports)),
            context=Context(),
            attachments=(),
            orientation=None,
            rules=(),
            mcp=McpChoice(inherit=False),
            timeout_minutes=min(MINUTES, journal.run.timeout_minutes or MINUTES),
        )
    except Refused as error:
        await journal.notice(Message("There is no synthesis: ", str(error)), in_fold=True)


def _report(council: Council, answer: MemberAnswer, numbers: dict[str, int]) -> Iterator[str]:
    chose = f" chose {answer.choice}, and" if answer.choice else ""
    yield f"Member {answer.number}{chose} answered: {one_line(answer.text or '', _LINE_CHARS)}"
    own = [finding for finding in council.findings() if finding.author.id == answer.session_id]
    for finding in sorted(own, key=lambda each: all(v.verdict == "agree" for v in each.verdicts.values())):
        yield f"- Found: {one_line(finding.text, _LINE_CHARS)}"
        for who, verdict in finding.verdicts.items():
            yield f"  - Member {numbers[who]}, {verdict.verdict}: {one_line(verdict.evidence, _LINE_CHARS)}"
    ended = council.members[answer.session_id].ended
    yield from (f"- Recommended: {one_line(text, _LINE_CHARS)}" for text in (ended.recommendations if ended else ()))
