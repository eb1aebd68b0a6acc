"""The program's entry point. A launch waits on its worker's imports, so those begin before any of ours."""

import sys

lazy from sidecar.core.worker.launcher import worker_started_early
lazy from sidecar.frontends.cli.main import main as run_command
lazy from sidecar.frontends.mcp.main import main as serve


def main() -> None:
    words = sys.argv[1:]
    if words[:1] in (["start"], ["ask"], ["council"], ["continue"]) and not {"--dry-run", "--help", "-h"} & set(words):
        with worker_started_early():
            run_command()
    elif words == ["mcp"]:  # Each Claude window keeps a server, which is smaller without the command line's code.
        serve()
    else:
        run_command()
