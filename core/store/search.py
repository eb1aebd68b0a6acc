"""How text goes into the full-text index, and how a query meets it."""

import re
from functools import cache

from sqlalchemy import ColumnElement, and_, false, select

from sidecar.core.store.tables import search, sessions

# A row's id holds its session's number, so a match needs no look-up.
SEQ_BITS = 24


def row_id(session_number: int, seq: int) -> int:
    return session_number << SEQ_BITS | seq


def rows_of(session_number: int) -> ColumnElement[bool]:
    return search.c.rowid.between(row_id(session_number, 0), row_id(session_number + 1, 0) - 1)


@cache
def _unspaced() -> re.Pattern[str]:
    return re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]")


def indexed(text: str) -> str:
    """Scripts that put no space between words are indexed by the character, and matched as phrases."""
    return text if text.isascii() else _unspaced().sub(r" \g<0> ", text)


def matching(query: str) -> ColumnElement[bool]:
    """Sessions that hold every word, or a word that starts with it. No text is query syntax."""
    words = [word for word in dict.fromkeys(query.replace("\0", " ").split()) if any(map(str.isalnum, word))]
    phrases = ['"{}"*'.format(indexed(word).replace('"', " ")) for word in words[:50]]
    number = search.c.rowid.bitwise_rshift(SEQ_BITS)
    # The `+ 0` has SQLite walk the sessions by age and stop at the limit, rather than fetch and sort every match.
    found = [(sessions.c.number + 0).in_(select(number).where(search.c.text.match(phrase))) for phrase in phrases]
    return and_(*found) if found else false()
