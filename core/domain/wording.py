"""Text that names options and commands as data, so that each front-end can say them in its own terms."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, Literal, NamedTuple, Self


class Option(NamedTuple):
    """Named as on the command line, with underscores: `max_cost`. The value is an example, or what was given."""

    name: str
    value: str | None = None

    def called(self, name: str) -> str:
        if self.value is None:
            return name
        return f'{name} "{self.value}"' if " " in self.value else f"{name} {self.value}"


class Command(NamedTuple):
    """Something that the user can do next, such as `Command("abort", session_id)`."""

    name: str
    session_id: str | None = None
    option: str | None = None  # It makes this another command, as in `undo --redo`.
    given: Option | None = None


class Aside(NamedTuple):
    """A hint or a technical detail. The window leaves it out, or has words of its own for the `cause`."""

    text: str
    cause: Literal["limit", "too-large", "unknown-model"] | None = None


Term = Option | Command
Terms = Callable[[Term], str]
MessagePart = str | Term | Aside


def command_line_terms(term: Term) -> str:
    """Also the terms of what a model is shown, and of the log as JSON."""
    if isinstance(term, Option):
        return term.called("--" + term.name.replace("_", "-"))
    words = ("sidecar", term.name, term.option and Option(term.option), term.session_id, term.given)
    return f"`{' '.join(word if isinstance(word, str) else command_line_terms(word) for word in words if word)}`"


class Message(str):
    """A string in the command line's terms that remembers its parts. Nest messages: an f-string forgets them."""

    parts: tuple[MessagePart, ...]

    def __new__(cls, *parts: MessagePart) -> Self:
        flat: list[MessagePart] = []
        for part in (inner for each in parts for inner in (each.parts if isinstance(each, Message) else [each])):
            if isinstance(part, str) and flat and isinstance(flat[-1], str):
                flat[-1] += part
            elif part:
                flat.append(part)
        message = super().__new__(cls, _said(flat, command_line_terms))
        message.parts = tuple(flat)
        return message

    def __str__(self) -> Self:
        """So `str(error)` keeps the parts of any exception that was raised with a message."""
        return self

    @classmethod
    def of_lines(cls, lines: Iterable[str]) -> Self:
        return cls(joined("\n", lines))

    def terms(self) -> Iterator[Term]:
        for part in self.parts:
            if not isinstance(part, str):
                yield from Message(part.text).terms() if isinstance(part, Aside) else [part]


def joined(separator: str, texts: Iterable[str]) -> str:
    """As `str.join`, but messages keep their parts."""
    texts = list(texts)
    if Message not in map(type, texts):
        return separator.join(texts)
    return Message(*[part for text in texts for part in (separator, text)][1:])


def edited(text: str, edit: Callable[[str], str]) -> str:
    """With each stretch of text, and each option's value, put through `edit`."""
    if not isinstance(text, Message):
        return edit(text)
    return Message(*(_edited_part(part, edit) for part in text.parts))


def _edited_part(part: MessagePart, edit: Callable[[str], str]) -> Any:
    if isinstance(part, str):
        return edit(part)
    if isinstance(part, Aside):
        return part._replace(text=edited(part.text, edit))
    if isinstance(part, Option):
        return part._replace(value=part.value and edit(part.value))
    return part._replace(given=part.given and _edited_part(part.given, edit))


def start_of(text: str, size: int) -> str:
    """As `text[:size]`, but a message keeps its parts. A term is kept whole or not at all."""
    if not isinstance(text, Message):
        return text[:size]
    if len(text) <= size:
        return text
    kept: list[MessagePart] = []
    for part in text.parts:
        if (length := len(Message(part))) > size:
            if isinstance(part, str | Aside):
                kept.append(part[:size] if isinstance(part, str) else part._replace(text=start_of(part.text, size)))
            break
        kept.append(part)
        size -= length
    return Message(*kept)


def worded[Value](value: Value, terms: Terms) -> Value:
    """A message as a plain string in those terms, or a result with each of its messages so. Events stay as logged."""
    found: Any = value
    if isinstance(value, Message):
        found = _said(value.parts, terms)
    elif isinstance(value, dict):
        found = {key: worded(item, terms) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        found = getattr(value, "_make", type(value))([worded(item, terms) for item in value])
    elif is_dataclass(value) and not isinstance(value, type):
        found = replace(value, **{f.name: worded(getattr(value, f.name), terms) for f in fields(value) if f.init})
    return found  # type: ignore[no-any-return]


def _said(parts: Iterable[MessagePart], terms: Terms) -> str:
    return "".join(
        part if isinstance(part, str) else worded(part.text, terms) if isinstance(part, Aside) else terms(part)
        for part in parts
    )
