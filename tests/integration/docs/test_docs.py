import json
import re
import shlex
import subprocess

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.domain import events
from sidecar.core.system.paths import config_file, make_private
from tests.integration.docs.reference import PAGE, commands, reference
from tests.support.environment import ROOT, need
from tests.support.provider import Hang

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FILE_NAME = r"`([\w/]+\.(?:py|js|css))`"
EXAMPLE_ID = "3fa81c07"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def examples(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sidecar ")]


def runs_unattended(words):
    """The others open a window, ask questions, or need a parent or a shell, and are run by their own tests."""
    opens_window = words[0] in ("setup", "open") or (words[0] == "start" and "--no-ui" not in words)
    return not (opens_window or {"--refresh", "--install-completion"} & set(words))


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `python -m tests.integration.docs.reference`"


def test_help_shows_arguments_by_name_and_no_python_types(sidecar):
    shown = sidecar("wait", "--help").stdout
    assert "Usage: sidecar wait [OPTIONS] ID...\n" in shown
    assert "\n  ID...  Sessions' ids" in shown
    assert re.findall(r"<(?:str|int|float|list)\b|\{[A-Z]+\}", reference()) == []


def test_every_event_is_documented():
    text = (ROOT / "docs" / "event-log.md").read_text(encoding="utf-8")
    assert [name for name in events.TYPES if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_options_and_config_examples_hold(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    known = dict(commands())
    for words in examples(page):
        name = max((name for name in known if f"sidecar {' '.join(words)} ".startswith(f"{name} ")), key=len)
        parameters = known[name].command.get_params(known[name])
        options = {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if re.fullmatch("--[a-z-]+", word)} <= options, words
    for block in blocks(page, "json"):
        make_private(config_file().parent)
        config_file().write_text(json.dumps(json.loads(block)))
        _ = read_config().settings


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(runs_unattended, examples(page)))], ids=lambda page: page.name
)
def test_the_examples_run(sidecar, provider, page):
    steers = any(words[0] == "send" for words in examples(page))
    provider.respond = lambda r: Hang() if r.text.endswith("Wait") else "A finding"
    session = sidecar.detach(prompt="Wait") if steers else sidecar.start().id
    for words in examples(page):
        if runs_unattended(words):
            sidecar(*(word.replace(EXAMPLE_ID, session) for word in words))


def test_shell_completion_works_in_bash(sidecar):
    script, session = sidecar(env={"_SIDECAR_COMPLETE": "source_bash"}).stdout, sidecar.start().id
    typed = ["start --no-s", "start --thinking xh", "start --model deeps", f"read {session[:3]}"]
    for words in typed:
        script += f"\nCOMP_WORDS=(sidecar {words}); COMP_CWORD={len(words.split())}; _sidecar_completion sidecar"
        script += '; echo "${COMPREPLY[0]}"'
    done = subprocess.run(
        [need("bash"), "-c", script], cwd=sidecar.project, env=sidecar.environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["--no-sandbox", "xhigh", "deepseek", session]


def test_each_file_that_the_architecture_names_exists():
    section = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("\n## Which file\n")[2]
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", section, re.M)
    named = [(re.findall(r"`(\S+)`", folders), name) for folders, row in rows for name in re.findall(FILE_NAME, row)]
    assert len(named) > 100
    assert [name for folders, name in named if not any((ROOT / folder / name).exists() for folder in folders)] == []
