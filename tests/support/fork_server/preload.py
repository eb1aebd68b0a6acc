"""What the fork server does once, so that no process forked from it has to. None of it depends on a test's home."""

import asyncio
import mimetypes
import sys
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

import sidecar
from sidecar.core.worker.imports import trim_imports

_NOT_FORKED = ("system.windows", "system.macos", "gui.shell", "hook.main")
_LOADED_ON_DEMAND = (
    "dotenv.parser",
    "genai_prices.data",
    "pathspec",
    "pygments.lexers.python",
    "uvicorn.lifespan.off",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
    "yaml",
)
_SETTINGS = 'TOKEN=a1B2c3D4e5F6g7H8\nurl: "https://user:word@example.com/?key=1"\nlogin(password="Str0ngPass!")\n'


def preload():
    trim_imports()
    for module in (*_our_modules(), *_LOADED_ON_DEMAND):
        import_module(module)
    _build_schemas()
    _compile_patterns()
    _use_every_wire()
    mimetypes.init()


def _our_modules():
    package = Path(sidecar.__file__).parent
    for file in sorted([*(package / "core").rglob("*.py"), *(package / "frontends").rglob("*.py")]):
        module = ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        if not any(name in module for name in _NOT_FORKED):
            yield module


def _build_schemas():
    for name, module in list(sys.modules.items()):
        for value in list(vars(module).values()) if name.startswith("sidecar.") else ():
            if isinstance(value, type) and BaseModel in value.__mro__[1:]:
                value.model_rebuild()


def _compile_patterns():
    from sidecar.core.redaction.detection import spans_by_place
    from sidecar.core.redaction.scanning import Text

    list(spans_by_place(Text(_SETTINGS)))


def _use_every_wire():
    from tests.support.provider import Call, Provider, Reply
    from tests.support.talk import MODELS, Talk

    with Provider() as provider, asyncio.Runner() as runner:
        for model in MODELS:
            talk = Talk(runner, provider, model)
            talk.ask(Reply("Looking.", [Call("read", {"path": "cart.py"})], reasoning="Hm."))
            talk.ask("Fine.")
            runner.run(talk.client.close())
