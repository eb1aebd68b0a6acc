"""Runs sessions on a real, tiny and badly behaved model, and checks that each ends with a true status.

micromamba create -y -p LLAMA -c conda-forge 'llama.cpp=*=cpu*'
.venv/bin/uv run benchmarks/to_gguf.py MODEL.gguf
.venv/bin/python -m benchmarks.real_model LLAMA/bin/llama-server MODEL.gguf
"""

import json
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.request import urlopen

from benchmarks.launch import conversation
from benchmarks.rig import rig
from sidecar.core.system.paths import config_file, make_private
from tests.support.program import Program, eventually

EXIT_CODES = {"complete": 0, "error": 3, "partial": 4}
WINDOW = 2048
RUNS = {
    "a plain question": ("--no-context", "--prompt", "What is the capital of France?"),
    "a task for tools": ("--no-context", "--prompt", "Call the read tool on cart.py, then say what is wrong in it."),
    "a 1 MB conversation": ("--prompt", "What did Claude do last?"),
    "rambling": ("--no-context", "--timeout", "0.5", "--prompt", "Count from 1 to 5000, writing out every number."),
    "a prompt over the window": ("--no-context", "--prompt", "Sum this up: " + "one two three four " * 2000),
    "a time limit": ("--no-context", "--timeout", "0.02", "--prompt", "Write a very long story about a cart."),
}


def check(program: Program, name: str, *arguments: str) -> str:
    done = program(*arguments, "--json", expect=None)
    if done.returncode == 1:
        print(f"{name}: refused: {done.stderr.strip()}", flush=True)
        return ""
    result = json.loads(done.stdout)
    assert done.returncode == EXIT_CODES[result["status"]]
    assert f"**Status:** {result['status']}" in result["fold"]
    assert bool(result.get("reason")) == (result["status"] != "complete")
    if result["status"] == "complete" and result["role"] != "council":
        last = program.events(result["id"], "ModelReplied")[-1]["payload"]
        assert last["finish"] == "stop"
        assert last["text"].strip() or last["calls"]
    requests = len(program.events(result["id"], "ModelAsked"))
    print(f"{name}: {result['status']} after {requests} requests. {result.get('reason', '')}", flush=True)
    return result["id"]


def main(server: str, model: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with rig() as (program, _, home):
        command = [server, "--model", model, "--port", str(port), "--ctx-size", str(WINDOW), "--parallel", "1"]
        llama = subprocess.Popen(
            [*command, "--seed", "1", "--threads", "1"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

        def is_ready() -> object:
            with suppress(OSError):
                return urlopen(f"http://127.0.0.1:{port}/health").read()
            return None

        eventually(is_ready)
        make_private(config_file().parent)
        local = {"default": "llama/smol", "providers": {"llama": {"baseUrl": f"http://127.0.0.1:{port}/v1"}}}
        config_file().write_text(json.dumps(local))
        (program.project / "cart.py").write_text("def total(prices):\n    return int(sum(prices))\n")
        conversation(home, program.project, 1)
        program.environment["SIDECAR_TIMEOUT"] = "1.5"
        first, *_ = [check(program, name, "start", "--no-ui", *options) for name, options in RUNS.items()]
        check(program, "a resume", "resume", first, "--no-ui", "--prompt", "And of Spain?")
        check(program, "a council", "council", "--models", "llama/smol,llama/smol", *RUNS["a plain question"])
        llama.kill()
        check(program, "a server that has died", "resume", first, "--no-ui")
        print(program("replay", "--verify").stdout, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
