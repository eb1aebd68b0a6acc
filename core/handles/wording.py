"""Results and refusals in Python's terms, for programs. The other front-ends word a message's parts themselves."""

from collections.abc import Callable, Iterator
from functools import wraps
from types import FunctionType
from typing import Any

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option, Term, command_line_terms, worded

_RENAMED = {"cwd": "project", "no_ui": "window=False", "no_doubtful": "doubtful=False", "doubtful": "doubtful=True"}
_CALLS = {
    ("list", None): "list()",
    ("list", "all"): "list(all=True)",
    ("models", None): "models()",
    ("replay", "verify"): "verify()",
    ("replay", "rebuild"): "rebuild()",
}
_NUMBERS = ("finding", "run")
_OF_A_SESSION = ("abort", "apply", "fold", "read", "send", "undo", "wait")


def python_terms(term: Term) -> str:
    """Setting up and updating are a person's work, so they keep the command line's names."""
    if isinstance(term, Option):
        name = _RENAMED.get(term.name, term.name)
        return name if term.value is None else f"{name}={term.value if name in _NUMBERS else repr(term.value)}"
    given = [python_terms(term.given)] if term.given else []
    if term.name in _OF_A_SESSION or (term.name, term.option) == ("replay", None):
        session = f"session({term.session_id!r})." if term.session_id else ""
        return f"{session}{term.name}({', '.join([f'{term.option}=True'] if term.option else given)})"
    if term.name == "resume":
        return f"resume({', '.join([repr(term.session_id), *given])})"
    if term.name == "review" and term.option:
        return f"review({python_terms(Option(term.option, term.session_id))})"
    return _CALLS.get((term.name, term.option)) or command_line_terms(term)


def in_python_terms[Class: type](cls: Class) -> Class:
    """For a class with an `actor`: what its public methods give or refuse a program is worded in Python's terms."""
    for name, method in list(vars(cls).items()):
        if isinstance(method, FunctionType) and not name.startswith("_"):
            setattr(cls, name, _reworded(method))
    return cls


def _reworded(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, *arguments: Any, **named: Any) -> Any:
        if self.actor != "python":
            return method(self, *arguments, **named)
        try:
            result = method(self, *arguments, **named)
        except Refused as refusal:
            refusal.terms = python_terms
            raise
        if isinstance(result, Iterator):
            return (worded(item, python_terms) for item in result)
        return worded(result, python_terms)

    return call
