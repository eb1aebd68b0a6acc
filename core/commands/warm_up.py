"""For a front-end that lives long: doing ahead of time what would slow its first start."""

from importlib import import_module

from sidecar.core.domain.events import Forked
from sidecar.core.workspace.sandbox.confinement import sandbox_notice

_LOADED_ON_DEMAND = (
    "sidecar.core.commands.arguments",
    "sidecar.core.commands.start",
    "sidecar.core.store.writer",
    "dotenv.parser",
    "psutil",
)


def warm_up() -> None:
    for module in _LOADED_ON_DEMAND:
        import_module(module)
    Forked.model_rebuild()
    sandbox_notice(True)
