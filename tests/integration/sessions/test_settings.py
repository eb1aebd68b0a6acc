import json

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
