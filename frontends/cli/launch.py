"""The commands that start a run: start, council, resume and continue."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.output import note, result, result_json

if TYPE_CHECKING:
    from sidecar.core.commands.start import Launch


def start(
    context: typer.Context,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    files: o.Files = None,
    model: o.Model = None,
    headless: o.Headless = False,
    agent: o.Agent = None,
    thinking: o.Thinking = None,
    summary_length: o.SummaryLength = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    context_turns: o.ContextTurns = None,
    context_since: o.ContextSince = None,
    context_max_tokens: o.ContextTokens = None,
    no_context: o.NoContext = False,
    session_id: o.SessionId = None,
    session_dir: o.SessionDir = None,
    cowork_process: o.CoworkProcess = None,
    client: o.Client = None,
    mcp: o.Mcp = None,
    mcp_config: o.McpConfig = None,
    no_mcp: o.NoMcp = False,
    exclude_mcp: o.ExcludeMcp = None,
    isolate: Annotated[bool, typer.Option("--isolate", help="Work on a private copy of the project.")] = False,
    no_sandbox: o.NoSandbox = False,
    engine: o.Engine = None,
    position: Annotated[str | None, typer.Option(metavar="SIDE", help="The window: right, left or center.")] = None,
    cwd: o.Cwd = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Fork the conversation to a model, let it work, and print the fold."""
    _start(**context.params)


def council(
    context: typer.Context,
    models: Annotated[list[str], typer.Option("--models", metavar="A,B,C", help="From 2 to 8 aliases or models.")],
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    files: o.Files = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="plan (default), build or your own.")] = None,
    no_cross_check: Annotated[bool, typer.Option("--no-cross-check", help="Skip the members' check.")] = False,
    thinking: o.Thinking = None,
    summary_length: o.SummaryLength = None,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    context_turns: o.ContextTurns = None,
    context_since: o.ContextSince = None,
    context_max_tokens: o.ContextTokens = None,
    no_context: o.NoContext = False,
    session_id: o.SessionId = None,
    session_dir: o.SessionDir = None,
    cowork_process: o.CoworkProcess = None,
    client: o.Client = None,
    no_mcp: o.NoMcp = False,
    exclude_mcp: o.ExcludeMcp = None,
    no_sandbox: o.NoSandbox = False,
    headless: Annotated[bool, typer.Option("--no-ui", "--headless", hidden=True)] = True,
    cwd: o.Cwd = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Ask several models at once, have them check each other, and print one fold."""
    _start(**context.params)


def continue_(
    context: typer.Context,
    continues_from: o.Id,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    files: o.Files = None,
    model: o.Model = None,
    agent: o.Agent = None,
    headless: o.Headless = False,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    context_turns: o.ContextTurns = None,
    context_max_tokens: o.ContextTokens = None,
    cwd: o.AnyCwd = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Start a new session with an old one as its background."""
    _start(**context.params)


def resume(
    session: o.Id,
    prompt: o.Prompt = None,
    model: o.Model = None,
    agent: o.Agent = None,
    headless: o.Headless = False,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    cwd: o.AnyCwd = None,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Let an ended session go on, with its whole history."""
    from sidecar.core.commands.options import ResumeOptions
    from sidecar.core.commands.resume import resume

    options = ResumeOptions(
        prompt=prompt, model=model, agent=agent, headless=headless, timeout=timeout, max_cost=max_cost
    )
    _launch(lambda: resume(session, options, "cli"), None, detach, as_json)


def _start(
    *,
    prompt: str | None,
    prompt_file: str | None,
    dry_run: bool,
    detach: bool,
    as_json: bool,
    no_context: bool = False,
    no_mcp: bool = False,
    no_sandbox: bool = False,
    no_cross_check: bool = False,
    **given: Any,
) -> None:
    from sidecar.core.commands.attachments import prompt_from
    from sidecar.core.commands.options import StartOptions
    from sidecar.core.commands.start import start

    options = StartOptions(
        prompt=prompt_from(prompt, prompt_file),
        include_context=not no_context,
        inherit_mcp=not no_mcp,
        sandbox=not no_sandbox,
        cross_check=not no_cross_check,
        **{name: value for name, value in given.items() if value is not None},
    )
    if not dry_run:
        _launch(lambda: start(options, "cli"), options.position, detach, as_json)
        return
    from sidecar.core.commands.dry_run import dry_run as rehearse

    rehearsal = rehearse(options, "cli")
    note("\n".join(rehearsal.notices))
    result_json(rehearsal.as_json()) if as_json else result(rehearsal.as_text())


def _launch(begin: Callable[[], "Launch"], position: str | None, detach: bool, as_json: bool) -> None:
    from sidecar.frontends.cli.waiting import Signals, print_folds, watch

    signals = Signals()
    launch = begin()
    note("\n".join(launch.notices))
    if launch.mode == "interactive":
        from sidecar.frontends.gui.launch import open_own_window

        opened = open_own_window(launch.id, position, "cli")
        if not opened.shown:
            note(f"There is no display. The session waits at {opened.url}")
    if detach and not signals.received:
        result_json({"taskId": launch.id, "status": "running", "mode": launch.mode}) if as_json else result(launch.id)
    else:
        print_folds(watch([launch.id], signals, owns=launch.mode), as_json)
