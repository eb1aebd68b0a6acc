"""JSON files that people and other programs write."""

import json
import re
from pathlib import Path
from typing import Any

from sidecar.core.domain.errors import Refused

Document = dict[str, Any]

_STRING = r'"(?:\\.|[^"\\])*"'


def read_json(file: Path, *, with_comments: bool = False) -> Document:
    """A missing or blank file is an empty object."""
    try:
        return parse_json(file.read_text(encoding="utf-8-sig"), str(file), with_comments=with_comments)
    except FileNotFoundError, NotADirectoryError:
        return {}
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refused(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def parse_json(text: str, source: str, *, with_comments: bool = False) -> Document:
    """`with_comments` is for OpenCode's format, which also allows trailing commas."""
    if with_comments:
        text = re.sub(rf"({_STRING})|//.*|/\*[\s\S]*?(?:\*/|\Z)", lambda m: m[1] or "\n" * m[0].count("\n"), text)
        text = re.sub(rf"({_STRING})|,(?=\s*[}}\]])", lambda match: match[1] or "", text)
    try:
        document = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        place = f"{source}, line {error.lineno}, column {error.colno}"
        hint = "" if with_comments else "; JSON allows no comments and no trailing commas"
        raise Refused(f"{place}: not valid JSON ({error.msg}). Correct it{hint}.") from error
    if not isinstance(document, dict):
        raise Refused(f"{source} must hold a JSON object, in {{ }}. Correct it.")
    return document


def table_in(document: Any, *keys: str) -> Document:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def names_in(document: Document, key: str) -> list[str]:
    value = document.get(key)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
