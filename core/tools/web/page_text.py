"""A web page's words, with its headings, lists, code and links."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = ("script", "style", "template", "svg", "noscript")
_BLOCKS = (
    *("p", "div", "section", "article", "header", "footer", "nav", "main", "aside", "blockquote", "title"),
    *("ul", "ol", "dl", "dt", "dd", "table", "tr", "br", "hr", "form", "figure", "details", "summary"),
)
_HEADINGS = {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}
_OPENINGS = dict.fromkeys(_BLOCKS, "\n") | _HEADINGS | {"li": "\n- ", "pre": "\n```\n", "td": " | ", "th": " | "}
_CLOSINGS = dict.fromkeys((*_BLOCKS, *_HEADINGS), "\n") | {"pre": "\n```\n", "tr": "", "br": ""}


class _Reader(HTMLParser):
    def __init__(self, address: str) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self._address, self._link = address, ""
        self._unseen = self._verbatim = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self._verbatim += tag == "pre"
        if tag == "a" and not (target := dict(attrs).get("href") or "#").startswith(("#", "javascript:", "data:")):
            with suppress(ValueError):
                self._link = f" ({urljoin(self._address, target)})"
        self._add(_OPENINGS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self._verbatim = max(0, self._verbatim - (tag == "pre"))
        if tag == "a":
            self._add(self._link)
            self._link = ""
        self._add(_CLOSINGS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if not self._verbatim:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.pieces[-1][-1].isspace() else data
        self._add(data)

    def set_cdata_mode(self, elem: str, *, escapable: bool = False) -> None:
        """Only these hold raw text. Otherwise a title or a frame that is left open would swallow the page."""
        if elem in ("script", "style"):
            super().set_cdata_mode(elem, escapable=escapable)

    def parse_html_declaration(self, i: int) -> int:
        """As browsers read `<![…` in HTML. The parser would wait for `]]>`, which may never come."""
        return self.parse_bogus_comment(i) if self.rawdata.startswith("<![", i) else super().parse_html_declaration(i)

    def _add(self, text: str) -> None:
        if text and not self._unseen:
            self.pieces.append(text)


def page_text(html: str, address: str) -> str:
    reader = _Reader(address)
    reader.feed(html + "<p>")  # The tag flushes the last words; `close` takes quadratic time on broken markup.
    return re.sub(r"\n{3,}", "\n\n", "".join(reader.pieces)).strip()
