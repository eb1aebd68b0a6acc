"""The demo: the real program, run in a throwaway home and project against a scripted model."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from sidecar.core.admin.demo_model import scripted_models
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.fold_frame import split_folds
from sidecar.core.system import python_module
from sidecar.core.workspace.sandbox.confinement import obstacle

BEFORE = "def total(prices):\n    return sum(prices)\n"
CART = "def total(prices, discount):\n    subtotal = sum(prices)\n    return int(subtotal * (100 - discount) / 100)\n"
CONVERSATION = [
    ("user", "Add a percentage discount to the cart."),
    ("assistant", "Done: total() in cart.py now takes a discount and returns the exact price."),
]
_KEPT_VARIABLES = ("PATH", "LANG", "SYSTEMROOT", "COMSPEC", "PATHEXT", "PROGRAMFILES")


def run_demo() -> Iterator[str]:
    yield (
        "This tour runs Sidecar's real worker, tools, log, fold and replay in a temporary project and store.\n"
        "The model is scripted: its words were written beforehand, and no key or network is used."
    )
    with TemporaryDirectory(prefix="sidecar-demo-", ignore_cleanup_errors=True) as place, scripted_models() as config:
        home = Path(place).resolve()
        project = _set_the_stage(home, config)
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ} | {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "SIDECAR_DATA_DIR": str(home / "data"),
            "SIDECAR_NO_UPDATE_CHECK": "1",
        }

        def sidecar(why: str, *arguments: str) -> str:
            command = [*python_module("sidecar.frontends.cli.main"), *arguments]
            done = subprocess.run(
                command,
                cwd=project,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            if done.returncode:
                raise Refused(f"The demo failed at `sidecar {shlex.join(arguments)}`:\n{done.stdout}")
            return f"# {why}\n$ sidecar {shlex.join(arguments)}\n{done.stdout}"

        if _commit_the_old_cart(project, environment):
            # The scripted proof only calls total(), so it needs no sandbox where there is none.
            anywhere = ("--no-sandbox",) if obstacle() else ()
            review = ("review", "--model", "scripted/reviewer", "--session-dir", "../transcripts", *anywhere)
            yield sidecar("Review Claude's change, and reproduce what is found", *review)
            yield sidecar("Make the finding's fix", "apply", "last", "--finding", "1")
            yield sidecar("Run the proof again, with no model", "review", "--recheck", "last", *anywhere)
            yield sidecar("Take the fix back", "undo", "last")
        else:
            yield "A review needs git, which does not work here, so the tour leaves it out."
        fork = ("--session-dir", "../transcripts", "--prompt", "Check the change that Claude just made")
        yield (shown := sidecar("Fork Claude's conversation", "start", "--no-ui", "--model", "scripted/fixer", *fork))
        session_id = split_folds(shown)[0][0].session_id
        yield sidecar("See what it changed", "read", session_id, "--diff")
        yield sidecar("Audit every step", "replay", session_id)
        yield sidecar("Ask a council", "council", "--models", "scripted/careful,scripted/hasty", *fork)
        yield sidecar("Take the change back", "undo", session_id)
        yield sidecar("Check the log", "replay", "--verify")
    yield "That was a scripted model. For a real one, run `sidecar setup`, then `sidecar review` or `sidecar ask …`."


def _commit_the_old_cart(project: Path, environment: dict[str, str]) -> bool:
    """So that Claude's change is the uncommitted work. False without git."""
    if not (program := shutil.which("git")):
        return False
    (project / "cart.py").write_text(BEFORE, encoding="utf-8")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the cart"]):
        command = [program, "-c", "user.name=Demo", "-c", "user.email=demo@example.com", *words]
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True)
    (project / "cart.py").write_text(CART, encoding="utf-8")
    return not done.returncode


def _set_the_stage(home: Path, config: object) -> Path:
    project = home / "shop"
    records = [
        {
            "type": role,
            "uuid": f"record-{number}",
            "parentUuid": f"record-{number - 1}" if number else None,
            "cwd": str(project),
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        for number, (role, text) in enumerate(CONVERSATION)
    ]
    files = {
        project / "cart.py": CART,
        home / ".config" / "sidecar" / "config.json": json.dumps(config),
        home / "transcripts" / "demo.jsonl": "".join(json.dumps(record) + "\n" for record in records),
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")
    return project
