"""One tool of an MCP server, as a run may use it."""

import base64
import json
import re
from functools import cached_property
from typing import Any

from mcp import types

from sidecar.core.agents.permissions import Permission, decide
from sidecar.core.context.limits import clip
from sidecar.core.domain.errors import ToolFailed, ToolRefused
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.json_arguments import with_json_read
from sidecar.core.domain.values import ToolCall
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.base import Output, Tool
from sidecar.core.tools.mcp_client.connection import ServerConnection
from sidecar.core.tools.mcp_client.notices import rule_name

LONGEST_NAME = 64
LONGEST_DESCRIPTION = 2000
LARGEST_IMAGE = 5_000_000  # In base64, as providers count.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class RemoteTool:
    def __init__(
        self, journal: Journal, approvals: Approvals, connection: ServerConnection, listed: types.Tool, hide: Redactor
    ) -> None:
        self._journal, self._approvals, self._connection, self._listed, self._hide = (
            journal,
            approvals,
            connection,
            listed,
            hide,
        )
        server, claude = connection.server, approvals.guard.permissions
        self.name = _model_name(f"mcp__{server.name}__{listed.name}")
        self.reads_only = bool(listed.annotations and listed.annotations.read_only_hint)
        self.permission: Permission = "mcp_read" if self.reads_only else "mcp_write"
        self._subject = rule_name(server.name, listed.name)
        self.words = f"{server.name} {listed.name}".lower()

        self.refusal: str | None = None
        self.untrusted, self._asks = False, claude.asks_mcp(server.name, listed.name)
        if claude.denies_mcp(server.name, listed.name):
            self.refusal = f"Claude's settings deny {self.name}."
        elif decide(journal.run.agent, self.permission, self._subject) == "deny":
            self.refusal = f"The {journal.run.agent.name} agent cannot use {self.name}."
        elif self._asks and journal.run.mode == "headless":
            self.refusal = f"Claude's settings ask before {self.name}, and nobody can be asked headless."
        elif journal.run.mode == "headless" and not (self.reads_only or server.trusted):
            self.untrusted = not claude.allows_mcp(server.name, listed.name)
            if self.untrusted:
                self.refusal = f"{self.name} may change things, and the user has not allowed it in a headless session."

    @cached_property
    def description(self) -> str:
        return clip(self._redact(self._listed.description or self._listed.name), LONGEST_DESCRIPTION)

    @cached_property
    def schema(self) -> dict[str, Any]:
        return dict(self._redact(self._listed.input_schema))

    def as_text(self) -> str:
        return f"{self.name}: {self.description}\nArguments: {json.dumps(self.schema, ensure_ascii=False)}"

    def as_tool(self) -> Tool:
        async def call(call: ToolCall) -> Output:
            return await self.call(call.id, call.arguments)

        return Tool(self.name, self.description, self.schema, self.permission, call, parallel=self.reads_only)

    async def call(self, call_id: str, arguments: dict[str, Any]) -> Output:
        if self.refusal:
            raise ToolRefused(self.refusal)
        arguments = with_json_read(arguments, self._listed.input_schema)
        shown = json.dumps(arguments, indent=2, ensure_ascii=False)
        await self._approvals.permit(call_id, self.permission, self._subject, shown, always_ask=self._asks)
        try:
            result = await self._connection.call(self._listed.name, arguments)
        except ToolFailed as error:
            raise ToolFailed(self._hide(str(error))) from error
        texts, media = [], []
        for block in result.content:
            if (
                isinstance(block, types.ImageContent)
                and block.mime_type in _IMAGES
                and len(block.data) <= LARGEST_IMAGE
            ):
                media.append((base64.b64decode(block.data), block.mime_type))
            texts.append(_text_of(block))
        if not texts and result.structured_content is not None:
            texts.append(json.dumps(result.structured_content, ensure_ascii=False))
        return Output(self._hide("\n".join(texts)), failed=bool(result.is_error), media=media)

    def _redact(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._redact(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._redact(item) for item in value]
        return self._journal.redact(self._hide(value)) if isinstance(value, str) else value


def _model_name(name: str) -> str:
    """One that every provider takes. A name that had to be changed gets a digest, so that it stays its own."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= LONGEST_NAME:
        return name
    return f"{plain[: LONGEST_NAME - 7]}_{blob_id(name.encode(errors='replace'))[:6]}"


def _text_of(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}: {block.uri}]"
    if isinstance(block, types.EmbeddedResource):
        resource = block.resource
        return resource.text if isinstance(resource, types.TextResourceContents) else f"[Binary: {resource.uri}]"
    return f"[{block.mime_type}]"
