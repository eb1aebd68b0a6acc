"""Every test runs with a scratch home and an emptied environment."""

import gc
import os
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from sidecar.core.system.lazy_libraries import make_libraries_lazy
from tests.support.environment import scratch_environment
from tests.support.fork_server import fork_server
from tests.support.program import Program
from tests.support.provider import Provider

FORKING = pytest.StashKey[dict]()  # The variables that have Sidecar's processes forked, and not launched.
# Claude Code and OpenCode end too soon to gain from their runtime's optimising compiler, or from collecting early.
SHORT_LIVED_BUN = {"BUN_JSC_useDFGJIT": "0", "BUN_JSC_largeHeapSize": "500000000", "BUN_GC_TIMER_DISABLE": "1"}

gc.set_threshold(200_000)  # As in Sidecar's own processes. With so many libraries loaded, collecting is slow.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
make_libraries_lazy()  # So that tests which call the engine directly meet the libraries as a worker does.


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="launch Sidecar afresh each time, and not by the fork server")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.stash[FORKING] = config.workerinput["forking"]
    elif sys.platform == "linux" and not config.getoption("cold"):
        config.add_cleanup((stack := ExitStack()).close)
        config.stash[FORKING] = stack.enter_context(fork_server())


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["forking"] = node.config.stash.get(FORKING, {})


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return min(2 * os.cpu_count() + 1, 16)  # Tests spend over half of their time waiting.


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # Or pytest would spend seconds on collecting, on its way out.


@pytest.fixture
def cold(request):
    return request.config.getoption("cold") or bool(request.node.get_closest_marker("cold"))


@pytest.fixture
def forking(request, cold):
    return {} if cold else request.config.stash.get(FORKING, {})


@pytest.fixture
def scratch_variables(tmp_path, forking):
    return scratch_environment(tmp_path / "home") | SHORT_LIVED_BUN | forking


@pytest.fixture(autouse=True)
def home(tmp_path, scratch_variables, monkeypatch):
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch_variables.items():
        monkeypatch.setenv(name, value)
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    return folder.resolve()


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def sidecar(scratch_variables, project, provider, cold):
    """The installed program, in the project, with every provider pointed at the scripted one."""
    program = Program(project, scratch_variables | provider.environment(), in_process=not cold)
    yield program
    program.close()
