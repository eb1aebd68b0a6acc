"""A council's answers and findings, as the JSON that the page reads."""

from dataclasses import asdict
from typing import Any

from sidecar.frontends.gui.markup import render
from sidecar.frontends.gui.wording import in_window_terms
lazy from sidecar.core.results import Answers, Point, Tally


def council_json(answers: Answers, points: Tally) -> dict[str, Any]:
    synthesis = answers.synthesis
    failure = synthesis and synthesis.failure and in_window_terms(synthesis.failure)
    groups = {"Agreed": points.agreed, "Disputed": points.disputed, "Only one saw": points.only_one}
    return {
        "members": [{**asdict(member), "html": render(member.text or "")} for member in answers.members],
        "tally": [asdict(votes) for votes in answers.tally],
        "synthesis": synthesis and {**asdict(synthesis), "failure": failure, "html": render(synthesis.text or "")},
        "voters": points.voters,
        "crossChecked": points.cross_checked,
        "groups": [{"name": name, "points": list(map(_point, found))} for name, found in groups.items() if found],
    }


def _point(point: Point) -> dict[str, Any]:
    dissent = dict.fromkeys((who, verdict.evidence) for who, verdict in point.verdicts("disagree"))
    return {"html": render(point.findings[0].text), "supporters": point.supporters, "dissent": list(dissent)}
