"""Putting off the modules that our libraries import and no session uses, such as the clients for other clouds.

What is imported from one is a stand-in. Calling it, subclassing it or reading an attribute loads the module after all.
That serves for classes, functions and types, but not for constants or in `except`. Tests check what the libraries take.
List no module whose classes any wire needs, since one worker can use several, and a stand-in is never taken back.
"""

import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from types import ModuleType
from typing import Any, Union

from sidecar.core.worker.lazy_packages import LazyPackageLoader

# The list below is known to hold only for these releases. With any other, everything is imported in the ordinary way.
TESTED_WITH = {"pydantic-ai-slim": "2.85.", "openai": "3.77.", "anthropic": "2.25."}
_LAZY_PACKAGES = r"(openai|anthropic)\.(types|resources)\b|pydantic_ai\.models\.openai$"
_UNUSED = r"""
    # Sidecar has its own agent loop, and takes only the models.
      pydantic_ai\.(agent|embeddings|transcription|run|conversation|format_prompt|_capability_activation)\b
    | pydantic_ai\.(images|capabilities|toolsets)($|\.(?!_media_type|abstract|wrapper|_(tool|instr|deferred)))
    | pydantic_ai\.(_griffe|computer_use|models\._history_digest)$
    | pydantic_graph\.(?!_utils|exceptions)
    # Other clouds, other APIs, and the helpers that gather a stream or run tools.
    | anthropic\._cloud_clients\.(foundry|\w+\._)
    | anthropic\.lib\.(aws|bedrock|foundry|google_cloud|vertex|tools\._beta_(builtin|runner)|streaming)
    | anthropic\.lib\.threads\._stream_managers
    | anthropic\.resources\.beta\.(?!beta$|messages$|messages\.messages)
    | anthropic\.types\.([\w.]*_error|message_create_params)$
    | anthropic\.types\.(beta\.)?(organization|user_profiles|bedrock|compliance|sessions|vaults|memory_stores)\b
    | anthropic\.types\.beta\.(environments|beta_managed|beta_webhook|beta_user_profile)
    | openai\.lib\.streaming\.(chat|responses)\._
    | openai\.types\.responses\.responses_(client|server)_event
    | openai\.types\.(audio|batch|beta|container|eval|file|fine_tun|grader|image|realtime|skill|upload|vector|video)
    | openai\.resources\.(?!chat|responses)
"""

_loaded: set[str] = set()


class StandIn:
    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def _real(self) -> Any:
        if self._module not in _loaded:
            _loaded.add(self._module)
            sys.modules.pop(self._module, None)
        return getattr(import_module(self._module), self._name)

    def __call__(self, *arguments: object, **options: object) -> Any:
        return self._real()(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # How `typing` and `dataclasses` probe an annotation.
            raise AttributeError(name)
        return getattr(self._real(), name)

    def __getitem__(self, parameters: object) -> Any:
        return self._real()[parameters]

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._real(),)

    def __instancecheck__(self, value: object) -> bool:
        return self.__subclasscheck__(type(value))

    def __subclasscheck__(self, kind: type) -> bool:
        return self._module in _loaded and issubclass(kind, self._real())

    def __or__(self, other: object) -> Any:
        return Union[self, other]  # noqa: UP007 - this is how `|` is defined

    __ror__ = __or__


class _Importer(Loader):
    def __init__(self) -> None:
        self._unused, self._lazy = re.compile(_UNUSED, re.VERBOSE), re.compile(_LAZY_PACKAGES)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        is_unused = self._unused.match(name) and name not in _loaded
        spec = PathFinder.find_spec(name, path) if is_unused or self._lazy.match(name) else None
        if spec and is_unused:
            spec.loader = self
        elif spec and spec.origin and spec.submodule_search_locations:
            spec.loader = LazyPackageLoader(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        def stand_in(name: str) -> StandIn:
            if name.startswith("__"):
                raise AttributeError(name)
            return StandIn(module.__name__, name)

        vars(module)["__getattr__"] = stand_in


@cache
def trim_imports() -> None:
    """Call it before pydantic-ai or a provider's SDK is imported."""
    if all(version(package).startswith(release) for package, release in TESTED_WITH.items()):
        sys.meta_path.insert(0, _Importer())
