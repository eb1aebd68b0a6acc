"""Finding the values that are given to secret names, in settings, code and markup."""

import re
import string
from collections.abc import Iterator

from sidecar.core.config.scanning import Span, compiled, matches
from sidecar.core.config.secret_names import (
    Named,
    is_literal,
    is_only_a_word_for_it,
    is_stand_in,
    looks_like,
    looks_random,
    named,
)

# What a secret's name holds, and what must follow or precede that word. `key` alone names nothing secret.
_NAME_WORDS = (
    (b"key", rb"(?<=[\w-]key)"),
    (b"token", rb"(?!s|iz)"),
    (b"secret", b""),
    (b"pass", b""),
    (b"pwd", b""),
    (b"credential", b""),
    (b"auth", rb"(?!or(?!ization))"),
)
_NAME_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_ASSIGNMENT = rb"""
    [\w-]{0,24}+ (?P<name_end>) \\?+["']?+ \]?+
    (?= [\s=:>,\\] )
    (?P<sign>
        [ \t]{0,20}+ (?: =>?+ | :=?+ ) (?:\ str\ =|\ string\ =)?+ [ \t]{0,20}+
      | (?P<pair> ,?+ (?: (?:\r?\n|\\n) \ *+[^\s=]{0,80}?[ \t]*+ | \ )?? \\?+"?+ value \\?+"?+ [:=] \ ?+ )
      | (?P<argument> (?<=["']) ,\ ?+ (?=["']) )  # define('DB_PASSWORD', 'x')
      | > (?= [^<\s]{4,200}+ </ )
    )
    (?: (?<=\w>) (?P<element> [^<]++ )
      | \\" (?P<escaped> [^"\n]{5,}+ ) (?<=\\) "
      | [bru]?+ " (?P<double> (?=[^"]{4}) [^"\\\n]*+ (?:\\.[^"\\\n]*+){0,64} ) "
      | [bru]?+ ' (?P<single> [^'\n]{4,}+ ) '
      | (?! [=(\[{] | [a-z_.]++ (?: [(\[] (?:[\s"']|[\w.]*+[)\],\s]) | [,)] (?!\w) ) )
        (?P<bare> (?=[^\s"'`\\]\S{3}) (?:
            [^\s"'`\\,;&]++
          | [,;&] (?! [a-z_-]{3,40}+[=:] | ["'] )  # Unless the next setting of a query or a list starts here.
          | \\ (?! [nrtu"'\\] )
          | ["'`] (?=\w)
        ){1,200} )
    )
"""

# What may stand before a setting's last name: the rest of a dotted one, or the prefix of `git blame` or `grep -A`.
_LINE_LEAD = rb"(?:(?:^|[\n\t:?])(?!self\.|this\.)(?:[a-z][\w-]*+\.)++|\d\) )\Z"

# A call, an attribute, a variable, a number, or several statements.
_CODE = rb"[\w.]++[(\[]|[A-Za-z_]\w*+\.[A-Za-z_][\w.]*+$|[A-Za-z_]++$|[a-z]\w*_[a-z]{3,}$|0x|[^,;]*+[,;]"


def named_spans(text: str, view: bytes, lowered: bytes) -> Iterator[Span]:
    def judged(found: Iterator[re.Match[bytes]], word: bytes, depth: int) -> Iterator[Span]:
        for match in found:
            if span := _assigned_secret(text, view, match):
                yield span
            # A harmless value may hold a secret: `token_url=https://…?token=…`. The depth keeps the time linear.
            elif depth and (inner := lowered.find(word, match.end("name_end"), match.end())) >= 0:
                yield from judged(match.re.finditer(lowered, inner, match.end()), word, depth - 1)

    for word, setting in _NAME_WORDS:
        yield from judged(matches(lowered, word, word + setting + _ASSIGNMENT, re.VERBOSE), word, 2)


def _assigned_secret(text: str, view: bytes, match: re.Match[bytes]) -> Span | None:
    """The value of `NAME=value`, `name: value` or `"name": "value"`, if both look like a secret's."""
    window = max(0, match.start() - 64)
    name_start = window + len(view[window : match.start()].rstrip(_NAME_CHARACTERS))
    escaped = view.endswith(b"\\", 0, name_start)
    name = text[name_start + escaped : match.start("name_end")]
    role = named(name)
    if role is None or (role == "key" and not name.isupper()):
        return None
    form = match.lastgroup or ""
    start, end = match.span(form)
    value = text[start : end - 1 if form == "escaped" else end]
    if form == "bare":
        value = value.rstrip(".,;)]}")
    if len(value) < 4 or not is_literal(value):
        return None
    if form == "element":
        is_its_tag = text.startswith(f"</{name}>", end)
        plain = role == "password" and len(value) >= 6 and not is_stand_in(value) and not is_only_a_word_for_it(value)
        return (start, start + len(value)) if is_its_tag and (plain or looks_like(role, value)) else None
    if match["argument"]:
        return (start, start + len(value)) if name.isupper() and looks_like(role, value) else None
    starts_line = escaped or name_start == 0 or name[0] == "-" or text[name_start - 1] in "\n\t:+\ufeff→"
    starts_line = starts_line or bool(compiled(_LINE_LEAD).search(view, max(0, name_start - 64), name_start))
    ends_line = view[end : end + 2].lstrip(b"\r")[:1] in (b"", b"\n") or view.startswith(b"\\n", end)
    env_style = match["sign"] == b"=" and (name.isupper() or starts_line or view.endswith(b"export ", 0, name_start))
    env_style = env_style or bool(match["pair"] and name.isupper())
    if env_style and (role != "key" or "_" in name):
        secret = _is_env_value(name, value, password=role == "password")
    elif role == "password" and name.isupper() and value.isalpha() and value.islower():
        secret = "pass" not in value and value not in ("bytes", "bool", "boolean", "number", "text")
    elif _is_plain_secret(name, role, value, quoted=form != "bare", in_yaml=match["sign"] == b": " and ends_line):
        secret = True
    elif form == "bare" and compiled(_CODE).match(view, start, start + len(value)):
        secret = False
    elif role != "key":
        secret = looks_like(role, value)
    else:
        secret = len(value) >= 24 and looks_random(value)
    return (start, start + len(value)) if secret else None


def _is_env_value(name: str, value: str, *, password: bool) -> bool:
    if "your" in value.lower() and not looks_random(value):
        return False
    if value.isdigit():
        return password or len(value) >= 12
    # In `--token=TOKEN` and `API_KEY=api_key` the value is only a name.
    return not (re.fullmatch(r"[A-Z_]+|[a-z_]+_[a-z]+", value) and value.lower() in name.lower().replace("-", "_"))


def _is_plain_secret(name: str, role: Named, value: str, *, quoted: bool, in_yaml: bool) -> bool:
    """A password made of words, where its place shows that it is no code: `DB_PASSWORD: SuperSecret`."""
    says_so = role == "password" or name.upper().endswith(("SECRET", "SECRET_KEY"))
    if not says_so or len(value) < 8 or is_stand_in(value) or re.search(r"[\s_(\[|]|^(Secret|Optional)", value):
        return False
    return (name.isupper() and (quoted or in_yaml) and "." not in value and value.lower() not in name.lower()) or (
        in_yaml and bool(re.search(r"[a-z]\d", value))
    )
