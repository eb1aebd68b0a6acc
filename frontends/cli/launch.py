"""What the commands that start a run print: its notices, its progress and its fold, or a dry run."""

import json
from collections.abc import Callable

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import dollars
from sidecar.core.domain.wording import Option
from sidecar.core.handles.session import Started
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result, result_json
from sidecar.frontends.cli.piped_input import mention_ignored_input
from sidecar.frontends.cli.waiting import Signals, print_folds, watch
lazy from sidecar.core.results import DryRun


def given_prompt(
    text: str | None, prompt: str | None, prompt_file: str | None, files: list[str] | None = None
) -> str | None:
    """From the argument, the option or the file, whichever was given."""
    if text is not None and prompt is not None:
        raise Refused("Give the prompt as one argument in quotes, or with ", Option("prompt"), ", not both.")
    mention_ignored_input(files, prompt_file)
    return sidecar().read_prompt(prompt if text is None else text, prompt_file)


def launch(begin: Callable[[], Started], detach: bool, as_json: bool) -> None:
    signals = Signals()  # First, so that Ctrl-C during the start aborts the session and does not orphan it.
    started = begin()
    if ended := wait_unless_detached(started, signals, detach, as_json):
        print_folds(ended, as_json)


def wait_unless_detached(started: Started, signals: Signals, detach: bool, as_json: bool) -> list[Session]:
    """The session once it has ended. Or none, and then its id has been printed."""
    note("\n".join(started.notices))
    if started.window and not started.window.shown:
        note(f"There is no display. The session waits at {started.window.url}")
    if started.deliver_to_caller() and detach:
        note("The fold will come to this conversation by itself. Go on with other work; do not wait or poll.")
    if not detach or signals.received:
        return watch([started.id], signals, owns=started.mode)
    if as_json:
        result_json({"taskId": started.id, "status": "running", "mode": started.mode})
    else:
        result(started.id)
    return []


def print_dry_run(run: DryRun, as_json: bool) -> None:
    note("\n".join(run.notices))
    if as_json:
        sent = {"instructions": run.instructions, "tools": run.tools, "message": run.message}
        costs = {"firstRequestCost": run.first_costs, "estimatedCost": run.estimate, "maxCost": run.max_cost}
        result_json({**sent, "tokens": run.tokens, **costs})
        return
    estimate = [
        f"About {run.tokens:,} tokens in the first request; inherited MCP tools are not counted.",
        *(f"{model}: first request {dollars(cost)}" for model, cost in run.first_costs.items()),
        f"Estimated cost at {run.requests} requests a run: {dollars(run.estimate)} (cap {dollars(run.max_cost)})",
    ]
    sections = {
        "System prompt": run.instructions,
        "Tools": "\n".join(json.dumps(tool, ensure_ascii=False) for tool in run.tools),
        "Message": run.message,
        "Estimate": "\n".join(estimate),
    }
    result("\n\n".join(f"===== {title} =====\n{text}" for title, text in sections.items()))
