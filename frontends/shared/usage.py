"""What was spent, as JSON."""

from typing import Any

lazy from sidecar.core.results import UsageReport, UsageRow


def usage_json(report: UsageReport) -> dict[str, Any]:
    rows = [{report.by: row.name, **_figures(row)} for row in report.rows]
    return {**_figures(report.total), "unpricedModels": report.unpriced_models, "by": report.by, "rows": rows}


def _figures(row: UsageRow) -> dict[str, Any]:
    tokens = {"inputTokens": row.input_tokens, "outputTokens": row.output_tokens}
    tokens |= {"planTokens": row.plan_tokens} if row.plan_tokens else {}
    return {"cost": row.cost, "requests": row.requests, "unpricedRequests": row.unpriced, **tokens}
