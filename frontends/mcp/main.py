"""The MCP server's entry. Each Claude window keeps a server, so it loads only what stdio needs of the library."""

from sidecar.core.system.lazy_libraries import make_libraries_lazy
lazy from sidecar.frontends.mcp.server import serve


def main() -> None:
    make_libraries_lazy()
    serve()
