"""What the user has forbidden Claude binds a sidecar's every tool."""

import json

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.hosts.claude.inherited_servers import find_servers
from sidecar.core.workspace.files.protected import private_places
from tests.integration.shell.helpers import commit, write
from tests.support.provider import Reply
from tests.support.run import forked

SECRET = "plain words of mine"
PLACES = pytest.mark.parametrize("agent", ["build", "verify"])


@PLACES
@pytest.mark.parametrize("action", ["deny", "ask"])
def test_no_command_reads_a_restricted_file(session, project, home, rules, sandbox, agent, action):
    write(project, dict.fromkeys(("notes.txt", "keys/a/b", "src/deep/x.pem"), SECRET) | {"open.txt": "open"})
    write(home, {"diary/today": SECRET, "work/a/y.key": SECRET})
    rules(
        **{action: ["Read(./notes.txt)", "Read(keys/**)", "Read(*.pem)", "Read(~/diary/**)", "Read(~/work/**/*.key)"]}
    )
    hand = session(agent)
    output = hand("bash", None, command="cat notes.txt; grep -rh . . ~/diary ~/work")
    assert SECRET not in output
    assert "open" in output
    assert "withheld from commands" in output
    assert "notes.txt, src/deep/x.pem" in hand.end()


def test_a_restricted_file_that_appears_later_is_withheld_too(session, project, rules, sandbox):
    rules(deny=["Read(*.pem)"])
    hand = session()
    hand("bash", command="mkdir certs")
    write(project, {"certs/a.pem": SECRET})
    assert SECRET not in hand("bash", None, command="cat certs/*")


@PLACES
def test_git_still_works_and_shows_no_restricted_file(session, project, rules, sandbox, agent):
    write(project, {"notes.txt": f"{SECRET}\n", "open.txt": "1\n"})
    commit(project)
    rules(deny=["Read(notes.txt)"])
    hand = session(agent)
    output = hand("bash", command="echo 2 > open.txt; git diff && git log -p")
    assert SECRET not in output
    assert "+2" in output
    hand("bash", "refused", command="git show HEAD:notes.txt")
    assert SECRET not in hand("bash", "refused", command="git grep -n -C1 . HEAD")


def test_git_in_a_copy_does_not_bring_a_restricted_file_back(session, project, rules, sandbox):
    write(project, {"notes.txt": SECRET, "open.txt": "1\n"})
    commit(project)
    rules(deny=["Read(notes.txt)"])
    assert session("verify")("bash", command="git status -s; git reset -q --hard; ls").startswith("open.txt\n[")


def test_with_no_sandbox_a_command_that_names_one_is_refused(session, project, rules):
    write(project, {"my notes.txt": SECRET})
    rules(deny=["Read(my notes.txt)"])
    session(sandbox=False)("bash", "refused", command="head -3 'my notes.txt'")


def test_no_command_changes_a_file_that_may_not_be_edited(session, project, rules, sandbox):
    write(project, {"migrations/1.sql": "1"})
    rules(deny=["Edit(migrations/**)"])
    hand = session()
    assert hand("bash", command="cat migrations/1.sql") == "1"
    hand("bash", "failed", command="echo 2 > migrations/1.sql")


def test_a_file_under_ask_is_neither_read_nor_searched_headless(session, project, rules):
    write(project, {"notes.txt": SECRET})
    rules(ask=["Read(notes.txt)"])
    hand = session()
    assert "permissions.ask" in hand("read", "refused", path="notes.txt")
    assert "Not searched" in hand("grep", pattern="plain")


@pytest.mark.parametrize("action", ["deny", "ask"])
@pytest.mark.parametrize("rule", ["Bash(touch made:*)", "Bash(touch *)", "Bash"])
def test_a_restricted_command_does_not_run(session, project, rules, action, rule):
    rules(**{action: [rule]})
    hand = session()
    assert rule in hand("bash", "refused", command="true && env /usr/bin/touch made")
    assert rule in hand.end()


@pytest.mark.parametrize("rule", ["WebFetch", "WebFetch(domain:example.test)", "WebFetch(domain:*.example.test)"])
def test_a_denied_address_is_not_fetched(session, rules, rule):
    rules(deny=[rule])
    assert rule in session()("fetch", "refused", url="https://Docs.Example.test/a")


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"deniedMcpServers": [{"serverName": "local"}]}, ["remote"]),
        ({"deniedMcpServers": [{"serverCommand": ["run", "it"]}]}, ["remote"]),
        ({"deniedMcpServers": [{"serverCommand": ["run"]}]}, ["local", "remote"]),
        ({"deniedMcpServers": [{"serverUrl": "https://*.example.test/*"}]}, ["local"]),
        ({"allowedMcpServers": [{"serverName": "local"}]}, ["local"]),
        ({"allowedMcpServers": [{"serverName": "local"}, {"serverCommand": ["other"]}]}, []),
        ({"allowedMcpServers": []}, []),
    ],
)
def test_a_forbidden_server_is_not_started(home, project, settings, left):
    servers = {"local": {"command": "run", "args": ["it"]}, "remote": {"type": "http", "url": "https://a.example.test"}}
    write(home, {".claude.json": json.dumps({"mcpServers": servers}), ".claude/settings.json": json.dumps(settings)})
    assert [server.name for server in find_servers(read_config().settings, "00000000", forked(project))[0]] == left


def test_the_model_and_the_fold_are_told_of_a_forbidden_server(sidecar, provider, home):
    servers, settings = {"mcpServers": {"db": {"command": "run"}}}, {"deniedMcpServers": [{"serverName": "db"}]}
    write(home, {".claude.json": json.dumps(servers), ".claude/settings.json": json.dumps(settings)})
    provider.script(Reply("Done"))
    told = "MCP server db was withheld by Claude's deniedMcpServers."
    assert told in sidecar.start().stdout
    assert told in provider.requests[0].text


@pytest.mark.parametrize(
    "name",
    [
        *(".my.cnf", ".psql_history", ".local/share/fish/fish_history", ".config/BraveSoftware/a"),
        *("Library/Application Support/Google/Chrome/a", "Library/Application Support/Firefox/a"),
        *("AppData/Local/Microsoft/Edge/User Data/a", "AppData/Roaming/GitHub CLI/a", "AppData/Roaming/gcloud/a"),
    ],
)
def test_browsers_histories_and_logins_are_private(home, name):
    write(home, {name: ""})
    assert any(map((home.resolve() / name).is_relative_to, private_places()))
