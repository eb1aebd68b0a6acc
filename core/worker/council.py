"""Running a council: its members at once, then their check of one another's findings."""

import asyncio
import os
from collections.abc import Collection
from typing import Any

from sidecar.core.agents.instructions import prompt
from sidecar.core.agents.permissions import read_only
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import clip
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Context
from sidecar.core.domain.wording import Message
from sidecar.core.projections.council import Council, Member
from sidecar.core.projections.run_settings import settings_of
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tasks import first
from sidecar.core.store.store import Store
from sidecar.core.worker.children import Children
from sidecar.core.worker.context import Ending, WorkerContext, cap_reached
from sidecar.core.worker.synthesis import start_synthesis
from sidecar.core.workspace.diffs import read_diff

FINDING_CHARS = 2000
PATCHES_CHARS = 60_000


async def run_council(worker: WorkerContext, journal: Journal, children: Children) -> Ending:
    council = journal.watch(Council())
    await _start_members(journal, children, council)
    await wait_for_children(journal, children, council.members.values())
    authors = {finding.author.id for finding in council.findings()}
    checkers = [member for member in council.members.values() if member.has_reported and authors - {member.id}]
    checking = journal.fork.cross_check and not journal.pending.fold
    if checking and not worker.over_cap:
        task = await _task_for_checkers(worker.read_config(), journal, council)
        for member in checkers:
            if not member.has_checked:
                await _start_checker(journal, children, council, member, task)
        await wait_for_children(journal, children, None)  # A message now waits, and then starts another round.

    runs = [member.ended for member in council.members.values()]
    checks = [member.check for member in checkers] if checking else []
    if worker.over_cap and not all(ended and ended.status == "complete" for ended in [*runs, *checks]):
        return cap_reached(journal.session.max_cost)
    if not (journal.pending.fold or worker.over_cap or journal.conversation.undelivered):
        await start_synthesis(worker.read_config(), journal, children, council, _task(journal))
        await wait_for_children(journal, children, None)
    statuses = {ended.status for ended in runs if ended}
    if "complete" in statuses:
        return Ending("complete")
    return Ending("partial" if "partial" in statuses else "error", "No member completed; each one's reason is above.")


async def wait_for_children(
    journal: Journal, children: Children, listeners: Collection[Member] | None, *, leaving: int = 0
) -> None:
    """Until at most `leaving` children run, handing them any fold request, and the listeners any message."""
    folding = False

    def has_messages() -> bool:
        return bool(listeners and journal.conversation.undelivered)

    def has_news() -> bool:
        return has_messages() or journal.pending.fold != folding

    while len(children.running) > leaving or has_messages():
        await first(journal.until(has_news), *map(children.ended, children.running))
        if listeners and has_messages():
            await _deliver(journal, children, listeners)
        if folding := journal.pending.fold:
            await children.tell(e.FoldRequested())


async def _deliver(journal: Journal, children: Children, members: Collection[Member]) -> None:
    """The council has no model of its own: a message is delivered by handing it to every member."""
    conversation = journal.conversation
    known = len(conversation.records)
    await journal.log(e.ModelAsked(model="its members"))
    for member in members:
        # A member that has ended is resumed with all that is left, so that it does not answer half of it.
        unheard = [record.event for record in conversation.records[known:]]
        while unheard and await children.tell(unheard[0], member.id):
            del unheard[0]
        if unheard:
            await resume_member(journal, children, member, *unheard)


def limits_of(journal: Journal) -> dict[str, Any]:
    return {
        "timeout_minutes": journal.run.timeout_minutes,
        "max_cost": journal.run.max_cost,
        "pid": os.getpid(),
    }


async def resume_member(journal: Journal, children: Children, member: Member, *messages: e.Event) -> None:
    await children.ended(member.id)
    store = journal.store
    try:
        before = settings_of(store.records(store.session(member.id).id, only=[e.Forked, e.Resumed]))
        kept = {"model": member.model, "mode": "headless"}
        kept |= {name: getattr(before, name) for name in ("agent", "instructions", "rules")}
        await children.resume(member.id, e.Resumed.model_validate(kept | limits_of(journal)), *messages)
    except Refused as error:
        await journal.notice(Message(f"{member.label} was not asked again: ", str(error)), in_fold=True)


async def _start_members(journal: Journal, children: Children, council: Council) -> None:
    started = list(council.members.values())
    for member in started:
        if not (journal.conversation.undelivered or (member.ended and member.ended.status == "complete")):
            await resume_member(journal, children, member)
    models = {new_session_id(): model for model in journal.fork.members[len(started) :]}
    for member_id, model in models.items():
        await children.start(member_id, role="member", model=model, **limits_of(journal))


async def _start_checker(journal: Journal, children: Children, council: Council, member: Member, task: str) -> None:
    lines = [
        f"{finding.number}. {'(yours) ' * (finding.author is member)}{one_line(finding.text, FINDING_CHARS)}"
        for finding in council.findings()
    ]
    await children.start(
        role="checker",
        checks_for=member.id,
        findings_to_check=len(lines),
        model=member.model,
        agent=read_only(journal.run.agent),
        briefing=prompt("cross_check", briefing=task, findings="\n".join(lines)),
        context=Context(parent=journal.parent),
        timeout_minutes=journal.run.timeout_minutes,
    )


def _task(journal: Journal) -> str:
    sent = (record.event for record in journal.conversation.records if isinstance(record.event, e.MessageSent))
    added = [f"The user added: {message.text}" for message in sent if message.kind == "user"]
    return "\n\n".join([journal.fork.briefing, *added])


async def _task_for_checkers(config: Config, journal: Journal, council: Council) -> str:
    work = await asyncio.to_thread(_work_in_copies, journal.store, config, council)
    return "\n\n".join([_task(journal), *work])


def _work_in_copies(store: Store, config: Config, council: Council) -> list[str]:
    """A checker reads the project, which lacks what the members did to their copies."""
    findings, told = council.findings(), []
    for member in council.members.values():
        numbers = [str(finding.number) for finding in findings if finding.author is member]
        if numbers and member.ended and member.ended.files:
            patch = clip(read_diff(store, config, member.id), PATCHES_CHARS // len(council.members))
            told.append(prompt("copy", numbers=", ".join(numbers), patch=patch))
    return sorted(told)
