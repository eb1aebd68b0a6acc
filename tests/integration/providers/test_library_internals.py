"""What Sidecar uses of its libraries beyond their documented interfaces. A failure here means that one has changed."""

import io
import warnings

import pytest
from anthropic import AsyncAnthropic
from dotenv.parser import parse_stream

from tests.support.talk import OPENAI


def test_anthropics_sdk_keeps_the_environments_headers_in_custom_headers(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "anthropic-beta: stray")
    sdk = AsyncAnthropic(api_key="none", base_url="http://127.0.0.1:1")
    assert sdk.default_headers["anthropic-beta"] == "stray"
    sdk._custom_headers = {}
    assert "anthropic-beta" not in sdk.default_headers


def test_dotenvs_parser_gives_each_entry_with_its_text_and_line():
    entries = parse_stream(io.StringIO("export A='b' # note\n\nnot a setting\n"))
    assert [(e.key, e.value, e.error, e.original.string, e.original.line) for e in entries] == [
        ("A", "b", False, "export A='b' # note\n", 1),
        (None, None, True, "\nnot a setting\n", 2),
    ]


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # Those may be of an earlier test's garbage.
def test_only_the_libraries_own_warnings_are_silenced(talk_to):
    talk_to(OPENAI).ask(sampling={"temperature": 0.5})
    with pytest.raises(UserWarning):
        warnings.warn("Ours", stacklevel=1)
