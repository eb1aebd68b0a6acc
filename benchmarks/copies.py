"""What a copy costs to make, what a command costs beyond its own time, and what `apply` costs.

python -m benchmarks.copies [FILES]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sidecar.core.commands.apply import apply
from sidecar.core.config.reading import read_config
from sidecar.core.store.store import open_store
from sidecar.core.system.paths import session_dir
from tests.integration.files.conftest import Hand
from tests.integration.shell.helpers import commit, git, write
from tests.support.environment import scratch_environment

COMMANDS = 15
UNLOGGED = 1000


def measure(loop: asyncio.Runner, project: Path, label: str, agent: str, *, isolate: bool = False) -> Hand:
    started = time.perf_counter()
    hand = Hand(loop, project, agent, {"isolate": isolate})
    seconds = [time.perf_counter() - started]
    for _ in range(COMMANDS):
        started = time.perf_counter()
        hand("bash", command="true")
        seconds.append(time.perf_counter() - started)
    ready, first, *later = seconds
    print(f"{label}: ready in {ready:.2f} s; `true` takes {first:.3f} s, then {statistics.median(later):.3f} s")
    return hand


def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as loop:
        environment, project = scratch_environment(Path(folder, "home")), Path(folder, "shop").resolve()
        os.environ.clear()
        os.environ.update(environment)
        write(project, {f"part{n // 50}/file{n % 50}.py": f"value = {n}\n" for n in range(files)})
        git(project, "init", "-q")
        git(project, "config", "gc.auto", "0")
        commit(project)
        measure(loop, project, "In place", "build").end()
        measure(loop, project, "verify", "verify").end()
        hand = measure(loop, project, "--isolate", "build", isolate=True)
        hand("bash", command="touch made")
        hand.end()
        write(session_dir(hand.id) / "copy", {f"new/{n}.py": f"{n}\n" for n in range(UNLOGGED)})
        started = time.perf_counter()
        apply(open_store(), read_config(), hand.id, "cli")
        print(f"Applying {UNLOGGED:,} unlogged files, and removing the copy: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
