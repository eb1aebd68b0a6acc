"""Taking a shell command line apart, so that a permission rule is held against each command in it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

# Quoting that can hide no command. `$'` is matched only so that it is left in view.
_QUOTED = re.compile(r"""\$'|\\.|'[^']*'|"(?:\\.|\$(?![({\[])|[^"\\$`])*"|["']""", re.DOTALL)
_UNCLEAR = re.compile(r"""["'`#]|<<|\$[{\[]""")
_HARMLESS_REDIRECTION = re.compile(r"(?:[<>]&(?:\d+|-)|&?>>? ?/dev/null)(?![^\s;&|)])")
_COMMAND = re.compile(r"[^;&|()`\n]+")
_KEYWORDS = re.compile(r"(?:(?:if|then|elif|else|fi|while|until|do|done|[!{}])(?:\s+|$))*")
_WRAPPERS = ("sudo", "doas", "env", "command", "builtin", "exec", "time", "timeout", "nice", "nohup", "xargs", "find")
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
_MOST_WORDS_SKIPPED = 12
_MOST_SHELLS_NESTED = 3
_LONGEST_PARSED = 20_000  # shlex takes quadratic time on a long word.


def commands_in(line: str) -> list[str]:
    """Each command as written, and each redirection into a file as `> FILE`.

    Where quoting is hard to follow, the line is cut at every separator, quoted or not: too many pieces, never too few.
    """
    view = _QUOTED.sub(lambda match: match[0] if match[0] in ("$'", "'", '"') else "_" * len(match[0]), line)
    view = _HARMLESS_REDIRECTION.sub(lambda match: "_" * len(match[0]), line if _UNCLEAR.search(view) else view)
    pieces = []
    for match in _COMMAND.finditer(view):
        command = line[match.start() : match.end()].strip()
        pieces.append(_KEYWORDS.sub("", command, count=1))
        targets = re.finditer(r">+\s*([^\s>]*)", match[0])
        pieces += (f"> {line[match.start() + t.start(1) : match.start() + t.end(1)]}" for t in targets)
    return [piece for piece in pieces if piece.strip("\"'$")] or [line]


def plain_forms(command: str, depth: int = 0) -> Iterator[str]:
    """What a command may come to without its quotes, folder, variables and wrappers such as `sudo` or `sh -c`."""
    words = _unquoted_words(command.replace("\\\n", ""))
    wrapped = False
    for index, word in enumerate(words[:_MOST_WORDS_SKIPPED]):
        program, rest = word.rpartition("/")[2], words[index + 1 :]
        yield " ".join([program, *rest])
        if program in _SHELLS and depth < _MOST_SHELLS_NESTED:
            script = " ".join(rest[1:] if rest and rest[0].startswith("-") else rest)
            for inner in commands_in(script):
                yield from plain_forms(inner, depth + 1)
            return
        wrapped = wrapped or program in _WRAPPERS
        if not (wrapped or re.match(r"\w+=|\d*[<>]", word)):
            return


def _unquoted_words(command: str) -> list[str]:
    if len(command) <= _LONGEST_PARSED:
        with suppress(ValueError):
            return shlex.split(command)
    return re.sub(r"""["'\\]""", "", command).split()
