"""The review command."""

import sys
from typing import Annotated

import typer

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import cost_words
from sidecar.core.domain.wording import Option
from sidecar.core.handles.session import Started
from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.api_arguments import api_arguments
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.launch import print_dry_run, wait_unless_detached
from sidecar.frontends.cli.output import result, result_json
from sidecar.frontends.cli.waiting import PARTIAL_EXIT_CODE, Signals, exit_code
from sidecar.frontends.shared.metadata import session_json
lazy from sidecar.core.domain.checks import choice  # It would add 3 ms to `--help`.
lazy from sidecar.core.domain.options import SEVERITIES
lazy from sidecar.core.handles.review import Finished
lazy from sidecar.core.reports.sarif import sarif_of  # It would add 60 ms to `--help`.
lazy from sidecar.core.results import Result
lazy from sidecar.frontends.cli.review_display import show_review  # Rich is slow to load.

FINDINGS_EXIT_CODE = 6
FORMATS = ("text", "json", "sarif")

Focus = Annotated[str | None, typer.Argument(metavar="FOCUS", help="What to look at above all.")]
Uncommitted = Annotated[bool, typer.Option("--uncommitted", help="Staged, unstaged and untracked files.")]
Staged = Annotated[bool, typer.Option("--staged", help="What the next commit will hold.")]
Base = Annotated[str | None, typer.Option(metavar="REF", help="From the merge base with REF to the working tree.")]
Commit = Annotated[str | None, typer.Option(metavar="REV", help="One commit.")]
Plan = Annotated[str | None, typer.Option(metavar="FILE|current", help="A plan, held against the code.")]
Recheck = Annotated[str | None, typer.Option(metavar="ID", help="Run an earlier review's proofs again. No model.")]
Models = Annotated[list[str] | None, typer.Option("--models", metavar="A,B", help="From 2 to 8 models, at once.")]
FailOn = Annotated[
    str | None, typer.Option(metavar="SEVERITY", help="Exit 6 at critical, high, medium or low, and above.")
]
Format = Annotated[str | None, typer.Option("--format", metavar="FORMAT", help="text (default), json or sarif.")]
NoRun = Annotated[bool, typer.Option("--no-run", help="Only read: run no command and no proof.")]


def review(
    focus: Focus = None,
    uncommitted: Uncommitted = False,
    staged: Staged = False,
    base: Base = None,
    commit: Commit = None,
    plan: Plan = None,
    recheck: Recheck = None,
    model: o.Model = None,
    models: Models = None,
    fail_on: FailOn = None,
    format_: Format = None,
    no_run: NoRun = False,
    no_sandbox: o.NoSandbox = False,
    files: o.Files = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    context_turns: o.ContextTurns = None,
    context_max_tokens: o.ContextTokens = None,
    context_since: o.ContextSince = None,
    no_context: o.NoContext = False,
    session_id: o.SessionId = None,
    session_dir: o.SessionDir = None,
    cowork_process: o.CoworkProcess = None,
    thinking: o.Thinking = None,
    client: o.Client = None,
    engine: o.Engine = None,
    cwd: o.Cwd = None,
    no_mcp: o.NoMcp = False,
    exclude_mcp: o.ExcludeMcp = None,
    headless: Annotated[bool, typer.Option("--no-ui", "--headless", hidden=True)] = True,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Review a change, and reproduce what is found. By default, all that the default branch lacks."""
    arguments = api_arguments(locals(), without=("focus", "fail_on", "format_"))
    threshold = choice(Option("fail_on"), fail_on, SEVERITIES)
    shown_as = choice(Option("format"), format_, FORMATS) or ("json" if as_json else "text")
    if as_json and shown_as != "json":
        raise Refused("Give ", Option("json"), " or ", Option("format", shown_as), ", not both.")
    if detach and (threshold or shown_as == "sarif"):
        waits = Option("fail_on") if threshold else Option("format", "sarif")
        raise Refused(waits, " needs the result, which ", Option("detach"), " does not wait for.")
    signals = None if dry_run or recheck else Signals()
    begun = sidecar(cwd).dry_run_review(focus, **arguments) if dry_run else sidecar(cwd).review(focus, **arguments)
    if isinstance(begun, Finished):
        ended = begun.wait()
    elif not isinstance(begun, Started):
        return print_dry_run(begun, shown_as == "json")
    else:
        assert signals
        if not wait_unless_detached(begun, signals, detach, shown_as == "json"):
            return None
        ended = begun.wait()
    _show(ended, shown_as, only_states=recheck is not None)
    assert ended.review
    unfinished = exit_code(sidecar().session(ended.id).status()) if ended.id else 0
    unfinished = unfinished or PARTIAL_EXIT_CODE * ended.review.is_inconclusive
    raise typer.Exit(unfinished or FINDINGS_EXIT_CODE * bool(threshold and ended.review.fails_at(threshold)))


def _show(ended: Result, shown_as: str, *, only_states: bool) -> None:
    assert ended.review
    if shown_as == "sarif":
        result_json(sarif_of(ended.review))
    elif shown_as == "json":
        facts = session_json(sidecar().session(ended.id)) if ended.id else {"id": None, "status": ended.status}
        spent = {"cost": ended.cost} | ({"onPlan": True} if ended.on_plan else {})
        result_json({**facts, **ended.review.as_json(), **spent, "fold": ended.fold})
    elif sys.stdout.isatty():
        known = sidecar().session(ended.id).status().known_cost if ended.id else 0
        show_review(ended.review, cost_words(ended.cost, known, on_plan=ended.on_plan), only_states=only_states)
    else:
        result(ended.fold)
