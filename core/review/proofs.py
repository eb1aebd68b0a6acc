"""Running a proof, and telling one that exercises code from one that only reads it."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from sidecar.core.agents.command_line import commands_in
from sidecar.core.config.settings import Settings
from sidecar.core.context.limits import clip
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import ProofRun, RunTarget
from sidecar.core.redaction.redactor import Redactor
from sidecar.core.workspace.copy.throwaway import Copy, run_script, throwaway_copy

PROOF_SECONDS = 90
OUTPUT_CHARS = 6000

_SEARCHES = "grep egrep fgrep rg ag ack sed awk cat head tail diff cmp wc find ls git jq"
_INERT = "test [ [[ echo printf exit true false set cd cut sort uniq tr"
# Languages that refuse a whole file for a syntax error at its end.
_LOADED_WHOLE = (
    ".py .js .mjs .cjs .jsx .ts .tsx .rb .go .rs .c .cc .cpp .h .hpp .java .kt .cs .swift .scala .lua .dart .ex"
    " .exs .mts .cts .cxx .pl .pm .zig .hs"
)
_RUN_BY_LINE = (".sh", ".bash")


async def run_proof(
    settings: Settings,
    code: Copy,
    session_id: str,
    proof: str,
    on: RunTarget,
    files: Mapping[str, bytes],
    seconds: float,
    redact: Redactor,
) -> ProofRun:
    """In a copy of `code` that no other run has touched, with `files` written over it."""
    async with throwaway_copy(code, session_id, sandbox=code.sandbox) as trial:
        for path, data in files.items():
            if (file := trial.folder / path).resolve() != file:
                raise Refused(f"{path} is reached through a link, which a fix may not follow.")
            file.write_bytes(data)
        result = await run_script(settings, trial, proof, seconds, redact)
    output = clip(redact(result.output.replace(str(trial.top), str(trial.original))), OUTPUT_CHARS)
    return ProofRun(on=on, exit_code=result.exit_code, timed_out=result.timed_out, output=output)


def only_searches(proof: str) -> bool:
    """Whether it searches text and starts no other program, or asks Python for the source."""
    if "inspect" in proof and "getsource" in proof:
        return True
    script = "\n".join(line for line in proof.splitlines() if not line.lstrip().startswith("#"))
    programs = {command.split()[0] for command in commands_in(script) if command.strip()} - {">"}
    return not programs.isdisjoint(_SEARCHES.split()) and programs.issubset(f"{_SEARCHES} {_INERT}".split())


def made_unloadable(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """A proof that runs these files now fails, and one that only reads them as text does not notice."""
    junk = b"\n)]} made_unloadable_by_sidecar\n"
    suffixes = {path: PurePosixPath(path).suffix for path in files}
    return {
        path: junk * (suffixes[path] in _RUN_BY_LINE) + data + junk * (suffixes[path] in _LOADED_WHOLE.split())
        for path, data in files.items()
    }
