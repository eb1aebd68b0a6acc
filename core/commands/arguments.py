"""From the API's arguments, which are named as the command line's options are, to the options that commands take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sidecar.core.commands.attachments import prompt_from
from sidecar.core.domain.arguments import (
    ContinueArguments,
    CouncilArguments,
    DryRunArguments,
    ResumeArguments,
    ReviewArguments,
    StartArguments,
)
from sidecar.core.domain.checks import checked_prompt
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import ResumeOptions, ReviewOptions, StartOptions
from sidecar.core.domain.wording import Option

_ARGUMENTS: dict[str, type] = {
    "start": StartArguments,
    "council": CouncilArguments,
    "continue": ContinueArguments,
    "resume": ResumeArguments,
    "review": ReviewArguments,
    "dry run": DryRunArguments,
}
_OPPOSITES = {
    "window": "headless",
    "no_context": "include_context",
    "no_cross_check": "cross_check",
    "no_mcp": "inherit_mcp",
    "no_run": "run",
    "no_refresh": "refresh",
    "no_sandbox": "sandbox",
}
_SUBJECTS = ("uncommitted", "staged", "base", "commit", "plan", "trees", "recheck")
_REPEATING = {"file": "files", "mcp": "mcp", "exclude_mcp": "exclude_mcp", "models": "models"}


def start_options(command: str, prompt: str | None, arguments: Mapping[str, Any], **more: Any) -> StartOptions:
    """`more` is what the method itself adds."""
    fields = _fields(_allowed(command, arguments) | more)
    return StartOptions(prompt=checked_prompt(prompt_from(prompt, fields.pop("prompt_file", None))), **fields)


def review_options(focus: str | None, arguments: Mapping[str, Any], cwd: str | Path | None) -> ReviewOptions:
    fields = _fields(_allowed("review", arguments))
    options = ReviewOptions(prompt=prompt_from(focus, fields.pop("prompt_file", None)), cwd=cwd, **fields)
    subjects = [Option(name) for name in _SUBJECTS if getattr(options, name) not in (None, False)]
    if len(subjects) > 1:
        raise Refused(subjects[0], " and ", subjects[1], " each choose what to review. Give one of them.")
    if options.model is not None and options.models is not None:
        raise Refused("Give ", Option("model"), " or ", Option("models"), ", not both.")
    if options.agent is not None:
        raise Refused("A review always uses the verify agent. To have it only read, use ", Option("no_run"), ".")
    if options.recheck is not None and not options.run:
        raise Refused(Option("recheck"), " runs proofs, which ", Option("no_run"), " forbids.")
    return options


def resume_options(prompt: str | None, arguments: Mapping[str, Any]) -> ResumeOptions:
    return ResumeOptions(prompt=prompt, **_fields(_allowed("resume", arguments)))


def _allowed(command: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Python does not check a TypedDict, and an ignored `no_context` would send what the caller meant to keep."""
    if unknown := arguments.keys() - _ARGUMENTS[command].__annotations__.keys():
        raise TypeError(f"{command} takes no argument named {', '.join(sorted(unknown))}")
    return dict(arguments)


def _fields(arguments: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {"headless": True}
    for name, value in arguments.items():
        if value is None:
            continue
        if name in _OPPOSITES:
            fields[_OPPOSITES[name]] = not value
        elif name in _REPEATING:
            fields[_REPEATING[name]] = [value] if isinstance(value, str | Path) else list(value)
        else:
            fields[name] = value
    return fields
