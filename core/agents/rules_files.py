"""Finding the files of standing instructions that Claude Code would read: CLAUDE.md, its imports and .claude/rules."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from sidecar.core.agents.markdown import imports_in, settings_in, split_front_matter, without_comments
from sidecar.core.config.json_files import names_in
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import RulesFile, RulesScope
from sidecar.core.hosts.claude.permissions import claude_settings
from sidecar.core.system import system
from sidecar.core.system.paths import claude_dir, repository_root, typed_path
from sidecar.core.system.walk import Patterns, walk
from sidecar.core.workspace.files.guard import PathGuard

LARGEST_FILE = 2**20
MOST_FILES = 200
_MOST_HOPS = 4  # Of imports, as in Claude Code.
_MOST_PATTERNS = 1000
_BRACES = re.compile(r"\{([^{}]*)\}")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


@dataclass(frozen=True)
class _Source:
    """Who wrote a file, which decides what it may bring in by a link or an import."""

    scope: RulesScope
    bounds: Path | None  # None is anywhere.


@dataclass(frozen=True)
class _Conditional:
    """A rule with `paths`, which waits until a file that it covers is opened."""

    file: Path
    source: _Source
    base: Path
    patterns: Patterns


class RulesFinder:
    """It reads each file once, and gives it once."""

    def __init__(self, project: Path, *, personal: bool, review: bool = False) -> None:
        """`personal` adds the files from outside the repository, which are the user's own or their administrator's."""
        self.notices: list[str] = []
        self._project, self._root, self._personal = project, repository_root(project) or project, personal
        self._names = (*["review.md"] * review, "claude.md", "claude.local.md", "agents.md")
        self._guard = PathGuard(self._root, self._root)
        self._texts: dict[Path, tuple[str, str]] = {}
        self._files_met = 0
        self._given: set[str] = set()
        self._entered = {project, *project.parents}
        self._waiting: list[_Conditional] = []

    def always(self) -> list[RulesFile]:
        """Those that hold whatever the work is, the most general first. Ask for them before any others."""
        found: list[RulesFile] = []
        if self._personal:
            managed, own = system.claude_managed_dir, claude_dir()
            found += self._take([managed / "CLAUDE.md"], managed / ".claude", _Source("managed", None), self._project)
            found += self._take(_named(own, ["claude.md"]), own, _Source("user", None), self._project)
        for folder in (*reversed(self._project.parents), self._project):
            if folder.is_relative_to(self._root):
                found += self._in_folder(folder, _Source("project", self._root), self._names)
            elif self._personal and folder / ".claude" != claude_dir():
                found += self._in_folder(folder, _Source("user", folder), ("claude.md", "claude.local.md"))
            elif self._personal:
                found += self._take(_named(folder, ["claude.md"]), None, _Source("user", folder), folder)
        return found

    def for_files(self, paths: Iterable[str]) -> list[RulesFile]:
        """Those that opening these files brings in: their folders' own, and the rules whose `paths` cover them."""
        found: list[RulesFile] = []
        for path in (Path(os.path.normpath(self._project / name)) for name in paths):
            if not path.is_relative_to(self._root):
                continue
            for folder in reversed(path.parents):
                if folder not in self._entered:
                    self._entered.add(folder)
                    found += self._in_folder(folder, _Source("project", self._root), self._names)
            for rule in [rule for rule in self._waiting if _covers(rule, path)]:
                self._waiting.remove(rule)
                found += self._with_imports(rule.file, rule.source)
        return [file.model_copy(update={"on_demand": True}) for file in found]

    def not_yet_given(self) -> list[RulesFile]:
        """All that opening files could still bring in. It walks the project."""
        marks = (*self._names, ".claude")
        found = self.for_files(entry.path for entry, _ in walk(self._project) if entry.name.lower() in marks)
        return [*found, *(file for rule in self._waiting for file in self._with_imports(rule.file, rule.source))]

    def _in_folder(self, folder: Path, source: _Source, names: Iterable[str]) -> list[RulesFile]:
        files = [*_named(folder, names), *_named(folder / ".claude", ["claude.md"])]
        files.sort(key=lambda file: file.name.lower() == "claude.local.md")  # The user's word is the last.
        return self._take(files, folder / ".claude", source, folder)

    def _take(self, files: list[Path], holder: Path | None, source: _Source, base: Path) -> list[RulesFile]:
        """The files, and the rules in `holder`. Their patterns start from `base`."""
        for file in _markdown_files(holder / "rules") if holder else ():
            if patterns := _patterns(self._read(file, source)[0]):
                self._waiting.append(_Conditional(file, source, base, Patterns(patterns)))
            else:
                files.append(file)
        return [found for file in files for found in self._with_imports(file, source)]

    def _with_imports(self, file: Path, source: _Source, hops: int = 0) -> Iterator[RulesFile]:
        _, text = self._read(file, source)
        if not text or text in self._given:  # AGENTS.md is often a copy of CLAUDE.md, or a link to it.
            return
        self._given.add(text)
        yield RulesFile(path=self._name(file), scope=source.scope, text=text)
        for name in dict.fromkeys(imports_in(text)) if hops < _MOST_HOPS else ():
            yield from self._with_imports(Path(os.path.normpath(file.parent / typed_path(name))), source, hops + 1)

    def _read(self, file: Path, source: _Source) -> tuple[str, str]:
        """Its front matter and its text. Both are empty if it is not to be sent."""
        if file not in self._texts:
            self._texts[file] = "", ""
            try:
                if self._is_wanted(file, source):
                    front_matter, text = split_front_matter(self._text_of(file, source))
                    self._texts[file] = front_matter, without_comments(text)
            except (Refused, OSError) as error:
                why = f"cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
                self.notices.append(f"{self._name(file)} {why}, so the model does not get its rules.")
        return self._texts[file]

    def _is_wanted(self, file: Path, source: _Source) -> bool:
        # A name that is no file's, such as a person's @handle, is no import. Opening a share would contact it.
        if system.is_roundabout(file, self._root) or not os.path.isfile(file):  # noqa: PTH113
            return False
        self._files_met += 1
        if self._files_met == MOST_FILES + 1:
            self.notices.append(f"Only {MOST_FILES} rules files are read. {self._name(file)} is the first that is not.")
        if self._files_met > MOST_FILES:
            return False
        return source.scope == "managed" or not any(fnmatchcase(file.as_posix(), each) for each in self._excluded)

    def _text_of(self, file: Path, source: _Source) -> str:
        real = Path(os.path.realpath(file))
        if source.bounds and not real.is_relative_to(source.bounds):
            raise Refused(f"leads outside {source.bounds}")
        # Claude's folder is private for its keys and transcripts, but the user's notes there are meant for a model.
        is_note = source.scope != "project" and real.suffix.lower() == ".md"
        if self._guard.is_private(real) and not (is_note and real.is_relative_to(claude_dir().resolve())):
            raise Refused("is in a private place")
        if any(map(self._guard.permissions.unreadable.cover, (file, real))):
            raise Refused("is restricted by Claude's permissions")
        if real.stat().st_size > LARGEST_FILE:
            raise Refused(f"is over {LARGEST_FILE // 2**20} MB")
        if "\0" in (text := real.read_text(encoding="utf-8-sig", errors="replace")):
            raise Refused("is not UTF-8 text")
        return text

    @cached_property
    def _excluded(self) -> list[str]:
        listed = (names_in(scope.settings, "claudeMdExcludes") for scope in claude_settings(self._project))
        return [pattern.replace("**/", "*") if "/**/" in pattern else pattern for each in listed for pattern in each]

    def _name(self, file: Path) -> str:
        if file.is_relative_to(self._root):
            return file.relative_to(self._root).as_posix()
        return f"~/{file.relative_to(Path.home()).as_posix()}" if file.is_relative_to(Path.home()) else file.as_posix()


def _named(folder: Path, names: Iterable[str]) -> list[Path]:
    """In any letter case, since that is how macOS and Windows find them."""
    try:
        present = sorted(os.listdir(folder))  # noqa: PTH208 (a large folder needs no Path for each name)
    except OSError, ValueError:
        return []
    return [folder / entry for name in names for entry in present if entry.lower() == name]


def _markdown_files(folder: Path) -> list[Path]:
    """Shared rules are often a link to a folder. One in the rules' own folder is followed, and no other."""
    try:
        linked = [entry for entry in folder.iterdir() if entry.is_symlink()]
        return sorted({file for place in (folder, *linked) for file in place.rglob("*.[mM][dD]")})
    except OSError, ValueError:
        return []


def _patterns(front_matter: str) -> list[str]:
    """Those of its `paths`, with braces spelt out. There are none if it covers everything."""
    given = (settings_in(front_matter) or {}).get("paths", []) if "paths" in front_matter else []
    lines = [line for line in (given if isinstance(given, list) else [given]) if isinstance(line, str)]
    pending = [pattern.strip() for line in lines for pattern in _COMMA_OUTSIDE_BRACES.split(line)]
    patterns: list[str] = []
    while pending and len(pending) + len(patterns) <= _MOST_PATTERNS:
        if braces := _BRACES.search(pattern := pending.pop(0)):
            start, end = pattern[: braces.start()], pattern[braces.end() :]
            pending[:0] = [start + choice.strip() + end for choice in braces[1].split(",")]
        elif pattern:
            patterns.append(pattern.removeprefix(".") if pattern.startswith("./") else pattern)
    return [] if pending or patterns == ["**"] else patterns


def _covers(rule: _Conditional, path: Path) -> bool:
    return path.is_relative_to(rule.base) and bool(rule.patterns.verdict(path.relative_to(rule.base).as_posix()))
