import base64
import random

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.redaction.redactor import redactor_for

LINES = [base64.b64encode(random.Random(seed).randbytes(48)).decode() for seed in range(12)]


def pem(kind):
    return "\n".join([f"-----BEGIN {kind}-----", *LINES, f"-----END {kind}-----", ""])


@pytest.mark.parametrize("name", ["server.pem", "id_ed25519"])
def test_the_middle_of_a_projects_private_key_is_hidden_without_its_first_line(project, name):
    (project / name).write_text(pem("PRIVATE KEY"))
    shown = redactor_for(read_config(), project)("\n".join(LINES[4:9]))
    assert [line for line in LINES if line in shown] == []


def test_a_certificate_is_no_secret(project):
    (project / "server.pem").write_text(pem("CERTIFICATE"))
    assert redactor_for(read_config(), project)(LINES[4]) == LINES[4]
