"""Which secrets a server is given, and which of its own must not come back in a result."""

import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl

from sidecar.core.config.keys import known_keys
from sidecar.core.config.user_config import Config
from sidecar.core.hosts.claude.inherited_servers import Server
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.redaction.secret_names import is_secret_name
from sidecar.core.redaction.secret_values import is_distinctive, looks_generated


def withheld_variables(config: Config) -> set[str]:
    """Claude hands a server its whole environment, and servers count on that. Ours lacks only models' keys."""
    keys, providers = known_keys(config.settings, config.keys), config.settings.provider_variables()
    return {
        name
        for name, value in os.environ.items()
        if name.upper() in providers or name.upper().startswith(("CLAUDE_CODE_", "ANTHROPIC_")) or value in keys
    }


def redactor_of(servers: Iterable[Server]) -> Redactor:
    secrets = (
        value
        for server in servers
        for name, value in _named_values(server)
        if (is_secret_name(name) and is_distinctive(value)) or ("/" not in value and looks_generated(value))
    )
    return Redactor(secrets)


def _named_values(server: Server) -> Iterator[tuple[str, str]]:
    entry = server.entry
    yield from entry.get("env", {}).items()
    for name, value in entry.get("headers", {}).items():
        yield "token" if name.lower() == "cookie" else name, value.rpartition(" ")[2]  # Without `Bearer`.
    arguments = entry.get("args", [])
    for before, word in zip(["", *arguments], arguments, strict=False):
        name, equals, value = word.partition("=")
        if equals or before.startswith("-"):
            yield (name, value) if equals else (before, word)
    for text in (entry.get("url", ""), *arguments, *entry.get("env", {}).values()):
        yield from (("password", password) for password in re.findall(r"://[^:/@]*:([^/@]+)@", text))
        yield from parse_qsl(text.partition("?")[2])
