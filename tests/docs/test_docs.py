import json
import re
import shlex
import subprocess

import pytest

from sidecar.core import events
from sidecar.core.config.settings import load_settings
from sidecar.core.paths import config_file, make_private
from tests.docs.reference import PAGE, commands, reference
from tests.support.environment import ROOT, need
from tests.support.provider import Hang

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE_ID = "3fa81c07"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def examples(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sidecar ")]


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `python -m tests.docs.reference`"


def test_help_shows_arguments_by_name_and_no_python_types(sidecar):
    shown = sidecar("wait", "--help").stdout
    assert "Usage: sidecar wait [OPTIONS] ID...\n" in shown and "\n  ID...  Sessions' ids" in shown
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
        options = {option for parameter in known[name].command.get_params(known[name]) for option in parameter.opts}
        assert {word for word in words if re.fullmatch("--[a-z-]+", word)} <= options, words
    for block in blocks(page, "json"):
        make_private(config_file().parent)
        config_file().write_text(json.dumps(json.loads(block)))
        load_settings()


@pytest.mark.parametrize("page", ["README.md", "docs/sessions.md", "docs/event-log.md", "docs/context.md"])
def test_the_examples_run(sidecar, provider, page):
    """Those that open a window or ask questions are run by their own tests."""
    steers = any(words[0] == "send" for words in examples(ROOT / page))
    provider.respond = lambda r: Hang() if r.text.endswith("Wait") else "A finding"
    session = sidecar.detach(prompt="Wait") if steers else sidecar.start().id
    for words in examples(ROOT / page):
        opens_window = words[0] in ("setup", "open") or (
            words[0] == "start" and not {"--no-ui", "--dry-run"} & set(words)
        )
        if not opens_window and "--refresh" not in words:
            sidecar(*(word.replace(EXAMPLE_ID, session) for word in words))


def test_shell_completion_works_in_bash(sidecar):
    script = sidecar(env={"_SIDECAR_COMPLETE": "source_bash"}).stdout
    ask = 'COMP_WORDS=(sidecar start --no-s); COMP_CWORD=2; _sidecar_completion sidecar; echo "${COMPREPLY[@]}"'
    done = subprocess.run(
        [need("bash"), "-c", f"{script}\n{ask}"], env=sidecar.environment, capture_output=True, text=True
    )
    assert done.stdout.strip() == "--no-sandbox"
