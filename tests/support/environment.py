"""The emptied environment that tests and benchmarks run in, and the outside programs that they may need."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED_TRANSCRIPTS = ROOT.parent / "shared" / "transcripts"
IN_CI = bool(os.environ.get("CI"))
CLAUDE_OFFLINE = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",  # Or on a busy machine `claude -p` begins without its MCP servers.
}
SEARCH_PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), str(ROOT / ".tools" / "node_modules" / ".bin"), os.environ.get("PATH", "")]
)
_WINDOWS_NEEDS = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT") if name in os.environ}


def scratch_environment(home):
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        **_WINDOWS_NEEDS,
        "HOME": str(home),
        "USERPROFILE": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": SEARCH_PATH,
        "LANG": "C.UTF-8",
        "SSH_CONNECTION": "none",  # On macOS and Windows, this is how there comes to be no display.
        "SIDECAR_DATA_DIR": str(home / "data"),
        "SIDECAR_NO_UPDATE_CHECK": "1",
        "CODEX_COMMAND": "no-codex-here",  # Or setup and doctor would start one that is not pointed at loopback.
    }


def missing(reason):
    """Skip for want of an outside program, except in CI, which installs them all."""
    if IN_CI:
        pytest.fail(reason)
    pytest.skip(reason)


def need(program):
    return shutil.which(program, path=SEARCH_PATH) or missing(f"{program} is not installed")
