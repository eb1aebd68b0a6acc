"""The council command."""

from typing import Annotated

import typer

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.api_arguments import api_arguments
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.launch import given_prompt, launch, print_dry_run


def council(
    models: Annotated[list[str], typer.Option("--models", metavar="A,B,C", help="From 2 to 8 aliases or models.")],
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="plan (default), build or your own.")] = None,
    no_cross_check: Annotated[bool, typer.Option("--no-cross-check", help="Skip the members' check.")] = False,
    headless: Annotated[bool, typer.Option("--no-ui", "--headless", hidden=True)] = True,
    text: o.Text = None,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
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
    summary_length: o.SummaryLength = None,
    client: o.Client = None,
    cwd: o.Cwd = None,
    no_sandbox: o.NoSandbox = False,
    no_mcp: o.NoMcp = False,
    exclude_mcp: o.ExcludeMcp = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Ask several models at once, have them check each other, and print one fold."""
    arguments = api_arguments(locals(), without=("models",))
    prompt = given_prompt(text, prompt, prompt_file, files)
    if dry_run:
        print_dry_run(sidecar(cwd).dry_run(prompt, models=models, **arguments), as_json)
    else:
        launch(lambda: sidecar(cwd).council(prompt, models=models, **arguments), detach, as_json)
