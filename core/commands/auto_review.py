"""Automatic review: turning it on and off, and what it does as a conversation goes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sidecar.core.commands.delivery import request_delivery
from sidecar.core.commands.findings import recheck
from sidecar.core.commands.review import take_snapshot
from sidecar.core.config.user_config import Config, ReadConfig
from sidecar.core.domain.arguments import ReviewArguments
from sidecar.core.domain.checks import positive
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.options import Number
from sidecar.core.domain.text import counted, one_line
from sidecar.core.domain.values import Actor, Parent
from sidecar.core.domain.wording import Option
from sidecar.core.hosts.claude import auto_review_files as files
from sidecar.core.hosts.claude.auto_review_files import AutoSettings, ConversationState, Snapshot
from sidecar.core.hosts.claude.transcripts.activity import Activity, activity_since
from sidecar.core.hosts.claude.transcripts.receipts import size_of, transcript_of
from sidecar.core.models.routes import resolve_model
from sidecar.core.projections.new_findings import serious_findings
from sidecar.core.queries.auto_review import auto_status, reviews_told, session_if_kept
from sidecar.core.review.recheck import can_be_rechecked
from sidecar.core.review.repository import Repository
from sidecar.core.store.locks import holding
from sidecar.core.store.store import Store
from sidecar.core.system.paths import data_dir

MOST_ROUNDS = 2  # For one typed prompt.
_RECHECKED_REVIEWS = 5
_WRITE_LAG_SECONDS = 0.2  # Claude Code writes a call to its transcript a little after the call begins.
_POLL_SECONDS = 0.2

# From a folder, a focus and arguments to the id of the review, or None if there was nothing to review.
StartReview = Callable[[Path, str | None, ReviewArguments], str | None]


def turn_on(config: Config, folder: Path, model: str | None, max_cost: Number) -> None:
    """What is not given stays as it is."""
    project = Repository.holding(folder, None).top
    settings = files.settings_for(project) or AutoSettings(project=str(project))
    settings.max_cost = positive(Option("max_cost"), max_cost) or settings.max_cost
    settings.model = settings.model if model is None else model
    resolve_model(config, settings.model)  # A wrong name or a missing key is refused now, not in the background.
    files.save_settings(settings)


def turn_off(folder: Path) -> None:
    while settings := files.settings_for(folder):
        files.remove_settings(settings)


@dataclass
class AutoReviewer:
    """For one conversation, in a folder where automatic review is on. Its methods block."""

    store: Store
    read_config: ReadConfig
    actor: Actor
    conversation: str
    folder: Path
    project: Path
    start_review: StartReview
    tell_user: Callable[[str], None]

    def conversation_opened(self) -> None:
        with files.changing_state(self.project) as state:
            state.conversations[self.conversation] = ConversationState(base=self._snapshot())

    def prompt_typed(self) -> None:
        """What the user changed meanwhile is not Claude's work, so the base moves on, unless it would pass some."""
        with files.changing_state(self.project) as state:
            now = self._snapshot()
            progress = self._progress(state, now)
            progress.rounds = progress.plan_rounds = 0
            time.sleep(_WRITE_LAG_SECONDS)
            activity = self._activity(progress.base)
            if not (activity.edits or activity.commands):
                progress.base = now

    def turn_ended(self) -> None:
        with files.changing_state(self.project) as state:
            now = self._snapshot()
            progress = self._progress(state, now)
            before, progress.base = self._tree_before_claudes_change(progress.base, now), now
            if before == now.tree:
                return
            progress.waiting = (progress.waiting[0] if progress.waiting else before, now.tree)
        self._in_turn(self._review_change)

    def plan_presented(self, plan: str) -> None:
        with files.changing_state(self.project) as state:
            progress, name = self._progress(state, self._snapshot()), blob_id(plan.encode(errors="replace"))
            if not plan.strip() or name == progress.last_plan or progress.plan_rounds >= MOST_ROUNDS:
                return
            progress.last_plan, progress.plan_rounds = name, progress.plan_rounds + 1
        with TemporaryDirectory(dir=data_dir()) as folder:
            (file := Path(folder, "claudes-plan.md")).write_bytes(plan.encode(errors="replace"))
            self._in_turn(lambda: self._review({"plan": file}))

    def _snapshot(self) -> Snapshot:
        offset, at = size_of(transcript_of(self.conversation)), time.time()
        repository = Repository.holding(self.folder, None)
        tree, head = take_snapshot(self.folder), repository.resolve("HEAD")
        return Snapshot(folder=str(repository.top), tree=tree, head=head, offset=offset, at=at)

    def _progress(self, state: files.ProjectState, now: Snapshot) -> ConversationState:
        progress = state.conversations.setdefault(self.conversation, ConversationState(base=now))
        if progress.base.folder != now.folder:  # Claude has moved to another worktree.
            clean_tree = Repository.holding(self.folder, None).tree_of(now.head)
            progress.base = now.model_copy(update={"tree": clean_tree, "offset": progress.base.offset})
        return progress

    def _activity(self, since: Snapshot) -> Activity:
        transcript = str(transcript_of(self.conversation) or "")
        parent = Parent(session_id=self.conversation, transcript=transcript, found_by="", end=since.offset)
        return activity_since(parent) if transcript else Activity()

    def _tree_before_claudes_change(self, base: Snapshot, now: Snapshot) -> str:
        """`now`'s own, if Claude changed nothing. What a checkout, a pull or a merge brought is not Claude's."""
        activity, repository = self._activity(base), Repository.holding(self.folder, None)
        if not (activity.edits or activity.commands):
            return now.tree
        if base.head and now.head and base.head != now.head:
            commits = repository.answer("rev-list", "--left-right", "--timestamp", f"{base.head}...{now.head}")
            rows = map(str.split, commits.splitlines())
            if any(name.startswith("<") or int(at) < int(base.at) for at, name in rows):
                return repository.tree_of(now.head) if activity.edits else now.tree
        return base.tree

    def _in_turn(self, review: Callable[[], None]) -> None:
        """One at a time. A review outlives the Claude Code that began it, so the lock alone does not show that."""
        with holding(files.lock_name(self.project, "review"), patience=-1):
            self._wait_for(files.read_state(self.project).last_review)
            try:
                review()
            except Refused as refusal:
                self._say_once("refused", f"Automatic review could not start. {refusal}")

    def _review_change(self) -> None:
        with files.changing_state(self.project) as state:
            progress = state.conversations.get(self.conversation)
            if not progress or not (trees := progress.waiting):  # A later turn's hook took it.
                return
            progress.waiting = None
            if trees[1] in (trees[0], state.last_tree):
                return
            has_rounds_left, state.last_tree = progress.rounds < MOST_ROUNDS, trees[1]
            progress.rounds += 1
        known = self._recheck()
        if has_rounds_left:
            self._review({"trees": trees}, f"these are known, so leave them out: {'; '.join(known)}" if known else None)

    def _recheck(self) -> list[str]:
        """The titles of the findings that Claude was told of, and that are not shown to be fixed."""
        known = []
        for review in reviews_told(self.store, self.conversation)[:_RECHECKED_REVIEWS]:
            unfixed = [finding for finding in serious_findings(review) if finding.state != "fixed"]
            if review.id and review.subject.kind != "plan" and any(map(can_be_rechecked, unfixed)):
                rechecked = recheck(self.store, self.read_config(), review.id, self.actor)
                unfixed = [finding for finding in serious_findings(rechecked) if finding.state != "fixed"]
            known += [one_line(finding.title) for finding in unfixed]
            for finding in (finding for finding in unfixed if finding.state == "open"):
                still = f"The proof of finding {finding.number} of review {review.id} still fails"
                self._say_once(still, f"{still}: {one_line(finding.title)}")
        return known

    def _review(self, subject: ReviewArguments, focus: str | None = None) -> None:
        status = auto_status(self.store, self.read_config(), self.folder)
        if not status.is_on:
            return
        if status.is_capped:
            used = f"{counted(status.reviews, 'review')}, ${status.spent:.2f} of ${status.max_cost:.2f}"
            self._say_once(f"cap {status.max_cost}", f"Automatic review has stopped for today, at its cap ({used}).")
            return
        arguments: ReviewArguments = {
            **subject,
            "automatic": True,
            "model": status.model,
            "max_cost": status.max_cost - status.spent,
            "session_id": self.conversation,
        }
        if (review_id := self.start_review(self.folder, focus, arguments)) is None:
            return
        with files.changing_state(self.project) as state:
            state.reviews.append(review_id)
            state.last_review = review_id
        with self.store.writing(review_id, self.actor, str) as writer:
            request_delivery(writer, self.conversation)
        self._wait_for(review_id)
        if (ended := session_if_kept(self.store, review_id)) and ended.status in ("error", "crashed"):
            self._say_once("failed", f"Automatic review {review_id} failed. {one_line(ended.reason or '', 300)}")

    def _wait_for(self, review_id: str | None) -> None:
        """Until it ends, and then note what it cost."""
        while review_id and (session := session_if_kept(self.store, review_id)):
            if not session.running:
                with files.changing_state(self.project) as state:
                    state.costs[review_id] = session.known_cost
                return
            time.sleep(_POLL_SECONDS)

    def _say_once(self, subject: str, text: str) -> None:
        """Once a day."""
        with files.changing_state(self.project) as state:
            if subject not in state.said:
                state.said.append(subject)
                self.tell_user(text)
