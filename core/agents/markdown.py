"""Agents' and rules' Markdown files: the settings that open one, and its prose apart from its code."""

import json
import re
from pathlib import Path
from typing import Any

lazy import yaml  # It takes 6 ms to load, and most files have no front matter.

from sidecar.core.domain.errors import Refused

LARGEST_AGENT = 256 * 1024
_OPEN_FENCE, _CLOSE_FENCE = r"(?ms)^[ \t]*(`{3,}(?!`)|~{3,}(?!~))[^`\n]*\n.*?", r"^[ \t]*\1[`~]*[ \t]*$"
FENCED = re.compile(_OPEN_FENCE + _CLOSE_FENCE)
_CODE = re.compile(rf"{_OPEN_FENCE}(?:{_CLOSE_FENCE}|\Z)")  # A fence that is never closed runs to the end.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT_OR_CODE = re.compile(rf"{_CODE.pattern}|(?P<comment>^ {{0,3}}<!--(?:(?!<!--).)*?-->)")
_SPAN = re.compile(r"`[^`\n]*`")
_IMPORT = re.compile(r"(?<![^\s*_])@((?:\\ |[^\s#*])+)")
_SETTING = re.compile(r"(?m)^([\w-]+): +([^\s\"'\[|>].*)")


def read_agent_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_AGENT:
            raise Refused(f"{path} is over {LARGEST_AGENT // 1024} KB, too long for an agent. Shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refused(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def split_front_matter(text: str) -> tuple[str, str]:
    """What is between the --- lines, and what follows them."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :].strip()) if found else ("", text.strip())


def settings_in(front_matter: str) -> dict[str, Any] | None:
    """None if it is not YAML. Claude Code puts up with values that lack the quotes they need, such as `*.py`."""
    quoted = _SETTING.sub(lambda line: f"{line[1]}: {json.dumps(line[2].strip(), ensure_ascii=False)}", front_matter)
    for spelling in (front_matter, quoted):
        try:
            settings = yaml.load(spelling, yaml.BaseLoader) or {}
        except yaml.YAMLError, RecursionError:
            continue
        return settings if isinstance(settings, dict) else None
    return None


def without_comments(text: str) -> str:
    """An HTML comment that begins a line is a note for people."""
    return _COMMENT_OR_CODE.sub(lambda found: "" if found["comment"] else found[0], text).strip()


def imports_in(text: str) -> list[str]:
    """Each `@path` outside code."""
    prose = _SPAN.sub("", _CODE.sub("", text))
    return [name.replace("\\ ", " ").rstrip(".,;:!?)") for name in _IMPORT.findall(prose)]
