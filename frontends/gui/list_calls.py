"""The calls behind the list's export, and the charts of what was spent."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from platformdirs import user_downloads_path
from pydantic import Field

from sidecar.core.api import Sidecar
from sidecar.frontends.gui.page_json import Json
lazy from sidecar.core.results import UsageRow

Format = Literal["html", "markdown"]


class ListCalls:
    def export(self, session: str, format: Format) -> Json:
        """For a browser to download."""
        found = Sidecar(actor="gui").session(session)
        return {"name": _file_name(found.id, format), "text": found.export(format=format)}

    def save_export(self, session: str, format: Format) -> str:
        """For a web view, which has no downloads. Returns where the file is."""
        found = Sidecar(actor="gui").session(session)
        folder = user_downloads_path()
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / _file_name(found.id, format)
        found.export(format=format, output=file)
        return str(file)

    def spending(self, cwd: str | None, days: Annotated[int, Field(ge=1, le=366)]) -> Json:
        """Whole local days, up to today. A day with no request is there too."""
        dates = [date.today() - timedelta(back) for back in reversed(range(days))]
        minutes = (datetime.now().timestamp() - datetime.combine(dates[0], time()).timestamp()) / 60
        sidecar = Sidecar(cwd, actor="gui")
        by_day, by_model = (sidecar.usage(since=f"{minutes:.4f}m", by=by, all=cwd is None) for by in ("day", "model"))
        spent = {row.name: _row(row) for row in by_day.rows}
        return {
            "total": _row(by_day.total),
            "days": [spent.get(str(day), {"name": str(day), "cost": 0, "atLeast": 0, "requests": 0}) for day in dates],
            "models": [_row(row) for row in by_model.rows],
            "unpricedModels": by_model.unpriced_models,
        }


def _file_name(session_id: str, format: Format) -> str:
    return f"sidecar-{session_id}.{'html' if format == 'html' else 'md'}"


def _row(row: UsageRow) -> Json:
    return {
        "name": row.name,
        "cost": None if row.unpriced else row.cost,
        "atLeast": row.cost,
        "onPlan": bool(row.plan_tokens),
        "requests": row.requests,
        "tokens": row.input_tokens + row.output_tokens,
    }
