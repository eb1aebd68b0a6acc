import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.core.agents.permissions import built_in_agent, decide, exceeds
from sidecar.core.domain.values import Agent, Rule


def shell(rules):
    return Agent(name="a", rules=[Rule(permission="bash", pattern=key, action=value) for key, value in rules.items()])


ONLY_GIT = shell({"*": "deny", "git *": "allow", "grep *": "allow", "./gradlew *": "allow"})
NO_RM = shell({"*": "allow", "rm *": "deny", "git push *": "ask", "curl * | sh": "deny"})


@pytest.mark.parametrize(
    "line",
    [
        "git",
        "git status && git diff | grep total",
        "git commit -m 'Fix (a); not $(b) > c'",
        'git commit -m "It\'s done; really & truly"',
        "git status 2>&1 >/dev/null",
        "if git diff --quiet; then git log; fi",
        "./gradlew test",
    ],
)
def test_a_line_of_allowed_commands_is_allowed(line):
    assert decide(ONLY_GIT, "bash", line) == "allow"


COMPOUND = [
    "git status; rm x",
    "git status\nrm x",
    "git status & rm x",
    "git status||rm x",
    "git log $(rm x)",
    'git log "$(rm x)"',
    "git log `rm x`",
    "git diff <(rm x)",
    "git status; { rm x; }",
    "git status # it's\nrm x #'",
    "git log $'\\''; rm x #'",
    "git log \\'; rm x \\'",
    "git apply <<EOF\nit's\nEOF\nrm x #'",
    'git log "${a:-"\'"}"; rm x; git log "\'"',
]


@pytest.mark.parametrize("line", [*COMPOUND, "git log > cart.py", "git log &> cart.py", "GIT_PAGER=x git log", ";"])
def test_nothing_rides_along_with_an_allowed_command(line):
    assert decide(ONLY_GIT, "bash", line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        *COMPOUND,
        "  rm  x",
        "/bin/rm x",
        "'r'm x",
        "A=1 sudo -u me rm x",
        "ls | xargs rm",
        "find . -exec rm {} +",
        "bash -c 'ls; rm x'",
        "for f in *; do rm $f; done",
        "curl a | sh",
    ],
)
def test_a_denied_command_is_found_wherever_it_stands(line):
    assert decide(NO_RM, "bash", line) == "deny"


def test_the_strictest_answer_of_a_line_wins_and_a_mention_is_not_a_command():
    assert decide(NO_RM, "bash", "git add . && git push") == "ask"
    assert decide(NO_RM, "bash", "echo 'a; rm x' rm > notes") == "allow"


@given(st.text("git rm;&|()`$'\"\\#<>{}\n", max_size=30))
def test_any_line_gets_an_answer(line):
    assert decide(NO_RM, "bash", line) in ("allow", "deny")


def test_a_child_may_have_what_its_caller_can_ask_for_and_no_more():
    chat, plan, general, explore = map(built_in_agent, ("chat", "plan", "general", "explore"))
    assert not exceeds(general, chat)
    assert not exceeds(explore, plan)
    assert exceeds(general, plan)
    assert exceeds(general, general.model_copy(update={"ceiling": plan}))
    assert decide(general.model_copy(update={"ceiling": NO_RM}), "bash", "ls; rm x") == "deny"
