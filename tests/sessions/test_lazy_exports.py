import subprocess
import sys

import pytest

EXPORTS = """
import sys
from importlib import import_module
from sidecar.core.agent.lazy_exports import defer_sdk_exports
if sys.argv[2] == "deferred":
    defer_sdk_exports()
namespace = {}
exec(f"from {sys.argv[1]} import *", namespace)
print(sorted(f"{value.__module__}.{name}" for name, value in namespace.items() if isinstance(value, type)))
"""


@pytest.mark.parametrize("package", ["openai.types.responses", "anthropic.types.beta"])
def test_a_deferred_package_exports_the_same_classes(package):
    deferred, ordinary = (
        subprocess.check_output([sys.executable, "-c", EXPORTS, package, way]) for way in ("deferred", "ordinary")
    )
    assert deferred == ordinary and len(deferred) > 1000
