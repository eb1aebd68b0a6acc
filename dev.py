"""Sets up .venv on first use, then runs the tests or any sidecar command from this checkout.

python3 dev.py demo        # or start, list, ...
python3 dev.py tools       # also install the window's Qt and the npm programs that some tests drive
python3 dev.py test        # further arguments go to pytest
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")


def is_for_this_python() -> bool:
    settings = VENV / "pyvenv.cfg"
    return settings.exists() and f"= {sys.version_info.major}.{sys.version_info.minor}" in settings.read_text()


def install(target: str) -> None:
    """Again whenever the dependencies or Python's version change."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed{target}"
    if is_for_this_python() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv; the first time takes a minute or two.", file=sys.stderr, flush=True)
    if not is_for_this_python():
        venv.create(VENV.resolve(), clear=True, with_pip=True, symlinks=sys.platform != "win32")
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", "constraints.txt", "--editable", target], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed; pip's message is above.")
    stamp.write_bytes(wanted)


def install_tools() -> int:
    """Their install scripts run the programs themselves, so those get a scratch home and none of our keys."""
    kept = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith((*kept, "NPM_CONFIG_"))}
    packages = (ROOT / "tests" / "tools.txt").read_text(encoding="utf-8").split()
    npm = [shutil.which("npm") or "npm", "install", "--prefix", ROOT / ".tools", "--no-audit", "--no-fund"]
    with tempfile.TemporaryDirectory() as home:
        environment |= {"HOME": home, "USERPROFILE": home}
        return subprocess.call([*npm, "--userconfig", Path.home() / ".npmrc", *packages], env=environment)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036 - this runs before any installer can check
        sys.exit("Sidecar needs Python 3.15 or later.")
    if not (ROOT / ".dev" / "sidecar" / "core").is_dir():
        sys.exit("This checkout has no symlinks. Clone it again with `git clone -c core.symlinks=true`.")
    if arguments == ["tools"]:
        install(".[dev,gui]")
        return install_tools()
    if arguments[:1] == ["test"]:
        install(".[dev]")
        pytest = [PROGRAMS / "python", "-m", "pytest", "-n", "auto", *arguments[1:]]
        # Without bytecode, each of pytest's workers would compile all the test files.
        return subprocess.call(pytest, cwd=ROOT, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
    install(".")
    return subprocess.call([PROGRAMS / "sidecar", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
