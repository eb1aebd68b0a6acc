"""Walking a folder as its ignore files say, in a git repository or outside one."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

lazy from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern  # It takes 5 ms to load.

from sidecar.core.system.paths import repository_root

# Ignored even where no ignore file says so.
CLUTTER = ("node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store")


class Patterns:
    """Lines in gitignore's syntax, matched against paths with forward slashes. A folder's path ends in one."""

    def __init__(self, lines: Iterable[str], flags: int = 0) -> None:
        self._rules: list[tuple[re.Pattern[str], bool]] = []
        for line in lines:
            with suppress(ValueError, re.error):  # Git passes over a malformed line too.
                regex, ignores = GitIgnoreBasicPattern.pattern_to_regex(line)
                if regex and ignores is not None:
                    self._rules.insert(0, (re.compile(regex, flags), ignores))
        self._any = re.compile("|".join(f"(?:{rule.pattern})" for rule, _ in self._rules) or "(?!)", flags)

    def verdict(self, path: str) -> bool | None:
        """That of the last line that matches."""
        if not self._any.match(path):
            return None
        return next(ignores for rule, ignores in self._rules if rule.match(path))


_Ignores = tuple[tuple[int, Patterns], ...]  # Innermost first, each with the length of its folder's path.


def walk(folder: Path) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Every entry, and whether it is ignored. Ignored folders and links are not entered."""
    pending = [(str(folder), _from_above(folder))]
    while pending:
        place, ignores = pending.pop()
        try:
            entries = sorted(os.scandir(place), key=lambda entry: entry.name)
        except OSError:
            continue
        if any(entry.name in (".gitignore", ".ignore") for entry in entries):
            ignores = _with_own(ignores, place)
        inner = []
        for entry in entries:
            if entry.name != ".git":
                is_folder = entry.is_dir(follow_symlinks=False)
                ignored = _is_ignored(ignores, entry.path + "/" * is_folder)
                yield entry, ignored
                if is_folder and not ignored:
                    inner.append((entry.path, ignores))
        pending += reversed(inner)


class IgnoreRules:
    """For asking about single paths in a folder. Each ignore file is read once."""

    def __init__(self, folder: Path, more_files: Sequence[Path] = ()) -> None:
        self._folder = folder
        self._by_folder = {"": _with_own(_from_above(folder, more_files), str(folder))}

    def ignores(self, path: str) -> bool:
        """The path is relative, with forward slashes, and a folder's ends in one."""
        return _is_ignored(self._within(path.rstrip("/").rpartition("/")[0]), f"{self._folder}/{path}")

    def _within(self, folder: str) -> _Ignores:
        if folder not in self._by_folder:
            self._by_folder[folder] = _with_own(self._within(folder.rpartition("/")[0]), f"{self._folder}/{folder}")
        return self._by_folder[folder]


def _from_above(folder: Path, more_files: Sequence[Path] = ()) -> _Ignores:
    top = repository_root(folder) or folder
    lines = [line for file in (*more_files, top / ".git" / "info" / "exclude") for line in _lines(file)]
    ignores: _Ignores = ((len(str(top)) + 1, Patterns([*CLUTTER, *lines])),)
    for outer in reversed(folder.parents[: len(folder.relative_to(top).parts)]):
        ignores = _with_own(ignores, str(outer))
    # A folder that is asked for by name is searched even though it is ignored.
    return () if _is_ignored(ignores, f"{folder}/") else ignores


def _is_ignored(ignores: _Ignores, path: str) -> bool:
    path = path.replace(os.sep, "/")
    for start, patterns in ignores:
        if (verdict := patterns.verdict(path[start:])) is not None:
            return verdict
    return False


def _with_own(ignores: _Ignores, folder: str) -> _Ignores:
    lines = [*_lines(Path(folder, ".gitignore")), *_lines(Path(folder, ".ignore"))]
    return ((len(folder) + 1, Patterns(lines)), *ignores) if lines else ignores


def _lines(file: Path) -> list[str]:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if file.is_file() else []
    except OSError:
        return []
