"""The fetch tool."""

from functools import partial

from sidecar.core.domain.errors import ToolRefused
from sidecar.core.domain.values import ToolCall
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.tools.base import Arguments, Tool, tool
from sidecar.core.tools.web.fetching import NotPublic, Web


class Fetch(Arguments):
    url: str


def fetch_tools(approvals: Approvals) -> list[Tool]:
    async def fetch(call: ToolCall, arguments: Fetch) -> str:
        try:
            return await Web().fetch(arguments.url, partial(approvals.permit, call.id, "fetch"))
        except NotPublic as error:
            raise ToolRefused(str(error)) from error

    return [tool("fetch", "Get a public web page as text.", Fetch, fetch, permission="fetch", parallel=True)]
