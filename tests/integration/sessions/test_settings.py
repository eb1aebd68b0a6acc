import json
import subprocess
import sys

import pytest

from sidecar.core.system.paths import config_file, make_private

TOLD = "models.a/b.windw is ignored. Did you mean window?"


def save(text):
    make_private(config_file().parent)
    config_file().write_text(text)


@pytest.fixture
def typo():
    save(json.dumps({"models": {"a/b": {"windw": 9000}}}))


def test_a_start_and_a_resume_tell_of_a_misspelt_key(sidecar, provider, typo):
    provider.respond = lambda request: "A finding"
    started = sidecar.start()
    assert TOLD in started.stderr
    assert TOLD in sidecar("resume", started.id, "Go on", "--no-ui").stderr


def test_doctor_warns_of_a_misspelt_key(sidecar, typo):
    assert TOLD in " ".join(sidecar("doctor").stdout.split())


@pytest.mark.parametrize("words", [["list"], ["read", "last"], ["delete", "last"]], ids=" ".join)
def test_a_command_that_needs_no_settings_works_while_they_are_broken(sidecar, provider, words):
    provider.respond = lambda request: "A finding"
    sidecar.start()
    save("{")
    assert "config.json" not in sidecar(*words).stderr


def test_reading_a_fold_loads_no_pydantic(sidecar, provider):
    provider.respond = lambda request: "A finding"
    code = f"from sidecar import Sidecar; Sidecar().session({sidecar.start().id!r}).read()"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert "pydantic" not in loaded.split()
