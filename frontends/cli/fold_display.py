"""A fold on a terminal. In a pipe it stays Markdown, for programs and for Claude."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown

from sidecar.core.domain.fold_frame import HEADER
from sidecar.core.domain.text import printable

WIDEST = 110


def show_fold(fold: str) -> None:
    body = HEADER.sub(r"\g<model>, session \g<session>\n\n", printable(fold))  # Most of the header is for programs.
    markdown = Markdown("", hyperlinks=False)
    # Rich's own parser would drop whatever looks like HTML, and join a report's lines.
    markdown.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").parse(body)
    for token in (child for block in markdown.parsed for child in block.children or () if child.type == "softbreak"):
        token.type = "hardbreak"
    console = Console(highlight=False)
    console.print(markdown, width=min(console.width, WIDEST))
