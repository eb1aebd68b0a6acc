"""The tools that change files: write, edit and apply_patch."""

import re
from collections.abc import Callable
from typing import Self

from pydantic import Field, model_validator

from sidecar.core.domain.errors import Refused, ToolFailed
from sidecar.core.domain.values import ToolCall
from sidecar.core.redaction.redactor import Redactor, placeholder_spans
from sidecar.core.tools.base import Arguments, Tool, tool
from sidecar.core.tools.write_guards import FileChanger, Files, existing
from sidecar.core.workspace.files.codex_patch import PatchedFile, added_text, parse_patch, patched
from sidecar.core.workspace.files.editing import bytes_like, edited, rewritten, text_of
from sidecar.core.workspace.files.matching import changed_lines
from sidecar.core.workspace.files.state import Move, State

_WRITE = "Create a file, or replace one that you have read."
_EDIT = "Replace exact text, found once, in a file that you have read. Shows the result."
_PATCH = "Apply a `*** Begin Patch` patch, whole or not at all, to files that you have read with `read`."
_TRAINED_ON_PATCHES = re.compile(r"(?:^|/)(?:gpt-(?:[5-9]|4\.1|oss)|codex)")


class Write(Arguments):
    path: str
    content: str


class Replacement(Arguments):
    old_string: str
    new_string: str
    replace_all: bool = False


class Edit(Arguments):
    path: str
    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool = False
    edits: list[Replacement] = Field([], description="Several changes, in order; all or none")

    @model_validator(mode="after")
    def _as_list(self) -> Self:
        if self.old_string is not None and self.new_string is not None:
            self.edits.insert(0, Replacement(**self.model_dump(include=set(Replacement.model_fields))))
        elif self.old_string or self.new_string or self.replace_all or not self.edits:
            raise ValueError("give old_string and new_string, or edits")
        return self


class Patch(Arguments):
    patch: str


def edit_tools(changer: FileChanger, redact: Redactor, model: str) -> list[Tool]:
    def with_text(state: State | None, change: Callable[[str], str]) -> State:
        data, mode = state or (b"", None)
        old = text_of(data)
        new = bytes_like(data, change(old))
        if b"\0" in data + new:  # No diff could show the change.
            raise ToolFailed("Only text can be written, and text holds no NUL character.")
        return State(new, mode)

    def shown(move: Move) -> str:
        if not (move.before and move.after):
            return ""
        return changed_lines(
            *(redact(state.data.decode("utf-8-sig", "replace")) for state in (move.before, move.after))
        )

    async def write(call: ToolCall, arguments: Write) -> str:
        def rewrite(files: Files) -> None:
            path = arguments.path
            files[path] = with_text(files[path], lambda old: rewritten(old, redact.restore(arguments.content, old)))

        return await changer.change(call.id, [arguments.path], rewrite)

    async def edit(call: ToolCall, arguments: Edit) -> str:
        def replace_each(old: str) -> str:
            # The match is made in the text as the model saw it, so that trial and error cannot spell out a secret.
            text = redact(old)
            for number, each in enumerate(arguments.edits, 1):
                # A few lines that it read may have had more hidden than the whole file has.
                as_read = redact.restore(each.old_string, text)
                sought = next((s for s in (each.old_string, as_read) if s in text), None) or redact(each.old_string)
                try:
                    text = edited(text, sought, each.new_string, every=each.replace_all, whole=placeholder_spans(text))
                except Refused as error:
                    which = f"Change {number} of {len(arguments.edits)}: " * (len(arguments.edits) > 1)
                    raise ToolFailed(f"{arguments.path} was not changed. {which}{error}") from error
            return redact.restore(text, old)

        def rewrite(files: Files) -> None:
            files[arguments.path] = with_text(existing(arguments.path, files[arguments.path]), replace_each)

        return await changer.change(call.id, [arguments.path], rewrite, shown)

    def patch_one(files: Files, file: PatchedFile) -> None:
        if file.action == "Add":
            files[file.path] = with_text(
                files[file.path], lambda old: rewritten(old, redact.restore(added_text(file), old))
            )
            return
        state, files[file.path] = existing(file.path, files[file.path]), None
        if file.action == "Update":
            files[file.moved_to or file.path] = with_text(
                state, lambda old: rewritten(old, redact.restore(patched(redact(old), file), old))
            )

    async def apply_patch(call: ToolCall, arguments: Patch) -> str:
        patches = parse_patch(arguments.patch)

        def rewrite(files: Files) -> None:
            for file in patches:
                patch_one(files, file)

        paths = [path for file in patches for path in (file.path, file.moved_to) if path]
        return await changer.change(call.id, paths, rewrite, shown)

    tools = [tool("write", _WRITE, Write, write, permission="edit"), tool("edit", _EDIT, Edit, edit, permission="edit")]
    if _TRAINED_ON_PATCHES.search(model):
        tools.append(tool("apply_patch", _PATCH, Patch, apply_patch, permission="edit"))
    return tools
