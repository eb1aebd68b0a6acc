"""The usage command."""

import sys
from typing import Annotated

import typer

from sidecar.core.domain.text import cost_cell, counted
from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result, result_json, table
from sidecar.frontends.shared.usage import usage_json
lazy from sidecar.core.results import UsageRow

BAR_WIDTH = 24


def usage(
    since: o.Since = None,
    by: Annotated[str | None, typer.Option(metavar="GROUP", help="day (default), model or project.")] = None,
    every_project: o.EveryProject = False,
    as_json: o.Json = False,
    cwd: o.Cwd = None,
) -> None:
    """Show what this project's sessions have cost."""
    report = sidecar(cwd).usage(since=since, by=by, all=every_project)
    if as_json:
        result_json(usage_json(report))
    elif not report.rows:
        note("No requests found." + " --all counts every project." * (not every_project))
    else:
        dearest = max(row.cost for row in report.rows) * sys.stdout.isatty()
        rows = [[*_cells(row), _bar(row.cost / dearest) if dearest else ""] for row in report.rows]
        heading = [report.by.upper(), "REQUESTS", "TOKENS IN", "TOKENS OUT", "COST", ""]
        result(table([heading, *rows, [*_cells(report.total), ""]]))
        if unpriced := report.total.unpriced:
            result(f"{counted(unpriced, 'request')} had no price: {', '.join(report.unpriced_models)}")


def _cells(row: UsageRow) -> list[str]:
    cost = cost_cell(None if row.unpriced else row.cost, at_least=row.cost, on_plan=bool(row.plan_tokens))
    return [row.name, f"{row.requests:,}", f"{row.input_tokens:,}", f"{row.output_tokens:,}", cost]


def _bar(share: float) -> str:
    whole, eighths = divmod(round(share * BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths]
