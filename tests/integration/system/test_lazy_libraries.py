import json
import subprocess
import sys

import pytest

from tests.support.environment import ROOT
from tests.support.talk import MODELS

DESCRIBING = """
import gc, json, pkgutil, sys
gc.disable()  # As in a worker. It halves the time that the libraries take to load.
def kind_of(name):
    try:
        return type(pkgutil.resolve_name(name)).__name__
    except (AttributeError, ImportError) as error:
        return repr(error)
"""
AS_USUAL = """
names = json.load(sys.stdin)
for module in {name.partition(":")[0] for name in names}:
    kind_of(module + ":")
print(json.dumps({name: kind_of(name) for name in names}))
"""
EVERY_WIRE = """
import asyncio
from sidecar.core.system import lazy_libraries
lazy_libraries.make_libraries_lazy()
from tests.support.provider import Call, Provider, Reply
from tests.support.talk import MODELS, Talk
with Provider() as provider, asyncio.Runner() as runner:
    for model in MODELS:
        talk = Talk(runner, provider, model)
        talk.ask(Reply("Looking.", [Call("read", {"path": "cart.py"})], reasoning="Hm."))
        talk.ask("Fine.")
        runner.run(talk.client.close())
import sidecar.frontends.mcp.server
loaded = sorted(sys.modules)
import sidecar.core.tools.mcp_client.offer, sidecar.core.engines.assembly
lazy = [module for module in sys.modules if module.partition(".")[0] in lazy_libraries.TESTED_WITH]
is_name = lambda name: name.isidentifier() and not name.startswith("__")
names = [f"{module}:{name}" for module in lazy for name in filter(is_name, vars(sys.modules[module]))]
print(json.dumps({"loaded": loaded, "names": {name: kind_of(name) for name in names}}))
"""


@pytest.fixture(scope="module")
def found():
    return json.loads(subprocess.check_output([sys.executable, "-c", DESCRIBING + EVERY_WIRE], cwd=ROOT))


@pytest.mark.parametrize("module", ["pydantic_ai.agent", "openai.types.audio", "anthropic.lib.bedrock", "uvicorn"])
def test_what_no_session_uses_is_not_loaded(found, module):
    assert module not in found["loaded"]


@pytest.mark.cold
def test_one_worker_uses_every_wire_in_the_other_order_too(sidecar, provider):
    models = MODELS[::-1]
    done = sidecar("council", "--models", ",".join(models), "--no-cross-check", "--prompt", "Check the cart")
    assert "Request failed" not in done.stderr
    assert {request.provider for request in provider.requests} == {model.partition("/")[0] for model in models}


@pytest.mark.parametrize(("release", "is_put_off"), [("", "True"), ("0.1.", "False")])
def test_only_a_release_that_was_tested_is_made_lazy(release, is_put_off):
    code = f"""
import sys
from sidecar.core.system import lazy_libraries
lazy_libraries.TESTED_WITH["mcp"] = ("mcp", {release!r})
lazy_libraries.make_libraries_lazy()
import mcp
print("mcp.client.session" not in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == is_put_off


def test_each_name_is_what_it_would_be_without_lazy_imports(found):
    names = found["names"]
    given = json.dumps(list(names)).encode()
    usual = json.loads(subprocess.check_output([sys.executable, "-c", DESCRIBING + AS_USUAL], input=given))
    differing = {name.partition(":")[2] for name in names if "aiohttp" not in name and names[name] != usual[name]}
    # Each is a function that its own module hides. Like the client for aiohttp, no wire uses them.
    assert differing == {"bedrock", "durable_operation"}
