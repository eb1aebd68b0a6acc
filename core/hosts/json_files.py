"""Other programs' JSON files."""

import json
from pathlib import Path
from typing import Any

from sidecar.core.errors import Refused

Document = dict[str, Any]


def read_json(file: Path) -> Document:
    """A missing or blank file is an empty object."""
    try:
        document = json.loads(file.read_text(encoding="utf-8-sig").strip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise Refused(f"{file} cannot be read as JSON: {error}. It was left as it is; mend it first.") from error
    if not isinstance(document, dict):
        raise Refused(f"{file} must hold a JSON object. It was left as it is.")
    return document


def table_in(document: Any, *keys: str) -> Document:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def names_in(document: Document, key: str) -> list[str]:
    value = document.get(key)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
