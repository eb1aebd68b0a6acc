"""The MCP server, on stdio. Sessions run in their own processes, so they outlive it."""

import logging
import math
import signal
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from types import ModuleType

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sidecar.core.api import Sidecar
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.text import one_line
from sidecar.core.version import VERSION
from sidecar.frontends.mcp.arguments import ProjectInput, parse
from sidecar.frontends.mcp.caller import McpCaller
from sidecar.frontends.mcp.tools import INSTRUCTIONS, TOOLS
from sidecar.frontends.mcp.wording import in_tool_terms

HEARTBEAT_SECONDS = 10
ROOTS_SECONDS = 2


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # How Claude Code ends its servers. There is nothing to save.
    Sidecar(actor="mcp").set_up_logging()
    anyio.run(_serve)


async def _serve() -> None:
    loading = ThreadPoolExecutor(1).submit(_load_handlers)  # While the client shakes hands and Claude thinks.

    async def list_tools(_context: ServerRequestContext, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listed() for tool in TOOLS.values()])

    async def call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _result(await _call(context, params, loading))
        except Refused as error:
            return _result(in_tool_terms(error.message), failed=True)
        except OSError as error:
            return _result(str(error), failed=True)
        except Exception as error:
            logging.getLogger("sidecar.mcp").exception("%s failed", params.name)
            advice = "If Sidecar was just updated, restart Claude; otherwise run `sidecar doctor`."
            return _result(f"Sidecar failed with {type(error).__name__}. {advice}", failed=True)

    server = Server(
        "sidecar", version=VERSION, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _load_handlers() -> ModuleType:
    from sidecar.frontends.mcp import handlers  # noqa: PLC0415  # The handshake need not wait for it.

    Sidecar(actor="mcp").warm_up()
    return handlers


async def _call(context: ServerRequestContext, params: types.CallToolRequestParams, loading: Future[ModuleType]) -> str:
    tool = TOOLS.get(params.name)
    if tool is None:
        raise Refused(f"There is no tool {params.name[:60]!r}. The tools are {', '.join(TOOLS)}.")
    given = parse(tool.arguments, params.arguments or {})
    client = context.session.client_params
    tool_use_id = (context.meta or {}).get("claudecode/toolUseId")
    caller = McpCaller(
        name=client.client_info.name if client else "",
        roots=await _roots(context) if isinstance(given, ProjectInput) else (),
        tool_use_id=tool_use_id if isinstance(tool_use_id, str) else None,
    )

    def run() -> str:
        handlers = loading.result()
        text: str = getattr(handlers, tool.handler)(given, handlers.CallContext(caller, _reporter(context)))
        return text

    # Not the shared limiter: many waits at once must not starve the threads that read and write the protocol.
    return await anyio.to_thread.run_sync(run, limiter=anyio.CapacityLimiter(math.inf))


async def _roots(context: ServerRequestContext) -> list[str]:
    """Only the protocol's older versions let a server ask."""
    session = context.session
    if session.can_send_request and session.client_capabilities and session.client_capabilities.roots:
        with suppress(MCPError, ValueError), anyio.move_on_after(ROOTS_SECONDS):
            answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            return [str(root.uri) for root in answer.roots]
    return []


def _reporter(context: ServerRequestContext) -> Callable[[str], None]:
    """For a handler's thread. It sends news, and now and then a sign of life."""
    began = sent_at = time.monotonic()
    last = ""

    def report(message: str) -> None:
        nonlocal last, sent_at
        anyio.from_thread.check_cancelled()
        if message and (message != last or time.monotonic() - sent_at > HEARTBEAT_SECONDS):
            last, sent_at = message, time.monotonic()
            anyio.from_thread.run(context.session.report_progress, sent_at - began, None, one_line(message, 200))

    return report


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    whole = text.encode(errors="replace").decode()  # A patch can hold bytes that are not UTF-8.
    return types.CallToolResult(content=[types.TextContent(type="text", text=whole)], is_error=failed)
