"""What the front-ends and Python programs call. It hands the store and the settings to a command or a query.

The settings are read anew for each call, so a front-end that lives long sees an edit.
Most imports are lazy, so that `sidecar list` does not load what `sidecar start` needs.
"""

import builtins
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

from sidecar.core.config.reading import read_config
from sidecar.core.domain.errors import NothingToReview, Refused
from sidecar.core.handles.auto_review import AutoReview
from sidecar.core.handles.conversation import ConversationHandle
from sidecar.core.handles.session import SessionHandle, Started
from sidecar.core.handles.setup import Setup
from sidecar.core.handles.wording import in_python_terms
from sidecar.core.runtime.tracking.leftovers import with_changes_recovered
lazy from sidecar.core import results
lazy from sidecar.core.admin.demo import run_demo
lazy from sidecar.core.admin.doctor import diagnose
lazy from sidecar.core.admin.import_sessions import import_sessions
lazy from sidecar.core.commands.arguments import resume_options, review_options, start_options
lazy from sidecar.core.commands.attachments import prompt_from
lazy from sidecar.core.commands.delete import delete
lazy from sidecar.core.commands.dry_run import dry_run
lazy from sidecar.core.commands.open_window import open_own_window, open_viewer
lazy from sidecar.core.commands.prune import prune
lazy from sidecar.core.commands.rebuild import rebuild_projections
lazy from sidecar.core.commands.resume import resume
lazy from sidecar.core.commands.review import dry_run_review, start_review, take_snapshot
lazy from sidecar.core.commands.start import Launch, start
lazy from sidecar.core.commands.warm_up import warm_up
lazy from sidecar.core.commands.window_leases import WindowLeases
lazy from sidecar.core.config.option_checks import project_folder
lazy from sidecar.core.domain.arguments import (
    ContinueArguments,
    CouncilArguments,
    DryRunArguments,
    ResumeArguments,
    ReviewArguments,
    StartArguments,
)
lazy from sidecar.core.domain.options import StartOptions
lazy from sidecar.core.domain.values import Actor
lazy from sidecar.core.handles.review import Finished
lazy from sidecar.core.hosts.claude.skill import guide_text
lazy from sidecar.core.models.catalogue import list_models, refresh_catalogue
lazy from sidecar.core.queries.follow import follow
lazy from sidecar.core.queries.replay import verify_store
lazy from sidecar.core.queries.sessions import last_session, list_sessions
lazy from sidecar.core.queries.usage import read_usage
lazy from sidecar.core.runtime.logs import set_up_logging
lazy from sidecar.core.store.on_demand import StoreOnDemand
lazy from sidecar.core.store.store import Store, open_store
lazy from sidecar.core.worker.launcher import launching


@in_python_terms
class Sidecar:
    """Sidecar, for one project: by default the current folder. The log records `actor` as who asked."""

    def __init__(self, project: str | Path | None = None, *, actor: Actor = "python") -> None:
        self.project = project
        self.actor: Actor = actor
        self.setup = Setup(read_config, actor)

    @cached_property
    def _store(self) -> Store:
        return StoreOnDemand(open_store)

    def folder(self) -> Path:
        """The project's folder, which must exist."""
        return project_folder(self.project)

    # Starting a run. Each returns as soon as the session runs, in a process of its own.

    def start(self, prompt: str | None = None, **arguments: Unpack[StartArguments]) -> Started:
        """Fork the conversation to a model. It is headless unless `window` is true."""
        return self._start(start_options("start", prompt, arguments, cwd=self.project))

    def council(
        self, prompt: str | None = None, *, models: str | Sequence[str], **arguments: Unpack[CouncilArguments]
    ) -> Started:
        """Ask several models at once, and have them check each other."""
        return self._start(start_options("council", prompt, arguments, cwd=self.project, models=models))

    def review(self, focus: str | None = None, **arguments: Unpack[ReviewArguments]) -> Started | Finished:
        """Review a change or a plan. `wait().review` has the verdict and the findings.

        With `recheck`, or with nothing to review, no model is called and the result is there at once.
        """
        options = review_options(focus, arguments, self.project)
        if options.recheck is not None:
            return Finished(self.session(options.recheck).recheck(no_sandbox=not options.sandbox))
        try:
            with launching() as worker:
                launch = start_review(self._store, read_config(), worker, options, self.actor)
        except NothingToReview as nothing:
            return Finished.of_nothing(nothing)
        return self._started(launch)

    def dry_run_review(
        self, focus: str | None = None, **arguments: Unpack[ReviewArguments]
    ) -> results.DryRun | Finished:
        """What a review would send. No model is called, and nothing is stored."""
        options = review_options(focus, arguments, self.project)
        try:
            return dry_run_review(self._store, read_config(), options, self.actor)
        except NothingToReview as nothing:
            return Finished.of_nothing(nothing)

    def auto(self) -> AutoReview:
        """Automatic review of Claude's work in this project: `on`, `off` and `status`."""

        def start_review(folder: Path, focus: str | None, arguments: ReviewArguments) -> str | None:
            return Sidecar(folder, actor=self.actor).review(focus, **arguments).id

        return AutoReview(self._store, read_config, self.folder(), self.actor, start_review)

    def snapshot(self) -> str:
        """The id of the working tree as it is now, for a later `review(trees=…)`. It is kept for a week."""
        return take_snapshot(self.project)

    def continue_(self, id: str, prompt: str | None = None, **arguments: Unpack[ContinueArguments]) -> Started:
        """Start a new session with an old one as its background."""
        options = start_options("continue", prompt, arguments)
        return self._start(replace(options, continues_from=self.session(id).id))

    def resume(self, id: str, prompt: str | None = None, **arguments: Unpack[ResumeArguments]) -> Started:
        """Let an ended session go on, with its whole history."""
        options, session = resume_options(prompt, arguments), self.session(id).status()
        with launching(session.id) as worker:
            launch = resume(self._store, read_config(), worker, session, options, self.actor)
        return self._started(launch)

    def dry_run(
        self,
        prompt: str | None = None,
        *,
        models: str | Sequence[str] | None = None,
        continues_from: str | None = None,
        **arguments: Unpack[DryRunArguments],
    ) -> results.DryRun:
        """What a start, a council or a continuation would send. No model is called, and nothing is stored."""
        options = start_options(
            "dry run", prompt, arguments, cwd=self.project, models=models, continues_from=continues_from
        )
        return dry_run(self._store, read_config(), options, self.actor)

    def read_prompt(self, prompt: str | None, prompt_file: str | Path | None) -> str | None:
        """Whichever was given. The file `-` is standard input, so this can block."""
        return prompt_from(prompt, prompt_file)

    def _start(self, options: StartOptions) -> Started:
        with launching() as worker:
            # The worker loads its libraries while `start` loads and the transcript is read.
            launch = start(self._store, read_config(), worker, options, self.actor)
        return self._started(launch, options.position)

    def _started(self, launch: Launch, position: str | None = None) -> Started:
        started = Started(self._store, read_config, launch, self.actor)
        if launch.mode == "interactive" and self.actor != "gui":  # A window shows what it starts itself.
            try:
                started.window = open_own_window(self._store.session(launch.id), position)
            except Refused:
                started.abort("Its window could not be opened.")
                raise
        return started

    # Sessions

    def session(self, id: str) -> SessionHandle:
        """By its id, or any unique start of it, whatever its project. `last` is this project's newest."""
        session = with_changes_recovered(self._store, read_config(), self._store.session(self._id(id)))
        return SessionHandle(self._store, read_config, session.id, self.actor)

    def _id(self, given: str) -> str:
        if given.strip().lower() != "last":
            return given
        return last_session(self._store, self.project or ".").id

    def list(
        self,
        *,
        all: bool = False,
        status: str | None = None,
        search: str | None = None,
        since: str | None = None,
        children: bool = False,
        parent: str | None = None,
        limit: int = 50,
    ) -> results.Listing:
        """This project's sessions, or with `all` every project's, newest first. A `limit` of 0 is none."""
        place = None if all else self.project or "."
        return list_sessions(
            self._store,
            place,
            status=status,
            search=search,
            since=since,
            children=children,
            parent_id=parent,
            limit=limit,
        )

    def usage(self, *, since: str | None = None, by: str | None = None, all: bool = False) -> results.UsageReport:
        """What this project's sessions have cost, or with `all` every project's: by day, model or project."""
        return read_usage(self._store, None if all else self.project or ".", since=since, by=by)

    def follow(self, *ids: str, from_start: bool = False) -> Iterator[results.Progress]:
        """What the sessions do, many times a second, until all have ended."""
        return follow(self._store, [self.session(id).id for id in ids], from_start=from_start)

    def open(self, id: str | None = None, *, position: str | None = None) -> results.Opened:
        """Open a window on a session, or on the list of sessions."""
        folder = self.folder()
        return open_viewer(None if id is None else self.session(id).status(), position, folder)

    def delete(self, *ids: str, force: bool = False) -> builtins.list[str]:
        """Erase sessions with their children, all or none. Returns their ids."""
        return delete(self._store, read_config(), [self._id(id) for id in ids], force=force)

    def prune(self, *, older_than: str, dry_run: bool = False) -> results.Pruned:
        """Delete every project's sessions that ended longer ago than, say, "90d", unless work would be lost."""
        return prune(self._store, read_config(), older_than, dry_run=dry_run)

    def import_(self) -> results.Imported:
        """Read the Node tool's sessions in this project into the store."""
        return import_sessions(self._store, read_config(), self.project, self.actor)

    def verify(self, id: str | None = None) -> results.Audit:
        """Check a session's log and its projections, or the whole store's."""
        return verify_store(self._store, id)

    def rebuild(self, id: str | None = None) -> results.Audit:
        """Rebuild the projections from the log."""
        return rebuild_projections(self._store, id)

    # About Sidecar itself

    def models(self, *, refresh: bool = False, offline: bool = False) -> results.ModelList:
        """Aliases and models. Providers are asked once a day, or now with `refresh`, or not at all when `offline`."""
        config = read_config()
        if not offline:
            refresh_catalogue(config, refresh, retry=True)
        return list_models(config)

    def doctor(self) -> Iterator[results.Check]:
        """Check keys, registration, transcripts, the store, the sandbox and the window."""
        return diagnose(self._store, read_config(), self.folder())

    def guide(self) -> str:
        """How to use Sidecar from Claude."""
        return guide_text()

    def demo(self) -> Iterator[str]:
        """The steps of a tour with a scripted model, each as it is taken."""
        return run_demo()

    # For front-ends that live long

    def warm_up(self) -> None:
        """Do now what would slow the first start."""
        with suppress(Refused, OSError):  # The call that needs them reports the fault.
            warm_up()
            _ = self._store.database

    def set_up_logging(self, file: Path | None = None) -> None:
        """Sidecar's diagnostics at LOG_LEVEL, redacted: to stderr, or to a file for a process that has none."""
        set_up_logging(read_config, file)

    def conversation(self, id: str) -> ConversationHandle:
        """For a hook: a conversation in Claude Code, by its whole id."""
        return ConversationHandle(self._store, id, self.actor)

    def window_leases(self) -> results.WindowLeases:
        """For a window, to hold the interactive sessions that end when it closes."""
        return WindowLeases(self._store)
