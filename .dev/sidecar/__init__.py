"""Sidecar's Python API.

    from sidecar import Sidecar

    result = Sidecar(project="shop").start("Is the retry logic right?", model="gpt", agent="plan").wait()

The worker and `sidecar --help` import this too, so each name is loaded only when it is first used.
"""

lazy from sidecar.core.api import Sidecar
lazy from sidecar.core.domain.errors import Refused
lazy from sidecar.core.domain.values import Report
lazy from sidecar.core.domain.wording import Command, Option
lazy from sidecar.core.handles.session import SessionHandle, Started
lazy from sidecar.core.queries.details import Result

__all__ = ["Command", "Option", "Refused", "Report", "Result", "SessionHandle", "Sidecar", "Started"]
