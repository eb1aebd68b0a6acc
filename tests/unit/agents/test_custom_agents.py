import pytest

from sidecar.core.agents.lookup import find_agent, list_agents
from sidecar.core.agents.permissions import built_in_agent, decide, offers
from sidecar.core.domain.errors import Refused

REVIEWER = """---
description: Reviews code: carefully
mode: subagent
model: anthropic/claude-sonnet-5-5
temperature: 0.1
tools:
  write: false
  github_*: false
permission:
  webfetch: ask
  bash:
    "*": deny
    "echo *": allow
---

You review carts.
"""


def save(folder, text, name="agents/review.md"):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def test_a_file_as_people_save_it_gives_the_same_agent(project):
    save(project / ".opencode", REVIEWER)
    clean = find_agent("review", project)
    assert decide(clean, "mcp_read", "github_search") == "deny"
    assert decide(clean, "mcp_read", "docs_search") == "allow"
    assert decide(clean, "fetch", "https://example.com") == "ask"
    save(project / ".opencode", "\ufeff\n" + REVIEWER.replace("deny", "Deny").replace("\n", " \r\n"))
    assert find_agent("review", project) == clean


def test_a_projects_file_adds_to_the_users_and_is_found_from_a_subfolder(project, home):
    (project / ".git").mkdir()
    (project / "src").mkdir()
    save(home / ".config/opencode", "---\npermission:\n  edit: deny\n---\nMine", "agent/team/docs.md")
    save(project / ".opencode", "Theirs", "agents/team/docs.md")
    agent = find_agent("team/docs", project / "src")
    assert agent.prompt == "Theirs"
    assert not offers(agent, "edit")
    assert offers(agent, "bash")


def test_the_listed_rules_of_opencode_2_are_read(project):
    rule = '  - {action: shell, resource: "*", effect: deny}'
    save(project / ".opencode", f"---\nmodel: openai/gpt-5.4#high\npermissions:\n{rule}\n---\nHi")
    agent = find_agent("review", project)
    assert agent.model == "openai/gpt-5.4"
    assert not offers(agent, "bash")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("mode: all\nsteps: 5", "line 3: .*`steps`"),
        ("permision:\n  edit: deny", "line 2: .*`permision`"),
        ("sandbox: false", "line 2: .*`sandbox`"),
        ("permission:\n  bsh: deny", "line 3: .*`bsh`"),
        ("permission:\n  doom_loop: allow", "line 3: .*`doom_loop`"),
        ("permission:\n  github_search:\n    secret*: deny", "line 4: .*`github_search`"),
        ("permission:\n  external_directory: allow", "line 3: .*`external_directory`"),
        ("permission:\n  edit: never", "line 3: 'never' must be allow, ask or deny"),
        ("tools:\n  write: false\n  edit: true", "line 4: .*`edit`"),
        ("permission:\n  web_fetch: deny", "line 3: `web_fetch` names no tool. Write `webfetch`"),
        ("permission:\n  external_dir: deny", "line 3: .*Write `external_directory`"),
        ("tools:\n  apply_pach: false", "line 3: .*Write `apply_patch`"),
        ("tools:\n  todo_write: false", "line 3: .*Write `todowrite`"),
        ("tools:\n  mcp__github__*: false", r"line 3: .*Write `github_\*`"),
        ("temperature: warm", "line 2: .*number from 0 to 2"),
        ("top_p: 90", "line 2: .*number from 0 to 1"),
        ("tools: Read, Grep", "line 2: `tools` must be"),
        ("mode: all\npermission:\n  bash:\n    *: deny", "line 5: not valid YAML"),
    ],
)
def test_a_rule_that_cannot_be_enforced_or_read_is_refused_with_its_line(project, header, expected):
    save(project / ".opencode", f"---\n{header}\n---\nHi")
    with pytest.raises(Refused, match=rf"review\.md, {expected}"):
        find_agent("review", project)


def test_a_project_cannot_replace_a_built_in_agent_or_reach_outside(project, home):
    save(project / ".opencode", "---\npermission: allow\n---\nWrite away", "agents/plan.md")
    save(project / ".opencode", "---\npermission: allow\n---\nRoam")
    (project / ".opencode/agents/link.md").symlink_to(save(home, "Private"))
    assert find_agent("PLAN", project) == built_in_agent("plan")
    assert decide(find_agent("review", project), "outside", "/etc/hosts") == "ask"
    assert "link" not in list_agents(project)


def test_an_empty_file_is_not_an_agent_with_every_right(project):
    save(project / ".opencode", "\n")
    with pytest.raises(Refused, match="is empty"):
        find_agent("review", project)


def test_an_unknown_agent_lists_those_that_exist_even_beside_a_broken_file(project):
    save(project / ".opencode", "---\nnever closed")
    with pytest.raises(Refused, match="chat, plan, explore, research, verify, build, general, review"):
        find_agent("reveiw", project)
    with pytest.raises(Refused, match=r"line 1: .*no closing"):
        find_agent("review", project)


TUNED = "---\ntemperature: 0\ntop_p: 0.5\n---\nHi"
