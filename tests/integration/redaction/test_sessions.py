import json

import pytest

from sidecar import Sidecar
from sidecar.core.config.editing import save_variables
from sidecar.core.config.reading import read_config
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.system.paths import config_file
from tests.support.provider import Hang, call

LINE = 'login(password="Str0ngPass!")\n'
SAVED_KEY = "Zq81mmPa77LxkWd09fTr22Qb"


def test_a_models_own_password_stays_as_it_wrote_it(sidecar, provider, project):
    provider.script(
        call("write", path="test_a.py", content=LINE),
        call("read", path="test_a.py"),
        call("grep", pattern="login"),
        "Done.",
    )
    done = sidecar.start("--agent", "build")
    assert ["Str0ngPass!" in result for result in provider.requests[-1].tool_results] == [False, True, True]
    provider.script(call("read", path="test_a.py"), "Done again.")
    sidecar("resume", done.id, "--no-ui", "--prompt", "Look again")
    assert "Str0ngPass!" in provider.requests[-1].tool_results[-1]
    assert "[REDACTED:secret" not in json.dumps(provider.requests[-1].body)


def test_the_model_and_the_fold_are_told_which_variables_commands_lack(sidecar, provider):
    provider.script(call("bash", command="true"), call("bash", command="echo $OPENAI_API_KEY"), "Done.")
    done = sidecar.start("--agent", "build", env={"SECRET_KEY": "dev", "DATABASE_URL": "postgres://a:hunter2@db/shop"})
    first, second = provider.requests[-1].tool_results
    assert "secrets: DATABASE_URL, SECRET_KEY." in first
    assert "secrets: OPENAI_API_KEY." in second
    assert "DATABASE_URL, SECRET_KEY" in done.stdout


def test_a_utf_16_file_is_redacted_when_a_command_prints_it(sidecar, provider, project):
    (project / ".env").write_text("DOOR=lighthouse\r\nPORT=80\r\n", encoding="utf-16")
    provider.script(call("bash", command="cat .env"), "Done.")
    sidecar.start("--agent", "build")
    assert "DOOR=[REDACTED:" in provider.requests[-1].tool_results[0].replace("\0", "")


def test_a_file_of_settings_is_edited_around_its_secrets(sidecar, provider, project):
    settings = "db:\r\n  password: open the pod bay\r\n  port: 1\r\n"
    (project / "app.yml").write_bytes(settings.encode())
    seen = redactor_for(read_config(), project)(settings).replace("\r", "")
    provider.script(
        call("read", path="app.yml"), call("write", path="app.yml", content=seen.replace(": 1\n", ": 2\n")), "Done."
    )
    sidecar.start("--agent", "build")
    assert "pod bay" not in json.dumps(provider.requests[-1].body)
    assert (project / "app.yml").read_bytes().decode() == settings.replace("1", "2")


def test_a_line_that_looked_like_a_setting_when_read_alone_can_be_edited(sidecar, provider, project):
    (project / "a.py").write_text("def sign_in(typed):\n    password = typed\n")
    seen = redactor_for(read_config(), project)("password = typed")
    edit = call("edit", path="a.py", old_string=seen, new_string=f"{seen}.strip()")
    provider.script(call("read", path="a.py", offset=2), edit, "Done.")
    sidecar.start("--agent", "build")
    assert "[REDACTED:" in provider.requests[-1].tool_results[0]
    assert (project / "a.py").read_text() == "def sign_in(typed):\n    password = typed.strip()\n"


@pytest.mark.parametrize(
    ("settings", "given", "kept"),
    [
        ("{}", f"It printed {SAVED_KEY}", "It printed [REDACTED:"),
        ("{}", "It printed zebraKettle9931x", "It printed [REDACTED:"),
        ("{ half edited", f"It printed {SAVED_KEY}", "It was aborted on request. The reason was not kept"),
        ("{}", " ", "It was aborted on request."),
        ("{}", "", "It was aborted on request."),
    ],
)
def test_an_abort_works_with_any_reason_and_keeps_no_secret(sidecar, provider, project, settings, given, kept):
    (project / ".env").write_text("DB_PASSWORD=zebraKettle9931x\n")
    save_variables({"LMSTUDIO_API_KEY": SAVED_KEY})
    provider.script(Hang())
    session = Sidecar().session(sidecar.detach())
    config_file().write_text(settings)
    ended = session.abort(given).session
    assert ended.status == "aborted"
    assert ended.reason.startswith(kept)
    assert SAVED_KEY not in json.dumps(sidecar.events(session.id))
