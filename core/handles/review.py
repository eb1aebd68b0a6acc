"""What `Sidecar.review` gives when it has no session to start."""

from dataclasses import dataclass

from sidecar.core.domain.errors import NothingToReview
from sidecar.core.queries.details import Result
from sidecar.core.queries.review import empty_result


@dataclass(frozen=True)
class Finished:
    """There was nothing to review, or it was a recheck. Like a started session, it can be waited for."""

    result: Result

    @classmethod
    def of_nothing(cls, nothing: NothingToReview) -> Finished:
        return cls(empty_result(nothing.project, nothing.subject))

    @property
    def id(self) -> str | None:
        return self.result.id or None

    def wait(self) -> Result:
        return self.result
