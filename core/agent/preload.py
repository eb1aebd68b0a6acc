"""Loading a provider's libraries before they are needed."""

from importlib import import_module


def preload(wire: str) -> None:
    """Import what a first request on this wire needs, and nothing for the others."""
    import_module("sidecar.core.agent.engines.builtin.client")
    import_module(f"sidecar.core.agent.engines.builtin.wires.{wire}")
