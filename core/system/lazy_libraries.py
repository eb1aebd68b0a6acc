"""Making large libraries' own imports lazy, since most of what they load is for APIs and transports that go unused.

Python's switch for this holds for a whole process, and its filter would also undo every `lazy import` outside them.
"""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import version
from types import ModuleType

# A library may count on what an import does on the side. So with any other release, it is imported as usual.
TESTED_WITH = {
    "anthropic": ("anthropic", "2.25."),
    "mcp": ("mcp", "2.4."),
    "openai": ("openai", "3.77."),
    "pydantic_ai": ("pydantic-ai-slim", "2.85."),
    "pydantic_graph": ("pydantic-graph", "2.85."),
}


@cache
def _is_tested(package: str) -> bool:
    distribution, release = TESTED_WITH[package]
    return version(distribution).startswith(release)


class _AllModulesBut:
    def __init__(self, own_name: str) -> None:
        self._own_name = own_name

    def __contains__(self, name: str) -> bool:
        return name != self._own_name


class _LazyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # In a package's own file, a lazy `from . import name` can find itself in place of the module.
        vars(module)["__lazy_modules__"] = _AllModulesBut(self.name)
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        spec = PathFinder.find_spec(name, path) if package in TESTED_WITH and _is_tested(package) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _LazyLoader(name, spec.loader.path)
        return spec


@cache
def make_libraries_lazy() -> None:
    """Call it before any of them is imported."""
    sys.meta_path.insert(0, _Finder())
