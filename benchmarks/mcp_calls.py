"""How long the MCP server takes to answer, as the official client sees it over stdio.

python -m benchmarks.mcp_calls [--runs N] [--turns N]

Each start forks a conversation that is found by its tool-use id. The model is the scripted one, on loopback.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.mcp_server.client import connect
from tests.support.environment import scratch_environment
from tests.support.program import Program
from tests.support.provider import Provider
from tests.support.transcripts import Transcript

TARGETS = {"sidecar_start": 150, "sidecar_status": 30, "sidecar_read": 30}  # Milliseconds.
THINKING_SECONDS = 2  # Claude takes at least this long to make its first call.


def measure(folder: Path, provider: Provider, runs: int, turns: int) -> dict[str, list[float]]:
    home, project = folder / "home", folder / "shop"
    project.mkdir()
    claude = Transcript(home, project)
    for turn in range(turns):
        claude.prompt(f"Why does test {turn} fail?").bash("pytest", "cart.py:2: AssertionError\n" * 40)
        claude.answer("The total forgets the tax. " * 20)
    times = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        times[name].append((time.perf_counter() - began) * 1000)

    with connect(Program(project, scratch_environment(home) | provider.environment("openrouter"))) as server:
        server.tools()
        time.sleep(THINKING_SECONDS)
        for _ in range(runs):
            call_id = claude.call("mcp__sidecar__sidecar_start", {})
            with timed("sidecar_start"):
                task = server.start(tool_use_id=call_id)
            claude.result(call_id, task)
            assert "**Status:** complete" in server("wait", taskIds=[task])
            for tool in ("status", "read"):
                with timed(f"sidecar_{tool}"):
                    server(tool, taskId=task)
            time.sleep(0.5)  # The worker exits.
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--turns", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Provider() as provider:
        times = measure(Path(folder).resolve(), provider, options.runs, options.turns)
    print(f"{'ms':16}{'first':>8}{'median':>8}{'worst':>8}{'target':>8}")
    for name, samples in times.items():
        print(f"{name:16}{samples[0]:8.1f}{statistics.median(samples):8.1f}{max(samples):8.1f}{TARGETS[name]:8}")
    raise SystemExit(any(statistics.median(times[name]) > target for name, target in TARGETS.items()))


if __name__ == "__main__":
    main()
