"""Running a helper program for a tool, so that cancelling the call ends it."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

MOST_BYTES = 8 * 2**20


async def run_program(
    command: Sequence[str], folder: Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """Its exit code, and what it wrote to both streams. One that writes too much is stopped."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT
    )
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(stdin)
        process.stdin.close()
        try:
            output = await process.stdout.readexactly(MOST_BYTES)
        except asyncio.IncompleteReadError as whole:
            return await process.wait(), whole.partial.decode(errors="replace")
        return 0, output.rpartition(b"\n")[0].decode(errors="replace") + "\n[The rest was not read.]"
    finally:
        with suppress(ProcessLookupError):
            process.kill()
