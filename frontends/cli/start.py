"""The start command."""

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.api_arguments import api_arguments
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.launch import given_prompt, launch, print_dry_run


def start(
    text: o.Text = None,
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
    mcp: o.Mcp = None,
    mcp_config: o.McpConfig = None,
    isolate: o.Isolate = False,
    engine: o.Engine = None,
    position: o.Position = None,
    dry_run: o.DryRun = False,
    detach: o.Detach = False,
    as_json: o.Json = False,
) -> None:
    """Fork the conversation to a model, let it work, and print the fold."""
    arguments = api_arguments(locals(), window=not headless)
    prompt = given_prompt(text, prompt, prompt_file, files)
    if dry_run:
        print_dry_run(sidecar(cwd).dry_run(prompt, **arguments), as_json)
    else:
        launch(lambda: sidecar(cwd).start(prompt, **arguments), detach, as_json)
