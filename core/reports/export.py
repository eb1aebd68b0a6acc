"""A session as one document, in Markdown or HTML, that needs nothing else to be read."""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt

from sidecar.core.domain import events as e
from sidecar.core.domain.fold_frame import HEADER
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line, printable
from sidecar.core.reports.chat import Chat, ChatMessage, ChatNote, ChatToolUse, Entry

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem } h2 { margin-top: 2.5rem } h3 { font-size: 1rem; margin: 1.6rem 0 .4rem }
blockquote { margin: 0; padding-left: 1rem; border-left: 3px solid #8886 } blockquote h2 { margin-top: 1rem }
pre { background: #8882; padding: .75rem; border-radius: 6px; white-space: pre-wrap; max-height: 32rem; overflow: auto }
code { font: .85rem ui-monospace, monospace } td, th { border: 1px solid #8886; padding: .2rem .6rem }
table { border-collapse: collapse }
"""
_WITH_HTML = MarkdownIt("commonmark")


def session_markdown(session: Session, records: Sequence[e.Record], fold: str | None, patch: str) -> str:
    chat = Chat.of(records)
    facts = f"{session.model}, {session.agent} agent, {session.status}, started {session.created_at}"
    blocks = [
        f"# {session.role.capitalize()} {session.id}",
        _quoted(facts),
        *(["## Fold", _quoted(HEADER.sub("", fold, count=1))] if fold else []),
        *(["## Changes", _fenced(patch, "diff")] if patch else []),
        "## Conversation",
        *(block for entry in (*chat.entries, *chat.queued) for block in _entry(entry)),
    ]
    return printable("\n\n".join(blocks)) + "\n"


def _entry(entry: Entry) -> Iterator[str]:
    match entry:
        case ChatMessage():
            yield from ("### User", _quoted("\n\n".join([entry.text, *(f"Attached: {p.name}" for p in entry.parts)])))
        case e.ModelReplied() if entry.text.strip():
            yield from (f"### {_name(entry.model)}", _quoted(entry.text))
        case ChatToolUse(call=call) if call.name != "fold":
            yield f"### Tool: {_name(call.name)} ({entry.state})"
            yield _fenced(call.unparsed or json.dumps(call.arguments, indent=2, ensure_ascii=False), "json")
            yield from [_fenced(entry.result.output)] if entry.result else []
        case ChatNote():
            yield from ("### Sidecar", _quoted(entry.text))
        case e.ChildStarted():
            yield f"### Started {entry.role} {entry.child_id}"


def _name(text: str) -> str:
    return re.sub(r"[^\w./:~-]", " ", one_line(text))


def _quoted(text: str) -> str:
    """As Markdown, unless it holds HTML or an image, which a viewer would run or fetch."""
    quote = "\n".join(f"> {line}" for line in printable(text).splitlines())
    tokens = (inner for token in _WITH_HTML.parse(quote) for inner in (token, *(token.children or ())))
    # A definition could turn `![name]` in another quote into an image.
    is_active = "]:" in text or any(token.type in ("html_block", "html_inline", "image") for token in tokens)
    return _fenced(text) if is_active else quote


def _fenced(text: str, language: str = "text") -> str:
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def as_html(markdown: str, title: str) -> str:
    body = MarkdownIt("js-default", {"breaks": True}).disable("image").render(markdown)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n<body><main>\n{body}</main></body></html>\n"
    )
