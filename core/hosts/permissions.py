"""Claude's own permission rules, which bind a sidecar too."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from sidecar.core.json_files import Document, names_in, read_json, table_in
from sidecar.core.paths import claude_dir, repository_root
from sidecar.core.system import claude_managed_dir
from sidecar.core.workspace.walk import Patterns

_READING, _WRITING = ("Read", "Grep", "Glob"), ("Edit", "Write", "MultiEdit", "NotebookEdit")


def claude_settings(project: Path) -> list[tuple[Path, Document]]:
    """Each scope's settings, with the folder that its `/path` rules start from. A broken file is refused."""
    managed = claude_managed_dir()
    files = [
        (project, file) for file in (managed / "managed-settings.json", *managed.glob("managed-settings.d/*.json"))
    ]
    files.append((claude_dir(), claude_dir() / "settings.json"))
    for folder in project_folders(project):
        files += [(folder, folder / ".claude" / name) for name in ("settings.json", "settings.local.json")]
    return [(base, document) for base, file in files if (document := read_json(file))]


def project_folders(project: Path) -> list[Path]:
    """From the repository's root down to the project. Outside one, Claude may have been started in any folder above."""
    top = repository_root(project)
    above = [folder for folder in project.parents if (folder.is_relative_to(top) if top else folder != Path.home())]
    return [*reversed(above), project]


def claude_permissions(project: Path) -> "Permissions":
    return Permissions(project, [(base, table_in(file, "permissions")) for base, file in claude_settings(project)])


class Permissions:
    def __init__(self, project: Path, scopes: list[tuple[Path, Document]]) -> None:
        self._project = project
        self._allowed = [rule for _, rules in scopes for rule in names_in(rules, "allow")]
        self._denied = [(base, rule.strip()) for base, rules in scopes for rule in names_in(rules, "deny")]
        parsed = [(base, re.fullmatch(r"(\w+)(?:\((.*)\))?", rule)) for base, rule in self._denied]
        self._paths = [
            (match[1], *place)
            for base, match in parsed
            if match and match[1] in ((*_READING, *_WRITING) if match[2] else ("Read", "Edit", "Write"))
            for place in self._anchored(match[2] or "**", base)
        ]

    @property
    def hides_files(self) -> bool:
        return any(tool in _READING for tool, _, _ in self._paths)

    def denies(self, path: Path, *, writing: bool) -> bool:
        """What may not be read may not be edited either."""
        return any(
            path.is_relative_to(anchor) and patterns.verdict(path.relative_to(anchor).as_posix())
            for tool, anchor, patterns in self._paths
            if writing or tool in _READING
        )

    def denies_mcp(self, server: str, tool: str) -> bool:
        return any(_names_tool(rule, server, tool) for _, rule in self._denied)

    def allows_mcp(self, server: str, tool: str) -> bool:
        return any(rule.startswith("mcp__") and _names_tool(rule, server, tool) for rule in self._allowed)

    def _anchored(self, pattern: str, base: Path) -> list[tuple[Path, Patterns]]:
        """`//a` is absolute, `~/a` in the home folder, `/a` beside the settings, and `a` or `./a` in the project."""
        here, root = [self._project, base], Path(self._project.anchor)
        if pattern in ("*", "**"):
            anchors = [root]
        elif pattern.startswith("//"):
            anchors, pattern = [root], pattern[1:]
        elif pattern.startswith("~/"):
            anchors, pattern = [Path.home().resolve()], pattern[1:]
        elif pattern.startswith("/"):
            anchors = [*here, root]  # People often mean an absolute path by it, and a denial should err wide.
        else:
            anchors, pattern = here, pattern.removeprefix("./")
        return [(anchor, Patterns([pattern], re.IGNORECASE)) for anchor in dict.fromkeys(anchors)]


def _names_tool(rule: str, server: str, tool: str) -> bool:
    prefix = f"mcp__{re.sub('[^A-Za-z0-9_-]', '_', server)}"
    return rule == prefix or fnmatchcase(f"{prefix}__{tool}", rule)
