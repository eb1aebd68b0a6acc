"""Options and commands, as the window names them."""

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Aside, Message, Option, Term, command_line_terms, worded

_FIELDS = {"prompt": "The prompt", "model": "The model", "thinking": "The thinking level"}
_REVIEW_CHOICES = {"base": "“Another branch”", "commit": "“One commit”", "uncommitted": "“Uncommitted work”"}
_BUTTONS = {("resume", None): "Resume", ("abort", None): "Abort", ("undo", "redo"): "Redo"}
_PLACES = {
    ("setup", None): "Setup",
    ("setup", "api_keys"): "Setup",
    ("apply", None): "Apply (under Changes)",
    ("read", None): "the conversation",
    ("replay", None): "the timeline",
    ("list", None): "the session list",
    ("list", "all"): "The session list",
}
# By cause. Any other aside is left out.
_ASIDES: dict[str | None, str] = {
    "limit": " Resume goes on from here.",
    "too-large": "Send less",
    "unknown-model": "Choose another model.",
}


def in_window_terms(text: str) -> str:
    parts = (_ASIDES.get(part.cause, "") if isinstance(part, Aside) else part for part in Message(text).parts)
    return worded(Message(*parts), _window_terms)


def error_text(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return in_window_terms(error.message) if isinstance(error, Refused) else str(error)


def _window_terms(term: Term) -> str:
    """What the window has no control for keeps its name on the command line."""
    if isinstance(term, Option) and term.name in _REVIEW_CHOICES:
        return _REVIEW_CHOICES[term.name]
    if isinstance(term, Option):
        return _FIELDS[term.name] if term.name in _FIELDS and term.value is None else command_line_terms(term)
    if button := _BUTTONS.get((term.name, term.option)):
        return button
    return _PLACES.get((term.name, term.option)) or command_line_terms(term)
