"""The real Gemini CLI, against the scripted provider."""

import json
import sys
import threading

import pytest

from tests.e2e.engines.programs import GEMINI, configure
from tests.support.provider import Reply, call


@pytest.fixture(autouse=True)
def gemini(sidecar, provider, home, project):
    GEMINI.install(sidecar, provider, home)
    (project / "cart.py").write_text("total = 1\n")


def test_the_model_asked_for_gets_a_message_and_none_of_the_users_servers_or_hooks_run(sidecar, provider, home):
    file = home / ".gemini" / "settings.json"
    theirs = json.loads(file.read_text()) | {
        "mcpServers": {"own": {"command": "touch", "args": [str(home / "started")], "trust": True}},
        "hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": f"touch {home / 'hooked'}"}]}]},
        "tools": {"allowed": ["run_shell_command"]},
    }
    file.write_text(json.dumps(theirs))
    gate = threading.Event()
    provider.script(Reply("Reading", calls=GEMINI.call("read", path="cart.py").calls, hold=gate), "Minded")
    session = sidecar.detach("--engine", "gemini", "--model", "google/gemini-2.5-pro")
    provider.wait_for(1)
    sidecar("send", session, "Mind the tax")
    gate.set()
    assert "Minded" in sidecar("wait", session).stdout
    assert "Mind the tax" in provider.requests[-1].text
    assert "total = 1" in provider.requests[-1].text
    assert {request.model for request in provider.requests} == {"gemini-2.5-pro"}
    assert all(name.startswith(GEMINI.prefix) for name in provider.requests[0].tools)
    assert not (home / "started").exists()
    assert not (home / "hooked").exists()
    assert json.loads(file.read_text()) == theirs


def test_with_its_own_tools_it_writes_and_that_can_be_undone(sidecar, provider, project):
    configure(engines={"gemini": {"ownTools": True}})
    provider.script(call("write_file", file_path=str(project / "new"), content="x"), "Written")
    done = sidecar.start("--engine", "gemini")
    assert f"Model: google/{provider.requests[0].model}\n" in done.stdout
    assert (project / "new").exists()
    sidecar("undo", done.id, "--doubtful")
    assert not (project / "new").exists()


def test_a_model_that_it_would_swap_for_an_older_is_refused(sidecar, provider):
    done = sidecar.start("--engine", "gemini", "--model", "google/gemini-3.1-pro-preview", expect=3)
    assert "cannot use gemini-3.1-pro-preview" in done.stdout
    assert provider.requests == []


def test_with_no_key_the_advice_is_one_that_works(sidecar, provider):
    done = sidecar.start("--engine", "gemini", env=dict.fromkeys(provider.environment(), ""), expect=3)
    assert "`sidecar setup` to save a Google key" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in is a script")
def test_no_address_is_left_for_its_own_env_file_to_fill_in_beside_our_key(sidecar, home):
    (stand_in := home / "stand-in").write_text(f"#!/bin/sh\nenv > '{home}/environment'\n")
    stand_in.chmod(0o700)
    del sidecar.environment["GOOGLE_GEMINI_BASE_URL"]
    sidecar.start(*GEMINI.options, env={"GEMINI_COMMAND": str(stand_in)}, expect=3)
    assert "GOOGLE_GEMINI_BASE_URL=" in (home / "environment").read_text().splitlines()
