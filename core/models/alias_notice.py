"""Telling Claude that the aliases in a project's CLAUDE.md are out of date."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from sidecar.core.config.settings import Settings
from sidecar.core.models.aliases import alias_table, chosen_aliases
from sidecar.core.system import paths


def config_update_notice(settings: Settings, project: Path) -> str | None:
    """The text for stderr. It is returned once for each change and project, and the project is only read."""
    chosen = chosen_aliases(settings)
    told = paths.data_dir() / "alias-notices" / _digest(os.fsencode(project.resolve()), 16)
    last_told = _text_of(told)
    if not chosen and not last_told:
        return None
    models = {name: options[0] for name, options in alias_table(settings).items()}
    # Only what the user saved counts, so that a new release, key or catalogue is not taken for their change.
    current = _digest(json.dumps(chosen, sort_keys=True).encode(), 8)
    documents = _text_of(project / "CLAUDE.md") + _text_of(project / ".claude" / "CLAUDE.md")
    if current == last_told or re.search(rf"<!--\s*sidecar-config-hash:\s*{current}\s*-->", documents, re.IGNORECASE):
        return None
    with suppress(OSError):
        paths.make_private(told.parent)
        told.write_text(current, encoding="ascii")
    rows = [f"| {_cell(name)} | {_cell(model)} |" for name, model in models.items()]
    return "\n".join(
        [
            '[SIDECAR_CONFIG_UPDATE] The model aliases have changed. Put this in CLAUDE.md under "Model Aliases":',
            f"<!-- sidecar-config-hash: {current} -->",
            "| Alias | Model |",
            "|---|---|",
            *rows,
        ]
    )


def _digest(data: bytes, length: int) -> str:
    return hashlib.sha256(data).hexdigest()[:length]


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def _cell(text: str) -> str:
    return "".join(filter(str.isprintable, text)).replace("|", "\\|")
