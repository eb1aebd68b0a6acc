"""A call of an engine's own tool, pieced together from its updates. Its fields are those of ACP."""

import asyncio
import difflib
import json
import secrets
import shlex
from dataclasses import dataclass, field
from typing import Any

from sidecar.core.agents.permissions import Permission
from sidecar.core.config.json_files import Document, table_in
from sidecar.core.domain.json_arguments import cut_short
from sidecar.core.domain.values import Outcome, ToolCall
from sidecar.core.tools.base import Output

# The protocol's kinds of tool, by the permission that each needs. Any other kind may do anything.
_PERMISSIONS: dict[str, Permission | None] = {
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
    "read": "read",
    "search": "grep",
    "execute": "bash",
    "fetch": "fetch",
    "think": None,
}
_PATH_NAMES = ("filePath", "filepath", "file_path", "path")


def new_call_id() -> str:
    return f"call_{secrets.token_hex(8)}"


@dataclass(eq=False)
class EngineCall:
    id: str
    title: str  # As first given, which for OpenCode is the tool's name.
    fields: Document = field(default_factory=dict)
    described: asyncio.Event = field(default_factory=asyncio.Event)  # Its arguments are known.
    logged: ToolCall | None = None
    permitted: bool = False
    refusal: str | None = None

    def update(self, fields: Document) -> None:
        self.fields |= {name: value for name, value in fields.items() if value}
        if self.fields.get("status", "pending") != "pending":
            self.described.set()

    @property
    def finished(self) -> bool:
        return self.fields.get("status") in ("completed", "failed")

    @property
    def has_run(self) -> bool:
        """A command that exits with an error has run all the same."""
        return not self.refusal and (self.fields.get("status") == "completed" or self.result()[1].exit_code is not None)

    @property
    def kind(self) -> str:
        return str(self.fields.get("kind", "other"))

    @property
    def permission(self) -> Permission | None:
        return "glob" if (self.kind, self.title) == ("search", "glob") else _PERMISSIONS.get(self.kind, "mcp_write")

    @property
    def arguments(self) -> Document:
        return {name: cut_short(value) for name, value in table_in(self.fields, "rawInput").items()}

    @property
    def subject(self) -> str:
        """The command, address or pattern."""
        value = next(filter(None, map(self.arguments.get, ("command", "url", "pattern"))), self.title)
        return shlex.join(map(str, value)) if isinstance(value, list) else str(value)

    @property
    def paths(self) -> list[str]:
        named = [place.get("path") for place in (*self._items("locations"), *self._items("content"))]
        named += map(self.arguments.get, _PATH_NAMES)
        return list(dict.fromkeys(path for path in named if path and isinstance(path, str)))

    @property
    def diff(self) -> str:
        lines: list[str] = []
        for item in self._items("content"):
            if item.get("type") == "diff":
                old, new = (str(item.get(side) or "").splitlines() for side in ("oldText", "newText"))
                lines += difflib.unified_diff(old, new, str(item.get("path")), str(item.get("path")), lineterm="")
        return "\n".join(lines) or str(self.arguments.get("diff", ""))

    def as_tool_call(self) -> ToolCall:
        name = self.title if self.title.replace("-", "_").isidentifier() else self.kind
        path = {"path": self.paths[0]} if self.paths and self.kind != "execute" else {}
        return ToolCall(id=self.id, name="bash" if self.kind == "execute" else name, arguments=path | self.arguments)

    def result(self) -> tuple[Outcome, Output]:
        if self.refusal:
            return "refused", Output(self.refusal)
        if self.fields.get("title") == "Invalid Tool":  # OpenCode's stand-in for a tool that it does not offer.
            return "refused", Output(str(self.arguments.get("error", self._text())))
        raw = table_in(self.fields, "rawOutput")
        codes = (table_in(raw, "metadata").get("exit"), raw.get("exit_code"), raw.get("exitCode"))
        code = next((code for code in codes if isinstance(code, int)), None)
        killed = table_in(raw, "metadata").get("exit", 0) is None
        failed = self.fields.get("status") != "completed" or code or killed
        # Some agents read and search by running a program. Only an exit code makes a call a command in the fold.
        return "failed" if failed else "ok", Output(self._text(), exit_code=code if self.kind == "execute" else None)

    def _text(self) -> str:
        raw = self.fields.get("rawOutput")
        if isinstance(output := table_in(raw).get("output", raw), str):
            return output
        texts = [str(table_in(item, "content").get("text", "")) for item in self._items("content")]
        return "\n".join(filter(None, texts)) or (json.dumps(raw, ensure_ascii=False) if raw else "")

    def _items(self, name: str) -> list[Document]:
        items: Any = self.fields.get(name)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
