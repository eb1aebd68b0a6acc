"""Finding secrets by their shape or their place.

Every pattern starts with a literal, which `re` finds many times faster than anything else, and is compiled only for a
text that holds that literal. Repeats are bounded, or consume what they scan, so no input takes more than linear time.
"""

import re
import string
from collections.abc import Iterator
from functools import cache

from sidecar.core.config.secret_names import Named, is_literal, is_stand_in, looks_random, named

Span = tuple[int, int]

# Kind, the literal that a token starts with, and the rest of it.
_TOKENS = (
    ("api-key", "sk-", r"[\w-]{20,}"),
    ("api-key", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("api-key", "xai-", r"[A-Za-z0-9]{40,}"),
    ("api-key", "pplx-", r"[A-Za-z0-9]{40,}"),
    ("api-key", "hf_", r"[A-Za-z0-9]{30,}"),
    ("aws-key", "AKIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aws-key", "ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", "AIza", r"[\w-]{30,}"),
    ("google-key", "GOCSPX-", r"[\w-]{24,}"),
    ("google-key", "ya29.", r"[\w-][\w.-]{28,}[\w-]"),
    ("github-token", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("github-token", "github_pat_", r"\w{40,}"),
    ("gitlab-token", "glpat-", r"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("slack-token", "xox", r"[abeprs]-[A-Za-z0-9-]{20,}"),
    ("slack-token", "xapp-", r"\d-[A-Za-z0-9-]{20,}"),
    ("slack-token", "hooks.slack.com/services/", r"[A-Za-z0-9/]{30,}"),
    ("stripe-key", "sk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("stripe-key", "rk_live_", r"[A-Za-z0-9]{16,}"),
    ("stripe-key", "whsec_", r"[A-Za-z0-9+/]{24,}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{50,}"),
    ("sendgrid-key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("jwt", "eyJ", r"[\w-]{10,}(?:\.[\w-]{10,}\.[\w-]{10,})?"),
    ("window-token", "sidecar_win_", r"[\w-]{43,}"),
)
# A token starts a word, unless the letter before it ends an escape such as `\n`, `%20` or a terminal's colour.
_STARTS_WORD = r"(?:(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=%[23][0-9A-D]{0})|(?<=[\[\d]m{0}))"

_URL_PASSWORD = rb"://[^\s:/@\"'\\]{0,128}+:(?!\d{1,5}[?#,])([^\s/\"'\\]{1,256})@[\w\[$]"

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
    (?P<sign> [ \t]{0,20}+ (?: =>?+ | :=?+ ) (?:\ str\ =|\ string\ =)?+ [ \t]{0,20}+ )
    (?: \\" (?P<escaped> [^"\n]{5,}+ ) (?<=\\) "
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

_KEY_MARKER = rb"-----(BEGIN|END) [A-Z0-9 ]{0,16}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = rb"(?:\\[nrt]|(?<![A-Za-z0-9+/\\]))((?>(?:[A-Za-z0-9+/]|\\/){32,}={0,2}))(?![\w:]|\.\w|-(?!----))"
_NEXT_LINE = rb"(?:[\s\"'`,]|\\+[rn]|\+(?=\s))+(.*?)(?:[\"'`\r\n]|\\+[rn\"]|\Z)"
_LAST_WORD = rb"(?:^|[\t:?-]|\\t) *([A-Za-z0-9+/]+=*) *$"
_KEY_LINE_GAP = 300  # Room for a path and a line number, or for an encrypted key's headers.
_LONGEST_KEY = 16_384


@cache
def _compiled(pattern: bytes, flags: int = 0) -> re.Pattern[bytes]:
    return re.compile(pattern, flags)


@cache
def _token_patterns() -> list[tuple[str, bytes, bytes]]:
    return [
        (kind, start.encode(), (re.escape(start) + _STARTS_WORD.format(re.escape(start)) + rest).encode())
        for kind, start, rest in _TOKENS
    ]


def _matches(view: bytes, literal: bytes, pattern: bytes, flags: int = 0) -> Iterator[re.Match[bytes]]:
    # Looking for one byte is some twenty times faster again, and rules out much in base64, numbers or CJK text.
    first = view.find(literal) if len(view) < 4096 or all(byte in view for byte in literal) else -1
    return _compiled(pattern, flags).finditer(view, first) if first >= 0 else iter(())


def kind_of(secret: str) -> str:
    """Follows from the value alone, so that a secret has one placeholder however it was found."""
    return next((kind for kind, start, _ in _TOKENS if secret.startswith(start) and len(secret) >= 20), "secret")


def secret_spans(text: str, view: bytes) -> Iterator[Span]:
    """`view` is `text` with one byte for each character."""
    for kind, start, pattern in _token_patterns():
        for match in _matches(view, start, pattern):
            if _is_token(kind, match[0]):
                yield match.span()
    for match in _matches(view, b"://", _URL_PASSWORD):
        password = text[match.start(1) : match.end(1)]
        if is_literal(password) and password.lower() not in ("pass", "password", "passwd", "pwd", "secret", "token"):
            yield match.span(1)
    lowered = view.lower()
    yield from _authorizations(text, lowered)
    for word, setting in _NAME_WORDS:
        for match in _matches(lowered, word, word + setting + _ASSIGNMENT, re.VERBOSE):
            if span := _assigned_secret(text, view, match):
                yield span


def _is_token(kind: str, token: bytes) -> bool:
    if kind == "jwt":
        return b"." in token
    # `sk-loading-spinner-wrapper` is a class in a style sheet, and `ghp_xxxx…` a manual's example.
    only_words = not token.translate(None, b"abcdefghijklmnopqrstuvwxyz-_") and not _compiled(rb"[a-z]{20}").search(
        token
    )
    return not (only_words or token.lower().endswith(b"x" * 12))


def _authorizations(text: str, lowered: bytes) -> Iterator[Span]:
    header = rb"authorization\\?+[\"']?+\]?+ ?+[:=,] ?+\\?+[\"']?+(?:bearer|basic|token|bot|apikey) ([\w.~+/-]{8,}+=*)"
    for match in _matches(lowered, b"authorization", header):
        value = text[match.start(1) : match.end(1)]
        if not (re.fullmatch(r"[A-Z_]+|[a-z_.]+|[a-z-]{,15}", value) or is_stand_in(value)) and is_literal(value):
            yield match.span(1)
    for match in _matches(lowered, b"bearer ", rb"bearer ([\w.~+/-]{20,}+=*)"):
        if looks_random(text[match.start(1) : match.end(1)]):
            yield match.span(1)


def _assigned_secret(text: str, view: bytes, match: re.Match[bytes]) -> Span | None:
    """The value of `NAME=value`, `name: value` or `"name": "value"`, if both look like a secret's."""
    window = max(0, match.start() - 64)
    name_start = window + len(view[window : match.start()].rstrip(_NAME_CHARACTERS))
    escaped = view.endswith(b"\\", 0, name_start)
    name = text[name_start + escaped : match.start("name_end")]
    role = named(name)
    if role is None:
        return None
    form = match.lastgroup or ""
    start, end = match.span(form)
    value = text[start : end - 1 if form == "escaped" else end]
    if form == "bare":
        value = value.rstrip(".,;)]}")
    if len(value) < 4 or not is_literal(value):
        return None
    starts_line = escaped or name_start == 0 or name[0] == "-" or text[name_start - 1] in "\n\t:+\ufeff→"
    starts_line = starts_line or bool(_compiled(_LINE_LEAD).search(view, max(0, name_start - 64), name_start))
    ends_line = view[end : end + 2].lstrip(b"\r")[:1] in (b"", b"\n") or view.startswith(b"\\n", end)
    env_style = match["sign"] == b"=" and (name.isupper() or starts_line or view.endswith(b"export ", 0, name_start))
    if env_style and (role != "key" or (name.isupper() and "_" in name)):
        secret = _is_env_value(name, value, password=role == "password")
    elif role == "password" and name.isupper() and value.isalpha() and value.islower():
        secret = "pass" not in value and value not in ("bytes", "bool", "boolean", "number", "text")
    elif _is_plain_secret(name, role, value, quoted=form != "bare", in_yaml=match["sign"] == b": " and ends_line):
        secret = True
    elif form == "bare" and _compiled(_CODE).match(view, start, start + len(value)):
        secret = False
    elif role == "password":
        secret = _is_password(value)
    elif role == "credential":
        secret = looks_random(value) and not is_stand_in(value)
    else:
        secret = len(value) >= 24 and name.isupper() and looks_random(value)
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


def _is_password(value: str) -> bool:
    if len(value) < 6 or " " in value or is_stand_in(value):
        return False
    return looks_random(value) or bool(re.search("[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value))


def private_key_spans(view: bytes) -> Iterator[Span]:
    """Each line of a key's body by itself, so that line numbers stay true and any prefix is kept."""
    previous_end, in_key, added = 0, False, False
    for marker in _matches(view, b"-----", _KEY_MARKER):
        start = marker.start()
        if start - previous_end > 16:
            if in_key:
                yield from _key_lines(view, previous_end, start, added)
            elif marker[1] == b"END":
                yield from _key_lines_before(view, max(previous_end, start - _LONGEST_KEY), start)
        previous_end, in_key, added = marker.end(), marker[1] == b"BEGIN", view.endswith(b"+", 0, start)
    if in_key:
        yield from _key_lines(view, previous_end, len(view), added)


def _key_lines(view: bytes, position: int, limit: int, added: bool) -> Iterator[Span]:
    """The lines that follow one another from `position`. In a diff that adds them, the `+` is no part of the key."""
    full = _compiled(_KEY_LINE)
    found = False
    while match := full.search(view, position, min(limit, position + _KEY_LINE_GAP)):
        if b"\x80" in view[position : match.start()]:
            return  # Redacted already.
        start = match.start(1)
        position = _run_end(view, start, limit)
        found = True
        yield start + (added and view[start] == ord("+")), position
    line = found and _compiled(_NEXT_LINE).match(view, position, min(limit, position + _KEY_LINE_GAP))
    # The last line is shorter, or was cut off. Behind a line number or a path, it is that line's last word.
    if line and (last := _compiled(_LAST_WORD).search(line[1])) and last[1] != b"+" and not last[1].isdigit():
        yield line.start(1) + last.start(1) + (added and last[1].startswith(b"+")), line.start(1) + last.end(1)


def _run_end(view: bytes, start: int, limit: int) -> int:
    run = _compiled(rb"(?:[A-Za-z0-9+/]+|\\/)*=*").match(view, start, limit)
    return run.end() if run else start


def _key_lines_before(view: bytes, earliest: int, limit: int) -> Iterator[Span]:
    """A key whose beginning was cut off: back from its end for as long as full lines follow one another."""
    first = limit
    for match in reversed(list(_compiled(_KEY_LINE).finditer(view, earliest, limit))):
        if first - match.end() > _KEY_LINE_GAP or b"\x80" in view[match.end() : first]:
            break
        first = match.start()
    return _key_lines(view, first, limit, view.endswith(b"+", 0, limit))
