"""Which events the log holds, and how their older versions are read. A stored row is never rewritten."""

import json
from collections.abc import Callable
from typing import Any

from sidecar.core.domain.events.base import Event

type Payload = dict[str, Any]
type Upcaster = Callable[[Payload], Payload]

TYPES: dict[str, type[Event]] = {}
UPCASTERS: dict[tuple[str, int], Upcaster] = {}


class UnknownEvent(Exception):
    """A type or a version that this release cannot read."""


def stored[Kind: type[Event]](kind: Kind) -> Kind:
    """Let the log hold this event. The class's name is its type in the store, so it never changes."""
    if kind.__name__ in TYPES:
        raise TypeError(f"Two events are named {kind.__name__}.")
    TYPES[kind.__name__] = kind
    return kind


def upcaster(kind: type[Event], from_version: int) -> Callable[[Upcaster], Upcaster]:
    """Register the function that turns a payload of `from_version` into one of the next version."""

    def register(upcast: Upcaster) -> Upcaster:
        UPCASTERS[kind.__name__, from_version] = upcast
        return upcast

    return register


def parse_event(name: str, version: int, payload: str) -> Event:
    """A stored payload as today's event. Raises ValueError if the payload is damaged."""
    kind = TYPES.get(name)
    if kind and version == kind.version:
        return kind.model_validate_json(payload)
    if not kind or (name, version) not in UPCASTERS:
        raise UnknownEvent(f"{name} version {version}")
    return parse_event(name, version + 1, json.dumps(UPCASTERS[name, version](json.loads(payload))))
