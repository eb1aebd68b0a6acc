"""Changing config.json and Sidecar's `.env` without losing anything."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal

from filelock import FileLock
from pydantic.alias_generators import to_camel

from sidecar.core.config.env_file import with_variable, without_variable
from sidecar.core.config.json_files import read_json
from sidecar.core.config.key_files import saved_text
from sidecar.core.config.keys import is_well_formed_key
from sidecar.core.config.settings import Settings, as_written, settings_from
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths
from sidecar.core.system.files import write_atomically


def update_settings(**changes: Any) -> Settings:
    """Replace the named attributes with JSON values. None, or an empty value, removes one from the file."""
    if unknown := changes.keys() - Settings.model_fields.keys():
        raise TypeError(f"not settings: {sorted(unknown)}")

    def change(document: dict[str, Any]) -> None:
        for attribute, value in changes.items():
            _put(document, as_written(document, to_camel(attribute)), value)

    return _rewrite(change)


def update_entries(table: Literal["aliases", "routes", "providers"], entries: Mapping[str, Any]) -> Settings:
    """Replace these entries of one table, and leave its others as they are written. None removes one."""

    def change(document: dict[str, Any]) -> None:
        settings_from(document)  # It names the fault in a table that is no object.
        key = as_written(document, table)
        rows = document.get(key) or {}
        for name, value in entries.items():
            _put(rows, next((written for written in rows if written.strip().lower() == name), name), value)
        _put(document, key, rows)

    return _rewrite(change)


def _put(table: dict[str, Any], key: str, value: Any) -> None:
    if value:
        table[key] = value
    else:
        table.pop(key, None)


def _rewrite(change: Callable[[dict[str, Any]], None]) -> Settings:
    with _config_lock():
        document = read_json(paths.config_file())
        change(document)
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        settings = settings_from(json.loads(text))
        file = paths.config_file()
        try:
            paths.make_private(file.parent)
            write_atomically(file, text.encode(), None if file.exists() else 0o600)
        except OSError as error:
            raise Refused(f"Cannot write {file}: {error.strerror}.") from error
    return settings


def save_key(settings: Settings, provider: str, key: str) -> None:
    """Put a key in Sidecar's `.env`, for the owner alone, keeping the rest of the file."""
    row = settings.provider(provider)
    if not row.key_names:
        raise Refused(f'{row.label} takes no key. Give it an "apiKeyEnv" in {paths.config_file()} first.')
    if not is_well_formed_key(key.strip()):
        raise Refused(f"The {row.label} key is empty, or holds a space or an unusual character. Paste it again.")
    save_variables({row.key_names[0]: key.strip()})


def save_variables(values: Mapping[str, str | None]) -> None:
    """Set them in Sidecar's `.env`. None takes one out."""
    file = paths.keys_file()
    with _config_lock():
        text = saved_text()
        for name, value in values.items():
            text = without_variable(text, name) if value is None else with_variable(text, name, value)
        try:
            paths.make_private(file.parent)
            write_atomically(file, text.encode("utf-8", "surrogateescape"), 0o600)
        except OSError as error:
            raise Refused(f"Cannot write {file}: {error.strerror}.") from error


def _config_lock() -> AbstractContextManager[object]:
    """Held while config.json or the keys' file is changed."""
    return FileLock(paths.lock_file("config"))
