"""What finding a command's changes adds to it.

python -m benchmarks.tracking [FILES...]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sidecar.core.runtime.tracking.tracker import Tracker
from tests.integration.shell.helpers import commit, git, write
from tests.support.environment import scratch_environment
from tests.support.run import running

TARGET_MS = {50: 10, 5000: 50, 50_000: 300}
COMMANDS = 10


async def tracked(project: Path) -> tuple[float, list[float], list[float]]:
    """Seconds for the first look, and then for each command, by the clock and in processor time."""
    elapsed, used = [], []
    async with running(project) as run:
        tracker, started = Tracker(run.journal, run.folder, run.cleanup), time.perf_counter()
        await tracker.begin()
        first_look = time.perf_counter() - started
        for number in range(COMMANDS):
            started, spent = time.perf_counter(), time.process_time()
            async with tracker.watching("call"):
                write(project, {f"part0/file{number}.py": f"{started}\n"})
            elapsed.append(time.perf_counter() - started)
            used.append(time.process_time() - spent)
    return first_look, elapsed, used


def measure(folder: Path, files: int) -> None:
    project = folder / f"shop{files}"
    write(project, {f"part{n // 50}/file{n % 50}.py": f"value = {n}\n" for n in range(files)})
    git(project, "init", "-q")
    git(project, "config", "gc.autoDetach", "false")
    commit(project)
    first_look, elapsed, used = asyncio.run(tracked(project))
    target = f"; target {TARGET_MS[files]} ms" if files in TARGET_MS else ""
    print(f"Among {files:,} files, tracking adds {statistics.median(elapsed) * 1000:.0f} ms (median{target})")
    print(f"  Of that, {statistics.median(used) * 1000:.0f} ms is processor time")
    print(f"  The first look, which is taken while the model thinks, takes {first_look:.2f} s")


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = scratch_environment(Path(folder, "home"))
        os.environ.clear()
        os.environ.update(environment)
        for files in sizes:
            measure(Path(folder).resolve(), files)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or list(TARGET_MS))
