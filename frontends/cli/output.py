"""Results go to stdout and all else to stderr, with nothing in either that a terminal would act on."""

import json
import sys

from sidecar.core.domain.text import printable


def result(text: str) -> None:
    print(printable(text).rstrip("\n"), flush=True)


def result_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def table(rows: list[list[str]]) -> str:
    """Columns padded to their widest cell. The first row is the heading."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
