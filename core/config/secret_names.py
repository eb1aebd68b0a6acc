"""Judging whether a name, and the value given to it, are those of a secret."""

import re
from functools import lru_cache
from typing import Literal

# A password may be any word. A credential is issued, so it looks random. Most other keys index something.
Named = Literal["password", "credential", "key"]

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase")
_CREDENTIAL_ENDINGS = ("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "credential", "credentials")
_CREDENTIAL_WORDS = frozenset({"secrets", "auth", "authorization", "pat"})
_ISSUED_KEYS = frozenset(
    {"api", "access", "secret", "private", "signing", "encryption", "master", "license", "account", "app", "auth"}
    | {"client", "service", "subscription", "admin", "role", "deploy", "shared", "consumer", "session"}
)
_HARMLESS_BEFORE = frozenset(
    {"public", "pub", "publishable", "primary", "foreign", "sort", "partition", "cache", "config", "idempotency"}
    | {"page", "next", "continuation", "max", "min", "num", "eos", "bos", "pad", "unk", "first", "second", "by"}
)
# `TOKEN_FILE` and `PASSWORD_MIN_LENGTH` describe a secret and hold none.
_HARMLESS_AFTER = frozenset(
    {"file", "filename", "path", "dir", "url", "uri", "endpoint", "host", "domain", "port", "sock", "id", "ids", "arn"}
    | {"name", "names", "type", "kind", "mode", "method", "provider", "header", "field", "param", "prefix", "suffix"}
    | {"length", "len", "size", "limit", "count", "budget", "ttl", "timeout", "expiry", "expires", "expiration"}
    | {"lifetime", "enabled", "disabled", "required", "env", "var", "format", "pattern", "regex", "re", "helper"}
    | {"algorithm", "version", "label", "prompt", "error", "user", "username", "email", "store", "usage", "command"}
)
_NOT_VALUES = frozenset(
    {"true", "false", "none", "null", "undefined", "required", "optional", "string", "value", "enabled", "disabled"}
)
_STAND_INS = ("example", "your", "changeme", "change-me", "change_me", "placeholder", "xxxx", "not-needed", "lm-studio")


def is_secret_name(name: str) -> bool:
    return named(name) is not None


@lru_cache(maxsize=2048)
def named(name: str) -> Named | None:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if words[-3:] == ["access", "key", "id"]:
        return "credential"
    for index in reversed(range(len(words))):
        word, before = words[index], words[index - 1] if index else ""
        if word in _HARMLESS_AFTER:
            return None
        if before in _HARMLESS_BEFORE:
            continue
        ends_longer_name = 0 < index == len(words) - 1  # Not the shell's `PWD`, nor `pass_count`.
        if word.endswith(_PASSWORD_ENDINGS) or (word in ("pass", "pwd") and ends_longer_name):
            return "password"
        if word.endswith(_CREDENTIAL_ENDINGS) or word in _CREDENTIAL_WORDS:
            return "credential"
        if word == "key" or (word == "keys" and before in _ISSUED_KEYS):
            return "credential" if before in _ISSUED_KEYS else "key"
    return None


def is_literal(value: str) -> bool:
    """False for what stands in a secret's place: a variable, a template, a path, a switch, a row of stars."""
    return not (
        value.lower() in _NOT_VALUES
        or re.match(
            r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z_\d]*\b|%\(|%[A-Za-z_]\w*%$|%s$|[#]?\{.*\}|\{\{|<.*>$|<[\w-]+$|-----|[\W_xX]+$"
            r"|(?:~|\.{1,2}|[A-Z]:)[/\\]|/[a-z_.-]+(?:/[\w.-]+)*/?$|/(?:home|Users)/|https?://|op://|[\s,)]|\+.*\+$|\\u"
            r"|(?:process\.env|os\.environ|self|this|settings|config|env|secrets|var)[.\[]",
            value,
        )
    )


def is_stand_in(value: str) -> bool:
    lowered = value.lower()
    return any(word in lowered for word in _STAND_INS)


def looks_random(value: str) -> bool:
    """Issued keys switch between digits, capitals and small letters far more often than names and phrases do."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    sample = value[:200]
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", sample)
    words = re.split(r"[\W_]+", sample)
    switches = len(pieces) - len([word for word in words if word])
    return switches >= 4 and sum(map(len, pieces)) < 3.6 * len(pieces)


def looks_like(role: Named | None, value: str) -> bool:
    """Whether the value itself bears out its name, where its place could as well hold code or prose."""
    if role not in ("password", "credential") or len(value) < 6 or " " in value or is_stand_in(value):
        return False
    mixed = role == "password" and re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value)
    return bool(mixed) or looks_random(value)


def is_only_a_word_for_it(value: str) -> bool:
    return value.lower() in ("pass", "password", "passwd", "pwd", "secret", "token")


def is_distinctive(value: str) -> bool:
    """Whether a secret can be removed wherever it occurs without taking ordinary words and numbers with it."""
    if len(value) < 8 or not is_literal(value) or "PRIVATE KEY" in value:
        return False
    ordinary = len(value) < 16 and re.fullmatch(r"[A-Z]?[a-z_.-]+|[A-Z_]+|[\d.]{,11}", value)
    return looks_random(value) or not (ordinary or is_stand_in(value))
