"""The commands about Sidecar itself: models, doctor, guide, update and mcp."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result, result_json, table
from sidecar.frontends.shared.models import COLUMNS, cells, whole_guide
lazy from sidecar.core.results import ListedModel
lazy from sidecar.frontends.mcp.main import main as serve


def models(
    every: Annotated[bool, typer.Option("--all", help="Also every model that your providers list.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Ask the providers now; otherwise once a day.")] = False,
    as_json: o.Json = False,
) -> None:
    """List the aliases, with their routes, context windows and prices."""
    found = sidecar().models(refresh=refresh)
    rows = [*found.aliases, *(row for listed in found.providers.values() for row in listed if every)]
    if as_json:
        result_json([_model_json(row) for row in rows])
        return
    result(table([COLUMNS, *map(cells, rows)]))
    for notice in dict.fromkeys(notice for row in rows for notice in row.notices):
        note(notice)
    for label in found.unanswered:
        note(f"{label} gave no list of models, so what is shown of it may be old.")


def _model_json(row: ListedModel) -> dict[str, Any]:
    return {
        "alias": row.alias,
        "model": row.model,
        "default": row.is_default,
        "chosen": row.chosen,
        "hasKey": row.has_key,
        "keyName": row.key_name,
        "contextWindow": row.window,
        "inputPrice": row.input_price,
        "outputPrice": row.output_price,
        "takesImages": row.takes_images,
        "notices": list(row.notices),
    }


def doctor(as_json: o.Json = False, cwd: o.Cwd = None) -> None:
    """Check keys, registration, transcripts, the store, the sandbox and the window."""
    checks = []
    for check in sidecar(cwd).doctor():
        checks.append(check)
        if not as_json:
            result(f"{check.state:<8} {check.name:<15} {check.detail}")
    if as_json:
        result_json([asdict(check) for check in checks])
    raise typer.Exit(int(any(check.state == "problem" for check in checks)))


def guide() -> None:
    """Print how to use Sidecar from Claude, and the current aliases."""
    result(whole_guide(sidecar()))


def update() -> None:
    """Upgrade from where this copy was installed, and register again."""
    result(sidecar().setup.update(note))


def mcp() -> None:
    """Serve the MCP tools on stdio. Claude runs this."""
    serve()
