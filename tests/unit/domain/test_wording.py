"""Core names options and commands as data, and each front-end words them."""

import ast
import copy
import re

import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Command, Message, Option, worded
from sidecar.core.handles.wording import python_terms
from sidecar.frontends.gui.wording import in_window_terms
from sidecar.frontends.mcp.wording import in_tool_terms
from tests.integration.docs.reference import commands
from tests.support.environment import ROOT

ADVICE = Message("Raise ", Option("max_cost"), ", or use ", Command("resume", "3fa81c07"), ".")
# They run the command line, or write it into Claude's files.
USES_THE_COMMAND_LINE = {"admin/demo.py", "admin/update.py", "hosts/claude/plugin.py", "hosts/claude/skill.py"}
GIVES_ADVICE_ON_GIT = "review/subject.py"  # `git branch` has a flag that Sidecar has too.


def test_the_command_line_has_flags():
    assert str(Refused(ADVICE)) == "Raise --max-cost, or use `sidecar resume 3fa81c07`."


def test_mcp_has_its_tools_and_keeps_the_id():
    assert in_tool_terms(ADVICE) == "Raise maxCost, or use sidecar_resume for 3fa81c07."


def test_python_has_its_methods():
    assert worded(ADVICE, python_terms) == "Raise max_cost, or use resume('3fa81c07')."


def test_the_window_has_its_buttons():
    assert in_window_terms(Message("Use ", Command("resume", "3fa81c07"), ".")) == "Use Resume."


def test_what_no_tool_offers_keeps_its_name_on_the_command_line():
    assert in_tool_terms(Message(Command("undo", "3fa81c07", "redo"))) == "`sidecar undo --redo 3fa81c07`"


def test_a_users_words_that_look_like_a_flag_are_left_alone():
    assert in_tool_terms(Message(Option("model"), " is not '--max-cost'")) == "model is not '--max-cost'"


@pytest.mark.parametrize(
    "same", [copy.deepcopy, lambda text: Message.of_lines([text]), lambda text: Refused(text).message]
)
def test_a_message_keeps_its_parts(same):
    assert same(ADVICE).parts == ADVICE.parts


def calls(tree, *names):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names]


def strings(tree):
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


@pytest.fixture(scope="module")
def core():
    files = (ROOT / "core").rglob("*.py")
    return {file.relative_to(ROOT / "core").as_posix(): ast.parse(file.read_bytes()) for file in files}


@pytest.fixture(scope="module")
def flags():
    return {
        flag
        for _, context in commands()
        for option in context.command.params
        for flag in (*option.opts, *option.secondary_opts)
    }


@pytest.fixture(scope="module")
def texts(core):
    return [(name, text) for name, tree in core.items() if name not in USES_THE_COMMAND_LINE for text in strings(tree)]


def test_core_spells_out_no_flag(texts, flags):
    """A flag that is a whole string is an argument for another program, and not part of a sentence."""
    sentences = [(name, text) for name, text in texts if " " in text and name != GIVES_ADVICE_ON_GIT]
    assert [(name, text) for name, text in sentences if flags & set(re.findall(r"--[a-z=-]+", text))] == []


def test_core_spells_out_no_command(texts):
    names = "|".join(context.command.name for _, context in commands() if context.parent)
    assert [(name, text) for name, text in texts if re.search(rf"`sidecar |\bsidecar (?:{names}) [-A-Z]", text)] == []


def test_every_option_that_core_names_exists(core, flags):
    given = (call.args[0] for tree in core.values() for call in calls(tree, "Option"))
    named = {name.value for name in given if isinstance(name, ast.Constant)}
    assert {Message(Option(name)) for name in named} - flags == set()
