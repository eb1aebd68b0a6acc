"""The auto command."""

from typing import Annotated

import typer

from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import result
lazy from sidecar.frontends.shared.auto_review import switch_auto_review  # It would add 3 ms to `--help`.


def auto(
    action: Annotated[str, typer.Argument(metavar="ACTION", help="on, off or status (default).")] = "status",
    model: o.Model = None,
    max_cost: Annotated[str | None, typer.Option(metavar="USD", help="The most to spend in a day. Default: 2.")] = None,
    cwd: o.Cwd = None,
) -> None:
    """Review Claude's work in this project as it goes."""
    result(switch_auto_review(sidecar(cwd), action, model, max_cost))
