"""Someone who has not set Sidecar up."""

import json

import pytest

from sidecar.core.config.editing import save_variables
from sidecar.core.system.paths import config_file


@pytest.fixture
def newcomer(sidecar, provider):
    """The program with no keys yet. Saved keys, and the search for local servers, go to the scripted provider."""
    save_variables({name: value for name, value in provider.environment().items() if name.endswith("_URL")})
    for name in provider.environment():
        del sidecar.environment[name]
    return sidecar


def answers(*lines):
    return "".join(f"{line}\n" for line in lines)


def saved():
    return json.loads(config_file().read_text())
