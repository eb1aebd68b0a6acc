"""`auto`, as the command line and the slash command both take it."""

from sidecar.core.api import Sidecar
from sidecar.core.domain.checks import choice
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option


def switch_auto_review(sidecar: Sidecar, action: str, model: str | None = None, max_cost: str | None = None) -> str:
    """Returns the state in words."""
    chosen = choice("What follows `auto`", action, ("on", "off", "status"))
    if chosen != "on" and (model, max_cost) != (None, None):
        raise Refused(Option("model"), " and ", Option("max_cost"), " go with `auto on`.")
    auto = sidecar.auto()
    status = (
        auto.on(model=model, max_cost=max_cost) if chosen == "on" else auto.off() if chosen == "off" else auto.status()
    )
    if not status.is_on:
        return f"Automatic review is off in {status.project}."
    spending = f", ${status.spent:.2f} of ${status.max_cost:.2f}"
    if status.on_codex and not status.spent:
        spending = f". The cap of ${status.max_cost:.2f} holds only if Codex is on an API key, and not on a plan"
    sentences = [
        f"Automatic review is on in {status.project}, with {status.model or 'the default model'}.",
        f"Today: {status.reviews} of {status.most_reviews} reviews{spending}.",
    ]
    if status.is_capped:
        sentences.append("It has stopped until tomorrow.")
    if not status.has_hooks:
        sentences.append("But Sidecar's hooks do not run in Claude Code here; `sidecar doctor` says why.")
    return " ".join(sentences)
