"""The table of models, and the guide, which ends with it."""

from sidecar.core.api import Sidecar
lazy from sidecar.core.results import ListedModel

COLUMNS = ["Alias", "Model", "Window", "$/M in", "$/M out", "Notes"]


def cells(row: ListedModel) -> list[str]:
    """A row under COLUMNS."""
    notes = ["default"] * row.is_default + ["yours"] * row.chosen
    notes += [f"needs {row.key_name}"] if row.key_name and not row.has_key else []
    notes += ["through Codex's login"] * row.through_codex
    prices = (
        ("-" if row.through_codex else "?") if price is None else f"{price:.2f}"
        for price in (row.input_price, row.output_price)
    )
    return [row.alias or "", row.model, f"{row.window:,}" if row.window else "?", *prices, ", ".join(notes)]


def whole_guide(sidecar: Sidecar) -> str:
    models = sidecar.models(offline=True)
    rows = [COLUMNS, ["---"] * len(COLUMNS), *map(cells, models.aliases)]
    table = "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
    return (
        f"{sidecar.guide()}\n\n## Model aliases\n\nThe default is `{models.default}`. Any `provider/model` works too."
        f" Prices are US dollars for a million tokens.\n\n{table}\n"
    )
