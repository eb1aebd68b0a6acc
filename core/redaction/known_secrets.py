"""The exact values that are secret on this machine and in this project."""

import json
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sidecar.core.config.env_file import env_values
from sidecar.core.config.keys import known_keys
from sidecar.core.config.user_config import Config
from sidecar.core.redaction.detectors.addresses import address_spans, keys_in_path
from sidecar.core.redaction.detectors.private_keys import private_key_spans
from sidecar.core.redaction.detectors.variables import is_public_name
from sidecar.core.redaction.env_lines import is_env_file
from sidecar.core.redaction.scanning import Text, compiled
from sidecar.core.redaction.secret_names import DESCRIPTIONS, Role, is_secret_name, role_of, word_set, words_of
from sidecar.core.redaction.secret_values import is_distinctive, is_literal, looks_generated
from sidecar.core.system.paths import repository_root

_FOLDERS_SEARCHED = 60  # The launch waits for this search, so it covers only the top of a project.
_LARGEST_ENV_FILE = 256 * 1024
_KEY_FILE = re.compile(r".*\.(?:pem|key|p8)|id_[a-z\d]+")
_MOST_KEY_LINES = 300  # Each is searched for in every text.
_NOT_THE_PROJECTS = ("node_modules", "venv", "vendor", "target", "build", "dist", "__pycache__")
_SETTINGS = word_set(
    "level environment stage tz timezone zone locale lang language driver connection database db schema bucket queue"
    " channel mailer disk hosts origin origins from project profile theme currency charset protocol scheme service"
    " engine adapter branch namespace topic table index cluster store options features hostname"
)
_PLAIN_VALUE = r"""
    -? [\d.,:]{1,11} \ ? [A-Za-z%]{0,7} | \d{1,3} (?: \.\d{1,3} ){3} (?: [:/]\d+ )?          # An amount, an IP address
  | (?: [\w.+-]{1,64} @ )?                                                             # A host, or mail to one
    (?: localhost | (?: [a-z\d-]{1,63} \. ){1,8} (?: com | org | net | io | dev | local | internal ) ) (?: :\d+ )?
  | development | production | staging | test | testing | local | dev | prod | debug | info | warn | error
"""


class KnownSecrets(NamedTuple):
    anywhere: set[str]
    assigned: set[tuple[str, str]]  # Names and values. These values could be ordinary words elsewhere.


def known_secrets(config: Config, project: Path | None, former_env_files: Iterable[bytes] = ()) -> KnownSecrets:
    keys = known_keys(config.settings, config.keys)
    # Local servers are often given a word such as `ollama` for a key.
    known = KnownSecrets({key for key in keys if len(key) >= 8 and is_literal(key) and key != "lm-studio"}, set())
    for source in config.keys.sources:
        for name, value in source.values.items():
            known.anywhere.update(filter(is_distinctive, _parts_of_address(value, keys_in_path_too=False)))
            if _is_secret_anywhere(name, value):
                known.anywhere.add(value)
    files = list(_files_of_secrets(project)) if project else []
    env_files = _contents(file for file in files if is_env_file(file.name.lower()))
    of_project = secrets_among(_variables([*former_env_files, *env_files]))
    key_lines = _private_key_lines(file for file in files if _KEY_FILE.fullmatch(file.name.lower()))
    return KnownSecrets(known.anywhere | of_project.anywhere | key_lines, of_project.assigned)


def secrets_among(variables: Iterable[tuple[str, str]]) -> KnownSecrets:
    """Of the names and values in a `.env` file."""
    known = KnownSecrets(set(), set())
    for name, value in variables:
        known.anywhere.update(filter(is_distinctive, _parts_of_address(value, keys_in_path_too=True)))
        if _is_plainly_harmless(name, value):
            continue
        lines = value.splitlines()  # A placeholder never spans lines, so that their numbers stay true.
        known.assigned.add((name, lines[0]))
        known.anywhere.update(filter(is_distinctive, lines[1:]))
        is_phrase = role_of(name) == Role.NONE and value.count(" ") >= 11
        if _is_secret_anywhere(name, lines[0]) or is_phrase or (len(value) >= 16 and looks_generated(lines[0])):
            known.anywhere.add(lines[0])
    return known


def _is_secret_anywhere(name: str, value: str) -> bool:
    role = role_of(name) if is_secret_name(name) else Role.NONE
    if role == Role.SECRET and len(value) >= 16 and "_" not in value and is_literal(value):
        return "\n" not in value  # A passphrase this long is no name in the code.
    holds_one = role >= Role.TOKEN or (role and (looks_generated(value) or name.endswith("_KEY")))
    return bool(holds_one) and "\n" not in value and is_distinctive(value)


def _is_plainly_harmless(name: str, value: str) -> bool:
    """A switch, a path, an address, an amount, or the value of a name such as `LOG_LEVEL` that says what it is."""
    if not is_literal(value):
        return True
    if role_of(name) >= Role.TOKEN:
        return False
    words = words_of(name) or [""]
    is_described = words[-1] in DESCRIPTIONS or words[-1] in _SETTINGS or is_public_name(name)
    return is_described or bool(compiled(_PLAIN_VALUE).fullmatch(value))


def _parts_of_address(value: str, *, keys_in_path_too: bool) -> Iterator[str]:
    if "://" in value:
        text = Text(value)
        spans = [*address_spans(text), *(keys_in_path(text, (0, len(value))) if keys_in_path_too else ())]
        yield from (text[span] for span in spans)
        if keys_in_path_too:
            yield from filter(looks_generated, re.findall(r"[?&][\w-]+=([^&#]+)", value))


def _contents(files: Iterable[Path]) -> Iterator[bytes]:
    for file in files:
        with suppress(OSError):
            if file.stat().st_size <= _LARGEST_ENV_FILE:
                yield file.read_bytes()


def _variables(env_files: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    for data in env_files:
        if len(data) <= _LARGEST_ENV_FILE:
            yield from env_values(data.decode(json.detect_encoding(data), "replace")).items()


def _private_key_lines(files: Iterable[Path]) -> set[str]:
    """Printed without the key's first and last lines, as by `sed -n 5,9p`, these look like any other base64."""
    texts = (Text(data.decode(errors="replace")) for data in _contents(files))
    lines = (text[span] for text in texts for span in private_key_spans(text))
    return set(islice((line for line in lines if len(line) >= 32 and " " not in line), _MOST_KEY_LINES))


def _files_of_secrets(project: Path) -> Iterator[Path]:
    top = repository_root(project) or project
    for above in project.parents[: len(project.relative_to(top).parts)]:
        yield from (file for file in above.glob(".env*") if is_env_file(file.name) and file.is_file())
    folders = deque([str(project)])
    for _ in range(_FOLDERS_SEARCHED):
        if not folders:
            return
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            inner = []
            for entry in entries:
                name = entry.name.lower()
                if entry.is_dir(follow_symlinks=False):
                    if not name.startswith(".") and name not in _NOT_THE_PROJECTS:
                        inner.append(entry.path)
                elif (is_env_file(name) or _KEY_FILE.fullmatch(name)) and entry.is_file():
                    yield Path(entry.path)
            folders += sorted(inner)
