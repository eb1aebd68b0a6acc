"""What the fork server does once, so that no process forked from it has to. None of it depends on a test's home."""

import asyncio
import mimetypes
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from pydantic import BaseModel

import sidecar
from sidecar.core.system.lazy_libraries import make_libraries_lazy

_NOT_FORKED = ("system.windows", "system.macos", "gui.native_window", "hook.main")
_LOADED_ON_DEMAND = (
    "anyio._core._fileio",
    "dotenv.parser",
    "encodings.utf_16_le",
    "encodings.utf_8_sig",
    "genai_prices.decompose",
    "genai_prices.validation",
    "pathspec",
    "pygments.lexers.python",
    "uvicorn.lifespan.off",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
    "yaml",
)


def preload():
    make_libraries_lazy()
    for module in (*_our_modules(), *_LOADED_ON_DEMAND):
        import_module(module)
    _build_schemas()
    _compile_patterns()
    _use_every_wire()
    _run_sessions()
    mimetypes.init()
    sys.modules["sidecar.core.worker.background_refresh"].GRACE_SECONDS = 0  # Each home is new, so all would be due.


def _our_modules():
    package = Path(sidecar.__file__).parent
    for file in sorted([*(package / "core").rglob("*.py"), *(package / "frontends").rglob("*.py")]):
        module = ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        if not any(name in module for name in _NOT_FORKED):
            yield module


def _build_schemas():
    from sidecar.core.domain.json_schema import arguments_schema
    from sidecar.core.tools.base import Arguments

    ours = [module for name, module in sys.modules.items() if name.startswith("sidecar.")]
    classes = {value for module in ours for value in vars(module).values() if isinstance(value, type)}
    for model in (each for each in classes if BaseModel in each.__mro__[1:]):
        model.model_rebuild()
        if issubclass(model, Arguments):
            arguments_schema(model)


def _compile_patterns():
    from sidecar.core.models.prices import list_prices
    from sidecar.core.redaction.redactor import Redactor
    from tests.unit.redaction.labelled import samples

    for sample in samples():
        Redactor()(sample.text)
    for provider in ("openrouter", "google", "openai", "anthropic", "deepseek"):
        list_prices(provider, "no-such-model")


def _use_every_wire():
    from tests.support.provider import Call, Provider, Reply
    from tests.support.talk import MODELS, Talk

    with Provider() as provider, asyncio.Runner() as runner:
        for model in MODELS:
            talk = Talk(runner, provider, model)
            talk.ask(Reply("Looking.", [Call("read", {"path": "cart.py"})], reasoning="Hm."))
            talk.ask("Fine.")
            runner.run(talk.client.close())


def _run_sessions():
    """Python speeds up code that it has run a few times, and the libraries fill their caches."""
    from sidecar.core.config.reading import read_config
    from sidecar.core.store.locks import holding
    from sidecar.core.store.store import open_store
    from sidecar.core.worker.runner import run_tree
    from tests.support.provider import Provider, call
    from tests.support.run import INSTRUCTIONS, forked

    (project := Path("shop").resolve()).mkdir()
    with Provider() as provider, patch.dict(os.environ, provider.environment()):
        for session_id in ("00000001", "00000002", "00000003"):
            provider.script(call("bash", command="echo 1 > cart.py"), call("read", path="cart.py"), "Done.")
            with holding(session_id):
                with open_store().writing(session_id, "cli", str) as writer:
                    writer.append(forked(project, pid=os.getpid()), blobs=[INSTRUCTIONS])
                asyncio.run(run_tree(open_store(), read_config, session_id))
            assert not (reason := open_store().session(session_id).reason), reason
    tempfile.tempdir = None  # Each test has its own.
