"""Changing a text file while keeping its line endings, its BOM and any bytes that are not UTF-8."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable

from sidecar.core.domain.errors import Refused
from sidecar.core.workspace.files.matching import nearest, plain, with_files_characters

_MOST_PLACES = 20
_UNREADABLE = "[\ufffd\udc80-\udcff]"  # The model sees each byte that is not UTF-8 as U+FFFD.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
# In Shift-JIS, GBK and Big5, a character's second byte can be one of these ASCII characters.
_MAY_BE_ONE_CHARACTER = re.compile("[^\0-\x7f][@-~]")


class ManyMatches(Refused):
    def __init__(self, times: int, first_lines: list[int]) -> None:
        self.first_lines = first_lines
        lines = ", ".join(map(str, first_lines)) + ", …" * (times > len(first_lines))
        super().__init__(
            f"old_string is in the file {times} times, at lines {lines}. Add the lines around it, or set replace_all."
        )


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape")


def bytes_like(original: bytes, text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return BOM_UTF8 + data.removeprefix(BOM_UTF8) if original.startswith(BOM_UTF8) else data


def rewritten(old: str, new: str) -> str:
    if _NOT_UTF8.search(old):
        raise Refused("This file is not UTF-8, and writing it whole would damage it. Use edit.")
    return _with_endings(new, old, _usual_ending(old)) if "\n" in old else new


def edited(text: str, old: str, new: str, *, every: bool, whole: Iterable[tuple[int, int]] = ()) -> str:
    """No match begins or ends within one of the spans that must stay `whole`."""
    if not old or old == new:
        raise Refused("old_string must be some of the file's text, and differ from new_string.")
    within = {offset for start, end in whole for offset in range(start + 1, end)}
    is_exact = bool(spans := _spans(text, old, within))
    if not (spans := spans or _spans(plain(text), plain(old), within)):
        raise Refused(f"old_string is not in the file. {nearest(text, old)}")
    if len(spans) > 1 and not every:
        raise ManyMatches(len(spans), [text.count("\n", 0, start) + 1 for start, _ in spans[:_MOST_PLACES]])
    ending, is_utf8 = _usual_ending(text), not _NOT_UTF8.search(text)
    pieces, done = [], 0
    for start, end in spans:
        found = text[start:end]
        meant = new if is_exact else with_files_characters(new, old, found)
        pieces += [
            text[done:start],
            _with_endings(meant if is_utf8 else _in_other_encoding(meant, text, start, end), found, ending),
        ]
        done = end
    return "".join([*pieces, text[done:]])


def _spans(text: str, sought: str, barred: set[int]) -> list[tuple[int, int]]:
    pattern = r"\r?\n".join(map(re.escape, re.split(r"\r?\n", sought))).replace("\ufffd", _UNREADABLE)
    return [match.span() for match in re.finditer(pattern, text) if barred.isdisjoint(match.span())]


def _usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _with_endings(new: str, old: str, usual: str) -> str:
    """A line that was there keeps its own ending; a new one gets the file's usual one."""
    endings = {line.removesuffix("\r"): "\r\n" if line.endswith("\r") else "\n" for line in old.split("\n")[:-1]}
    *lines, last = re.split(r"\r?\n", new)
    return "".join(line + endings.get(line, usual) for line in lines) + last


def _in_other_encoding(new: str, text: str, start: int, end: int) -> str:
    """The encoding is not known, so what is not ASCII can only stay as it is, or go as a whole."""
    old = _beyond_ascii(text[start:end])
    if _beyond_ascii(new) not in ("", _NOT_UTF8.sub("\ufffd", old)):
        raise Refused(
            "This file is not UTF-8, so an edit can add only ASCII to it, and must keep all or none of the other"
            " characters that it matches. Use a command that knows the file's encoding, such as iconv."
        )
    if any(edge and _MAY_BE_ONE_CHARACTER.match(text, edge - 1) for edge in (start, end)):
        raise Refused("This file is not UTF-8, and old_string may begin or end inside a character. Match whole lines.")
    originals = iter(old)
    return "".join(character if character.isascii() else next(originals) for character in new)


def _beyond_ascii(text: str) -> str:
    return "".join(character for character in text if not character.isascii())
