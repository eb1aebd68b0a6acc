"""A fold as a person reads it, without the lines that tell Claude what it is and how to take it."""

from collections.abc import Sequence
from typing import NamedTuple

from sidecar.core.domain import events as e
from sidecar.core.domain.wording import joined
from sidecar.core.projections.session import project_session
from sidecar.core.reports.fold import SECTIONS, body, header, log, render_fold
from sidecar.core.reports.fold.facts import FoldFacts

_FOR_CLAUDE = (header.title, header.context_age, body.preface)


class ReadableFold(NamedTuple):
    title: str
    report: str  # Markdown, mostly in the model's words.
    log: str  # Markdown, in Sidecar's.
    is_stale: bool  # The report is an earlier run's, since this one ended without any.
    text: str  # As Claude gets it.


def readable_fold(records: Sequence[e.Record]) -> ReadableFold:
    session = project_session(records, records[0].session_id)
    facts, status = FoldFacts(records, session), SECTIONS.index(log.status)
    report, rest = (
        joined("\n\n", (text for section in sections if section not in _FOR_CLAUDE for text in section(facts)))
        for sections in (SECTIONS[:status], SECTIONS[status + 1 :])
    )
    return ReadableFold(facts.report.title, report, rest, facts.standing.is_stale, render_fold(records, session))
