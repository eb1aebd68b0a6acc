"""`syntaxes.txt` has one model-labelled case to a line. `⟦ ⟧` mark its secrets, if any, and `⏎` its line breaks."""

import re
from pathlib import Path

import pytest

from tests.unit.redaction.forms import FORMS, blanked, redact

CASES = Path(__file__).with_name("syntaxes.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", CASES)
def test_a_line_is_judged_alone_and_as_a_tool_shows_it(case):
    marked = case.replace("⏎", "\n") + "\n"
    text, expected = re.sub("[⟦⟧]", "", marked), re.sub("⟦[^⟧]*⟧", "#", marked)
    for form in ("plain", "crlf", "json", *(() if re.match(r"\S+:12:", case) else ("read", "grep", "added"))):
        assert blanked(redact(FORMS[form](text))) == FORMS[form](expected)
