"""Running a council: its members at once, then their check of one another's findings."""

import asyncio
import os
from typing import Any

from sidecar.core import events as e
from sidecar.core.agent.children import Children
from sidecar.core.agent.ending import Ending, cap_reached
from sidecar.core.agent.instructions import may_write, prompt
from sidecar.core.agent.rights import built_in_agent
from sidecar.core.agent.run import Run
from sidecar.core.agent.spawn import new_session_id
from sidecar.core.agent.tasks import first
from sidecar.core.agent.tree import Tree
from sidecar.core.projections.council import Council, Member
from sidecar.core.projections.terms import terms_of
from sidecar.core.text import one_line
from sidecar.core.values import Context

FINDING_CHARS = 2000


async def convene(tree: Tree, run: Run, children: Children) -> Ending:
    council = run.journal.watch(Council())
    messages = await _take_messages(run)
    await _seat_members(run, children, council, messages)
    await first(children.ended(), _pass_on(run, children))
    reporters = [member for member in council.members.values() if member.ended and member.ended.findings]
    checking = run.fork.cross_check and len(reporters) > 1 and not run.journal.wishes.fold
    if checking and not tree.over_cap:
        for member in reporters:
            await _start_checker(run, children, council, member)
        await first(children.ended(), _pass_on(run, children))

    runs = [member.ended for member in council.members.values()]
    checks = [member.check for member in reporters] if checking else []
    if tree.over_cap and not all(ended and ended.status == "complete" for ended in [*runs, *checks]):
        return cap_reached(run.journal.session.max_cost)
    statuses = {ended.status for ended in runs if ended}
    if "complete" in statuses:
        return Ending("complete")
    return Ending("partial" if "partial" in statuses else "error", "No member completed; each one's reason is above.")


async def _take_messages(run: Run) -> list[e.Event]:
    """The council has no model of its own: a message is delivered by handing it to the members."""
    conversation = run.journal.conversation
    if not conversation.undelivered:
        return []
    known = len(conversation.records)
    await run.journal.log(e.ModelAsked(model="its members"))
    return [record.event for record in conversation.records[known:]]


async def _seat_members(run: Run, children: Children, council: Council, messages: list[e.Event]) -> None:
    terms, seated = run.terms, list(council.members.values())
    limits: dict[str, Any] = {"timeout_minutes": terms.timeout_minutes, "max_cost": terms.max_cost, "pid": os.getpid()}
    for member in seated:
        if messages or not (member.ended and member.ended.status == "complete"):
            before = terms_of(run.journal.store.records(member.id, only=[e.Forked, e.Resumed]))
            kept = {"model": member.model, "agent": before.agent, "instructions": before.instructions}
            await children.resume(member.id, e.Resumed.model_validate(kept | limits | {"mode": "headless"}), *messages)
    models = {new_session_id(): model for model in run.fork.members[len(seated) :]}
    copies = dict.fromkeys(models)
    if may_write(terms.agent):
        from sidecar.core.workspace.isolation import isolate

        copies = {member_id: await asyncio.to_thread(isolate, run.root, member_id) for member_id in models}
    for member_id, model in models.items():
        await children.start(member_id, role="member", model=model, isolation=copies[member_id], **limits)
        for message in messages:
            await children.tell(message, member_id)


async def _start_checker(run: Run, children: Children, council: Council, member: Member) -> None:
    lines = [
        f"{finding.number}. {'(yours) ' * (finding.author is member)}{one_line(finding.text, FINDING_CHARS)}"
        for finding in council.findings()
    ]
    await children.start(
        role="checker",
        checks_for=member.id,
        model=member.model,
        agent=built_in_agent("plan"),
        engine="builtin",
        briefing=prompt("cross_check", briefing=run.fork.briefing, findings="\n".join(lines)),
        context=Context(parent=run.parent),
        timeout_minutes=run.terms.timeout_minutes,
    )


async def _pass_on(run: Run, children: Children) -> None:
    journal, folding = run.journal, False
    while True:
        await journal.until(lambda: journal.conversation.undelivered or journal.wishes.fold != folding)  # noqa: B023
        for message in await _take_messages(run):
            await children.tell(message)
        if journal.wishes.fold and not folding:
            folding = True
            await children.tell(e.FoldRequested())
