"""What can be done with one session."""

import os
from collections.abc import Sequence
from typing import Literal

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option, worded
from sidecar.core.handles.view import SessionView
from sidecar.core.handles.wording import in_python_terms, python_terms
from sidecar.core.runtime.tracking.leftovers import with_changes_recovered
lazy from sidecar.core.commands import apply, undo
lazy from sidecar.core.commands.abort import Aborted, abort
lazy from sidecar.core.commands.controls import answer, raise_cap, request_fold, retry, stop
lazy from sidecar.core.commands.delivery import request_delivery_to_caller
lazy from sidecar.core.commands.findings import apply_fixes, recheck
lazy from sidecar.core.commands.merging import Outcome
lazy from sidecar.core.commands.open_window import Opened
lazy from sidecar.core.commands.send import Sent, send
lazy from sidecar.core.commands.start import Launch
lazy from sidecar.core.commands.subagent import spawn_subagent
lazy from sidecar.core.config.user_config import ReadConfig
lazy from sidecar.core.domain.delivery import Delivery
lazy from sidecar.core.domain.events import Record
lazy from sidecar.core.domain.options import Number
lazy from sidecar.core.domain.session import Session
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.projections.council import Tally
lazy from sidecar.core.projections.council_answers import Answers
lazy from sidecar.core.projections.review import Review
lazy from sidecar.core.queries.delivery import read_delivery
lazy from sidecar.core.queries.details import (
    Metadata,
    Result,
    council_answers,
    council_points,
    metadata_of,
    read_context,
    read_conversation,
    result_of,
)
lazy from sidecar.core.queries.export import export
lazy from sidecar.core.queries.follow import ended
lazy from sidecar.core.queries.replay import records_until, timeline
lazy from sidecar.core.queries.review import read_review, recheck_result
lazy from sidecar.core.queries.runs import earlier_answers, fold_of_run
lazy from sidecar.core.reports.timeline import Moment
lazy from sidecar.core.store.store import Store
lazy from sidecar.core.workspace.diffs import read_diff


@in_python_terms
class SessionHandle:
    """One session, running or ended. Every method reads the store afresh."""

    def __init__(self, store: Store, read_config: ReadConfig, session_id: str, actor: Actor) -> None:
        self.id = session_id
        self.actor: Actor = actor
        self.view = SessionView(store, read_config, session_id)
        self._store, self._read_config = store, read_config

    def __repr__(self) -> str:
        return f"<Sidecar session {self.id}>"

    # Reading

    def status(self) -> Session:
        """Its status, activity and cost, as they are now."""
        return with_changes_recovered(self._store, self._read_config(), self._store.session(self.id))

    def wait(self) -> Result:
        """Block until it ends. Interrupting the wait leaves it running."""
        session = ended(self._store, self.id)
        return result_of(self._store, with_changes_recovered(self._store, self._read_config(), session))

    def read(self, *, run: int | None = None) -> str | None:
        """The fold, or None while it runs. Each resume begins another run, and `run` counts them from 1."""
        if run is None:
            return self._store.fold(self.status().id)
        return fold_of_run(self._store, self.status().id, run)

    def earlier_answers(self) -> list[str]:
        """What each run before the latest was asked, and what it found."""
        if not self.status().resumed_at:
            return []
        return earlier_answers(self._store, self.id)

    def delivery(self) -> Delivery:
        """Whether Claude has the fold, will get it, or cannot be reached."""
        session = self.status()
        if not session.running and not self._store.has_logged(self.id, "DeliveryRequested"):
            return Delivery("not-sent", session.parent_session)  # Without loading the events, which is slow.
        return read_delivery(self._store, session)

    def review(self) -> Review:
        """A review's verdict and findings as they stand, also while it runs."""
        return read_review(self._store, self.id)

    def conversation(self) -> str:
        """Every message, call and result."""
        return read_conversation(self._store, self.id)

    def context(self) -> str:
        """What was forked."""
        return read_context(self._store, self.id)

    def metadata(self, *, at: int | None = None) -> Metadata:
        """Status, usage, drift and conflicts: now, or as they stood after event `at`."""
        return metadata_of(self.events(at=at))

    def answers(self, *, at: int | None = None) -> Answers | None:
        """A council's answers, tally and synthesis: now, or after event `at`. Any other session has none."""
        return council_answers(self.events(at=at))

    def points(self) -> Tally:
        """A council's findings: those agreed, those disputed, and those that only one member saw."""
        return council_points(self.events())

    def events(self, *, at: int | None = None) -> list[Record]:
        """Its log, up to event `at`."""
        return records_until(self._store, self.id, at)

    def replay(self, *, at: int | None = None) -> list[Moment]:
        """Its log in words, up to event `at`."""
        return timeline(self._store, self.id, at)

    def export(self, *, format: str | None = None, output: str | os.PathLike[str] | None = None) -> str:
        """It and its children as one redacted document, in markdown or html. It is also written to any `output`."""
        return export(self._store, self._read_config(), self.id, format, None if output is None else os.fspath(output))

    # Steering

    def send(
        self,
        text: str | None = None,
        *,
        model: str | None = None,
        thinking: str | None = None,
        refresh: bool = False,
        attachments: Sequence[tuple[str, bytes]] = (),
    ) -> Sent:
        """Give it a message, another model, or Claude's new turns. An attachment is a name and its bytes."""
        return send(
            self._store,
            self._read_config(),
            self.id,
            self.actor,
            text=text,
            model=model,
            thinking=thinking,
            refresh=refresh,
            attachments=attachments,
        )

    def fold(self) -> SessionHandle:
        """Ask it to wrap up now. `fold().wait()` gives the result."""
        request_fold(self._store, self.id, self.actor)
        return self

    def abort(self, reason: str | None = None) -> Aborted:
        """Stop it now, with all that it started. Returns once it has ended."""
        return abort(self._store, self._read_config(), self.id, self.actor, reason)

    def stop(self) -> None:
        """End the model's turn, and wait for the user."""
        stop(self._store, self.id, self.actor)

    def retry(self) -> None:
        """Send a failed request again."""
        retry(self._store, self.id, self.actor)

    def raise_cap(self, max_cost: Number) -> None:
        raise_cap(self._store, self.id, max_cost, self.actor)

    def answer(self, question: int, decision: Literal["once", "session", "deny"], reason: str = "") -> None:
        """Allow or deny what it asked to do in event number `question`."""
        answer(self._store, self._read_config(), self.id, question, decision, reason, self.actor)

    def spawn(self, prompt: str | None, *, agent: str, model: str | None = None) -> SessionHandle:
        """Start a subagent of this session."""
        child = spawn_subagent(self._store, self._read_config(), self.id, agent, prompt, model, self.actor)
        return SessionHandle(self._store, self._read_config, child, self.actor)

    # Its changes to files

    def diff(self) -> str:
        """The session's changes, as a patch."""
        return read_diff(self._store, self._read_config(), self.id)

    def undo(self, *, doubtful: bool | None = None, keep: Sequence[str] = (), redo: bool = False) -> Outcome:
        """Take the session's changes back, or with `redo` put back what the last undo replaced.

        `doubtful` takes or leaves what changed while a long command ran. If there is any and it is not given, this
        raises UndoInDoubt and changes nothing. The files and folders in `keep` stay as they are.
        """
        if redo and keep:
            raise Refused(Option("keep"), " does not go with ", Option("redo"), ".")
        if redo:
            return undo.redo(self._store, self._read_config(), self.id, self.actor)
        kept = [keep] if isinstance(keep, str) else keep
        return undo.undo(self._store, self._read_config(), self.id, self.actor, doubtful=doubtful, keep=kept)

    def recheck(self, *, no_sandbox: bool = False) -> Result:
        """Run a review's proofs on the project as it is now, and give each finding its state. No model is called."""
        review = recheck(self._store, self._read_config(), self.id, self.actor, sandbox=not no_sandbox)
        return recheck_result(self._store, review)

    def apply(self, *, finding: int | Sequence[int] | None = None) -> Outcome:
        """Merge an isolated session's changes, or make a review's fixes by number. On a clash, nothing is changed."""
        if numbers := [finding] if isinstance(finding, int) else finding:
            return apply_fixes(self._store, self._read_config(), self.id, numbers, self.actor)
        return apply.apply(self._store, self._read_config(), self.id, self.actor)


class Started(SessionHandle):
    """A session that has just started or resumed."""

    def __init__(self, store: Store, read_config: ReadConfig, launch: Launch, actor: Actor) -> None:
        super().__init__(store, read_config, launch.id, actor)
        self.mode = launch.mode
        self.notices = worded(launch.notices, python_terms) if actor == "python" else launch.notices
        self.window: Opened | None = None

    def deliver_to_caller(self, tool_use_id: str | None = None) -> bool:
        """If Claude started it and can be woken, have the fold brought to Claude. Returns whether it will be."""
        if not (tool_use_id or os.environ.get("CLAUDE_PID")):
            return False
        return request_delivery_to_caller(self._store, self.id, self.actor, tool_use_id)
