"""Failures that are shown to a person or a model as they are, with no traceback."""

from sidecar.core.domain.wording import Message, MessagePart, Option, Term, Terms, worded
lazy from sidecar.core.domain.review import Subject


class Refused(Exception):
    """The request cannot be carried out. The message names the cause and the fix.

    Options and commands are parts of their own: `Refused(Option("max_cost"), " must be positive.")`.
    """

    def __init__(self, *parts: MessagePart) -> None:
        super().__init__(*parts)
        self.message = Message(*parts)
        self.terms: Terms | None = None  # Set by the API, for a reader who has only the exception's string.

    @property
    def remedies(self) -> list[Term]:
        """The options and commands that the message names."""
        return list(self.message.terms())

    def __str__(self) -> str:
        return worded(self.message, self.terms) if self.terms else self.message


class StoreError(Refused):
    """The store cannot be read or written."""


class UndoInDoubt(Refused):
    """Nothing was changed, because only the user can say whose the changes to `paths` are."""

    def __init__(self, paths: list[str], listing: str) -> None:
        super().__init__(
            f"{listing}\nNothing was changed. Undo again with ",
            Option("doubtful"),
            " to take those back too, or with ",
            Option("no_doubtful"),
            " to leave them. ",
            Option("keep", "PATH"),
            " leaves one file as it is.",
        )
        self.paths, self.listing = paths, listing


class NothingToReview(Exception):
    """No file of the subject is to be sent, so no session begins."""

    def __init__(self, project: str, subject: Subject) -> None:
        self.project, self.subject = project, subject


class ToolFailed(Exception):
    """The call did not work. The model is told why."""


class ToolRefused(ToolFailed):
    """The call is not allowed."""
