import json
import subprocess
import sys

import pytest

from sidecar.core.worker import imports
from tests.support.environment import ROOT
from tests.support.talk import MODELS

NO_COLLECTING = "import gc; gc.disable()"  # As in a worker. It halves the time that the libraries take to load.
STAND_INS = """
import asyncio, json, sys, types, typing
from sidecar.core.worker.imports import trim_imports
from sidecar.core.worker import imports as unused
trim_imports()
from tests.support.provider import Call, Provider, Reply
from tests.support.talk import MODELS, Talk
with Provider() as provider, asyncio.Runner() as runner:
    for model in MODELS:
        talk = Talk(runner, provider, model)
        talk.ask(Reply("Looking.", [Call("read", {"path": "cart.py"})], reasoning="Hm."))
        talk.ask("Fine.")
        runner.run(talk.client.close())
loaded = sorted(unused._loaded)
only_pass_on_or_raise = ("pydantic_ai", "openai.types", "anthropic", "anthropic.types", "anthropic.types.beta")
only_pass_on_or_raise += ("anthropic.types.shared", "anthropic._error_classes")
taken = {
    f"{name}.{key}": value
    for name, module in list(sys.modules.items()) if name not in only_pass_on_or_raise
    for key, value in vars(module).items() if type(value) is unused.StandIn
}
def fits(real):
    if isinstance(real, type):
        return not issubclass(real, BaseException)
    return callable(real) or isinstance(real, types.ModuleType | typing.TypeAliasType) or typing.get_origin(real)
from pydantic import BaseModel
def models(kind):
    return [found for sub in kind.__subclasses__() for found in (sub, *models(sub))]
in_schemas = [kind.__name__ for kind in models(BaseModel) if "StandIn" in repr(kind.__pydantic_fields__)]
unfit = []
for name, value in taken.items():
    while type(value) is unused.StandIn:
        value = value._real()
    unfit += [] if fits(value) else [name]
print(json.dumps({"loaded": loaded, "unfit": unfit, "in_schemas": in_schemas}))
"""
LAZY_NAMES = """
import importlib, re, sys, types
from pathlib import Path
from sidecar.core.worker.imports import _LAZY_PACKAGES
from sidecar.core.worker.lazy_packages import passed_on
import anthropic.resources, openai.resources, pydantic_ai.models.openai
for name, package in list(sys.modules.items()):
    if re.match(_LAZY_PACKAGES, name) and "__path__" in vars(package):
        for alias, (module, original) in passed_on(Path(package.__file__).read_text(encoding="utf-8")).items():
            value = getattr(importlib.import_module(module, name), original)
            if value is not getattr(package, alias) or f"{name}.{alias}" in sys.modules:
                print(f"{name}.{alias}")
"""


@pytest.fixture(scope="module")
def found():
    return json.loads(subprocess.check_output([sys.executable, "-c", NO_COLLECTING + STAND_INS], cwd=ROOT))


def test_no_wire_needs_more_than_functions_of_what_is_put_off(found):
    assert found["loaded"] == ["pydantic_ai._griffe", "pydantic_ai.models._history_digest"]


@pytest.mark.cold
def test_one_worker_uses_every_wire_in_the_other_order_too(sidecar, provider):
    models = MODELS[::-1]
    done = sidecar("council", "--models", ",".join(models), "--no-cross-check", "--prompt", "Check the cart")
    assert "Request failed" not in done.stderr
    assert {request.provider for request in provider.requests} == {model.partition("/")[0] for model in models}


def test_no_library_takes_a_constant_or_an_exception_from_a_module_that_is_put_off(found):
    # This one is only compared with each tool's kind, and no tool of ours has a kind.
    assert {name.rpartition(".")[2] for name in found["unfit"]} == {"COMPUTER_KIND"}


def test_no_schema_of_a_reply_is_built_on_a_stand_in(found):
    assert found["in_schemas"] == []


def test_each_name_of_a_lazy_package_is_what_the_package_itself_would_give():
    assert subprocess.check_output([sys.executable, "-c", NO_COLLECTING + LAZY_NAMES]).split() == []


USED_AFTER_ALL = """
import sys
from sidecar.core.worker.imports import trim_imports
trim_imports()
from anthropic import AsyncAnthropicFoundry as Foundry
assert not isinstance(object(), Foundry | int) and "anthropic.resources.beta.beta" not in sys.modules
class Own(Foundry):
    pass
address = {"api_key": "x", "base_url": "http://127.0.0.1:1"}
assert isinstance(Foundry(**address), Foundry) and isinstance(Own(**address), Foundry) and Foundry.copy
"""


def test_a_module_that_was_put_off_loads_when_it_is_used():
    assert subprocess.run([sys.executable, "-c", NO_COLLECTING + USED_AFTER_ALL]).returncode == 0


def test_nothing_is_put_off_with_a_release_that_was_not_tested(monkeypatch):
    monkeypatch.setitem(imports.TESTED_WITH, "openai", "0.1.")
    monkeypatch.setattr(sys, "meta_path", before := list(sys.meta_path))
    finders = len(before)
    imports.trim_imports.__wrapped__()
    assert len(sys.meta_path) == finders
