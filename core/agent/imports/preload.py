"""Loading a provider's libraries before they are needed."""

from importlib import import_module

from sidecar.core.agent.imports.exports import defer_sdk_exports
from sidecar.core.agent.imports.unused import defer_unused_modules


def trim_imports() -> None:
    """Call it before the first of those libraries is imported."""
    defer_sdk_exports()
    defer_unused_modules()


def preload(wire: str) -> None:
    """Import what a first request on this wire needs, and nothing for the others."""
    import_module("sidecar.core.agent.engines.builtin.client")
    import_module(f"sidecar.core.agent.engines.builtin.wires.{wire}")
