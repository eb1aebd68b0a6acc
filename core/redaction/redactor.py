"""Replacing secrets with stable placeholders, and putting them back into the file that they came from."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

lazy from filelock import FileLock  # It takes 5 ms to load, and the salt is made only once.

from sidecar.core.config.env_file import env_values
from sidecar.core.config.user_config import Config
from sidecar.core.redaction.decoding import without_invisible
from sidecar.core.redaction.detection import spans_by_place
from sidecar.core.redaction.detectors.private_keys import private_key_spans
from sidecar.core.redaction.detectors.tokens import kind_of, token_spans
from sidecar.core.redaction.env_lines import env_lines
from sidecar.core.redaction.known_secrets import known_secrets, secrets_among
from sidecar.core.redaction.scanning import HIDDEN, Span, Text, compiled
from sidecar.core.redaction.secret_names import is_secret_name
from sidecar.core.redaction.secret_values import looks_generated
from sidecar.core.system import paths
from sidecar.core.system.files import write_atomically

_PLACEHOLDER = r"\[REDACTED:[a-z-]{1,20}:[0-9a-f]{8}\]"
_PRIVATE_KEY = "private-key"
_SHORTEST_SECRET = 4
_SALT_BYTES = 32
_MOST_PASSES = 4
# From a variable's name to its value, as `.env`, YAML, JSON or a program's output has them.
_GIVEN = r"""\\?["']? [\ \t]* [:=,] [\ \t]* \\?["']?"""


class Redactor:
    def __init__(self, known: Iterable[str] = (), assigned: Iterable[tuple[str, str]] = ()) -> None:
        """`known` values are removed wherever they occur, and `assigned` ones where they follow their names."""
        self._known: set[str] = set()
        self._assigned: set[tuple[str, str]] = set()
        self._know(known, assigned)
        self._own_texts: list[str] = []
        self._issued: dict[str, str] = {}  # Each placeholder so far, and its secret.
        self._own_values: set[str] = set()  # What a model made up itself.

    def __call__(self, text: str) -> str:
        return self._redact(text, self._issued)

    def learn_from(self, output: str, command: str) -> None:
        """From now on, know the values of the `.env` files that a tool has shown, unless the model wrote them."""
        lines = {line for line in env_lines(output, command) if not has_placeholder(line)}
        lines -= {line for line in lines if any(line in text for text in self._own_texts)}
        self._know(*secrets_among(variable for line in lines for variable in env_values(line).items()))

    def _know(self, known: Iterable[str], assigned: Iterable[tuple[str, str]]) -> None:
        """The sets are replaced, since another thread may be going through them."""
        long_enough = (value for value in known if len(value) >= _SHORTEST_SECRET)
        self._known = self._known | {form for value in long_enough for form in _spellings(value)}
        self._assigned = self._assigned | {(name, form) for name, value in assigned for form in _spellings(value)}

    def restore(self, new_text: str, original_text: str) -> str:
        """Turn back the placeholders that stand for secrets of `original_text`, and no others."""
        if not has_placeholder(new_text):
            return new_text
        secrets: dict[str, str] = {}
        self._redact(original_text, secrets)
        # A few lines of a file can be judged otherwise than the whole of it.
        for placeholder in set(re.findall(_PLACEHOLDER, new_text)) - secrets.keys():
            if (secret := self._issued.get(placeholder)) and secret in original_text:
                secrets[placeholder] = secret
        return _replace_placeholders(new_text, secrets)

    def own_words(self, text: str) -> str:
        """Redact what a model wrote. It saw only redacted text, so its passwords are made up, and stay from now on."""
        self._own_texts += [text] if "=" in text else []
        for (start, end), kind in self._find(text):
            value = text[start:end]
            placeholder = self._placeholder(value, kind)
            was_hidden = placeholder in self._issued and looks_generated(value)  # No model hits on that by chance.
            if not (was_hidden or kind == "window-token" or any(known in value for known in self._known)):
                self._own_values.add(value)
        return self(text)

    def _redact(self, text: str, secrets: dict[str, str]) -> str:
        """Hiding part of a word can leave a token or a key's line in view, so it looks again after that."""
        for _ in range(_MOST_PASSES):
            pieces, position, look_again = list[str](), 0, False
            for (start, end), kind in self._find(text):
                placeholder = self._placeholder(text[start:end], kind)
                secrets[placeholder] = text[start:end]
                pieces += (text[position:start], placeholder)
                position = end
                splits_word = text[start - 1 : start].isalnum() or bool(compiled(r"[\w+/=.-]").match(text, end))
                look_again = look_again or splits_word or kind == _PRIVATE_KEY
            text = "".join([*pieces, text[position:]])
            if not look_again:
                break
        return text

    def _find(self, raw: str) -> list[tuple[Span, str]]:
        """Each secret's place and kind, in order."""
        if len(raw) < _SHORTEST_SECRET:
            return []
        masked = re.sub(_PLACEHOLDER, lambda match: HIDDEN * len(match[0]), raw) if "[REDACTED:" in raw else raw
        visible = without_invisible(masked)
        text = Text(visible.text if visible else masked)
        key_lines, own = set(private_key_spans(text)), self._own_values
        detected = (span for span in (*key_lines, *token_spans(text), *spans_by_place(text)) if text[span] not in own)
        return [
            (visible.origin(span) if visible else span, _PRIVATE_KEY if span in key_lines else kind_of(text[span]))
            for span in _merged([*detected, *self._known_spans(text)], text)
        ]

    def _known_spans(self, text: Text) -> Iterator[Span]:
        for value in self._known:
            start = text.raw.find(value)
            while start >= 0:
                yield start, start + len(value)
                start = text.raw.find(value, start + len(value))
        for name, value in self._assigned:
            if value in self._own_values and not is_secret_name(name):  # It has guessed a user's or a queue's name.
                continue
            for given in text.find(name, _GIVEN):
                end = given.end() + len(value)
                if text.raw.startswith(value, given.end()) and not compiled(r"\w").match(text.raw, end):
                    yield given.end(), end

    def _placeholder(self, secret: str, kind: str) -> str:
        digest = hashlib.blake2b(secret.encode("utf-8", "surrogatepass"), key=self._salt, digest_size=4)
        return f"[REDACTED:{kind}:{digest.hexdigest()}]"

    @cached_property
    def _salt(self) -> bytes:
        """Without it, anyone who saw a placeholder could test guesses at a weak password."""
        file = paths.data_dir() / "redaction.salt"
        if not _holds_salt(file):
            with FileLock(paths.lock_file("salt")):
                if not _holds_salt(file):
                    write_atomically(file, os.urandom(_SALT_BYTES), 0o600)
        return file.read_bytes()


def redactor_for(config: Config, project: Path | None, former_env_files: Iterable[bytes] = ()) -> Redactor:
    return Redactor(*known_secrets(config, project, former_env_files))


def has_placeholder(text: str) -> bool:
    return "[REDACTED:" in text and re.search(_PLACEHOLDER, text) is not None


def placeholder_spans(text: str) -> list[Span]:
    return [match.span() for match in re.finditer(_PLACEHOLDER, text)]


def count_placeholders(text: str) -> int:
    """How many different secrets were removed. The lines of one private key count once."""
    found, key_line_end = set(), None
    for match in re.finditer(_PLACEHOLDER, text):
        key_line = _PRIVATE_KEY in match[0]
        if not key_line or key_line_end is None or "-----" in text[key_line_end : match.start()]:
            found.add(match[0])
        key_line_end = match.end() if key_line else None
    return len(found)


def _holds_salt(file: Path) -> bool:
    return file.exists() and file.stat().st_size == _SALT_BYTES


def _spellings(value: str) -> set[str]:
    """As it is, JSON-escaped and URL-encoded."""
    return {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}


def _replace_placeholders(text: str, values: dict[str, str]) -> str:
    return re.sub(_PLACEHOLDER, lambda match: values.get(match[0], match[0]), text)


def _merged(spans: list[Span], text: Text) -> list[Span]:
    """In order, with those that overlap joined, and without those that touch an earlier placeholder."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if start >= end or text.raw.find(HIDDEN, start, end) >= 0:
            continue
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
