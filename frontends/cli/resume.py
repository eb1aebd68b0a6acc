"""The commands that take up an ended session: resume and continue."""

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.api_arguments import api_arguments
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.launch import given_prompt, launch, print_dry_run


def resume(
    session: o.Id,
    text: o.Text = None,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    model: o.Model = None,
    agent: o.Agent = None,
    headless: o.Headless = False,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    no_refresh: o.NoRefresh = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
    cwd: o.AnyCwd = None,
) -> None:
    """Let an ended session go on, with its whole history."""
    arguments = api_arguments(locals(), window=not headless)
    prompt = given_prompt(text, prompt, prompt_file)
    launch(lambda: sidecar().resume(session, prompt, **arguments), detach, as_json)


def continue_(
    session: o.Id,
    text: o.Text = None,
    prompt: o.Prompt = None,
    prompt_file: o.PromptFile = None,
    files: o.Files = None,
    model: o.Model = None,
    agent: o.Agent = None,
    headless: o.Headless = False,
    timeout: o.Timeout = None,
    max_cost: o.MaxCost = None,
    no_refresh: o.NoRefresh = False,
    context_turns: o.ContextTurns = None,
    context_max_tokens: o.ContextTokens = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
    cwd: o.AnyCwd = None,
) -> None:
    """Start a new session with an old one as its background."""
    arguments = api_arguments(locals(), window=not headless)
    prompt = given_prompt(text, prompt, prompt_file, files)
    if dry_run:
        print_dry_run(sidecar().dry_run(prompt, continues_from=session, **arguments), as_json)
    else:
        launch(lambda: sidecar().continue_(session, prompt, **arguments), detach, as_json)
