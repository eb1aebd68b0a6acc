"""Writes tests/transcripts anew, by having the real Claude Code talk to the scripted provider.

python -m tests.support.record_transcripts
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.environment import CLAUDE_OFFLINE, ROOT, need, scratch_environment
from tests.support.provider import Call, Provider, Reply, call
from tests.support.transcripts import PNG, folder_key

LONGEST_CLIENT_TEXT = 120


def conversations(project):
    """By name, each prompt with the model's replies to it. Words in capitals are what the tests look for."""
    cart = str(project / "cart.py")
    return {
        "tools": {
            "OUR_PROMPT": [
                call("Read", file_path=cart),
                call("Edit", file_path=cart, old_string="OUR_OLD", new_string="OUR_NEW"),
                call("Bash", command="printf 'OUR_%s' FAILURE; exit 3"),
                "OUR_ANSWER",
            ]
        },
        "parallel": {
            "OUR_PROMPT": [
                Reply(calls=[Call("Bash", {"command": f"printf 'OUR_%s' {word}"}) for word in ("FIRST", "SECOND")]),
                "OUR_ANSWER",
            ]
        },
        "image": {"OUR_PROMPT": [call("Read", file_path=str(project / "logo.png")), "OUR_ANSWER"]},
        "resumed": {"OUR_PROMPT": ["OUR_ANSWER"], "OUR_FOLLOW_UP": ["OUR_LAST_WORD"]},
        "compacted": {"OUR_PROMPT": ["OUR_ANSWER"], "/compact": ["OUR_SUMMARY"], "OUR_FOLLOW_UP": ["OUR_LAST_WORD"]},
    }


def without_client_text(value):
    """Claude Code's own prompts are long, and are not ours to publish."""
    if isinstance(value, dict):
        return {key: without_client_text(item) for key, item in value.items() if key not in ("tools", "skills")}
    if isinstance(value, list):
        return [without_client_text(item) for item in value]
    if isinstance(value, str) and len(value) > LONGEST_CLIENT_TEXT:
        return " ".join(re.findall(r"</?[a-z-]+>|OUR_\w+|/compact", value)) or "[CLIENT_TEXT]"
    return value


def record(name, folder):
    home, project = folder / "home", folder / "shop"
    project.mkdir()
    (project / "cart.py").write_text("total = 'OUR_OLD'\n")
    (project / "logo.png").write_bytes(PNG)
    with Provider() as model:
        environment = scratch_environment(home) | model.environment("anthropic") | CLAUDE_OFFLINE
        for number, (prompt, replies) in enumerate(conversations(project)[name].items()):
            model.script(*replies)
            options = [
                "--permission-mode",
                "default",
                "--allowedTools",
                "Bash,Read,Edit",
                *["--continue"] * (number > 0),
            ]
            command = [need("claude"), "-p", *options]
            subprocess.run(command, input=prompt, cwd=project, env=environment, text=True, check=True)
    [transcript] = home.glob(".claude/projects/*/*.jsonl")
    text = transcript.read_text().replace(str(folder), "/home/dev").replace(folder_key(folder), "-home-dev")
    records = [each for each in map(json.loads, text.split("\n")[:-1]) if not each["type"].startswith("api-request")]
    for each in records:
        if each["type"] == "attachment":  # They describe the machine. Only their place in the tree matters here.
            each["attachment"] = {"type": each["attachment"]["type"]}
            each.pop("rendered", None)
    lines = [json.dumps(without_client_text(each), separators=(",", ":")) for each in records]
    (ROOT / "tests" / "transcripts" / f"{name}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for name in conversations(Path()):
        record(name, folder := Path(tempfile.mkdtemp()).resolve())
        shutil.rmtree(folder)
