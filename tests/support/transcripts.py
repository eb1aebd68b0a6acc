"""Builds transcripts as Claude Code writes them. Every step is on disk at once, so a test can go on appending.

claude = Transcript(home, project).prompt("Why is the cart slow?").bash("pytest", "1 failed").answer("A loop.")
sidecar("start", ..., env=claude.shell_environment())
claude.edit(project / "cart.py", "old", "new")
"""

import base64
import json
import re
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def folder_key(project):
    """Written apart from the product's own, so that each checks the other. Long paths are not shortened."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", str(project))


def image_block(data=PNG, media_type="image/png"):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}


class Transcript:
    """Set `clock` (epoch seconds) to date the records that follow, and `leaf` to an earlier value to rewind."""

    def __init__(self, home, project, session_id=None, *, path=None, sidechain=False):
        self.home, self.project = Path(home), Path(project)
        self.session_id = session_id or str(uuid.uuid4())
        self.path = path or self.home / ".claude" / "projects" / folder_key(project) / f"{self.session_id}.jsonl"
        self.sidechain = sidechain
        self.clock = None
        self.leaf = None
        self._prompt_id = None
        self._callers = {}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()

    def shell_environment(self):
        """What Claude Code gives the commands that it runs."""
        return {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.session_id}

    def prompt(self, text, images=()):
        self._prompt_id = str(uuid.uuid4())
        return self.user([{"type": "text", "text": text}, *map(image_block, images)] if images else text)

    def queued(self, text, mode="prompt"):
        """A message typed while Claude was working."""
        return self.record("attachment", attachment={"type": "queued_command", "prompt": text, "commandMode": mode})

    def answer(self, text):
        return self.assistant({"type": "text", "text": text})

    def turn(self, prompt, answer):
        return self.prompt(prompt).answer(answer)

    def call(self, name, arguments, call_id=None, reply_id=None):
        """Start a tool call and return its id. It is pending until `result`."""
        call_id = call_id or f"toolu_{uuid.uuid4().hex[:24]}"
        self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments}, reply_id)
        self._callers[call_id] = self.leaf
        return call_id

    def result(self, call_id, output, failed=False, **fields):
        self.leaf = self._callers.pop(call_id)
        block = {"tool_use_id": call_id, "type": "tool_result", "content": output, "is_error": failed}
        return self.user([block], **fields)

    def tool(self, name, arguments, output="", failed=False, **fields):
        return self.result(self.call(name, arguments), output, failed, **fields)

    def bash(self, command, output="", exit_code=0):
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, output, failed=bool(exit_code))

    def edit(self, path, old="old", new="new", failed=False):
        """Records the call. The file itself is left alone."""
        output = "<tool_use_error>String not found.</tool_use_error>" if failed else "The file has been updated."
        return self.tool("Edit", {"file_path": str(path), "old_string": old, "new_string": new}, output, failed)

    def write(self, path, content=""):
        return self.tool("Write", {"file_path": str(path), "content": content}, "File created.")

    def compact(self, summary, preserved=()):
        """`preserved` holds earlier values of `leaf`: the records that Claude goes on seeing."""
        old_leaf, self.leaf = self.leaf, None
        details = {"preservedMessages": {"uuids": list(preserved)}} if preserved else {}
        self.record("system", subtype="compact_boundary", logicalParentUuid=old_leaf, compactMetadata=details)
        return self.user(summary, isCompactSummary=True)

    def subagent(self):
        """The transcript of a new subagent of this session."""
        path = self.path.with_suffix("") / "subagents" / f"agent-{uuid.uuid4().hex[:17]}.jsonl"
        return Transcript(self.home, self.project, self.session_id, path=path, sidechain=True)

    def bookkeeping(self, size=100):
        message = {"role": "user", "content": "BOOKKEEPING".ljust(size, ".")}
        return self.line({"type": "api-request-blob", "sessionId": self.session_id, "message": message})

    def user(self, content, **fields):
        return self.record("user", promptId=self._prompt_id, message={"role": "user", "content": content}, **fields)

    def assistant(self, block, reply_id=None, **fields):
        message = {"id": reply_id or f"msg_{uuid.uuid4().hex[:24]}", "role": "assistant", "content": [block]}
        return self.record("assistant", message=message, **fields)

    def record(self, kind, **fields):
        parent, self.leaf = self.leaf, str(uuid.uuid4())
        moment = datetime.fromtimestamp(time.time() if self.clock is None else self.clock, UTC)
        return self.line(
            {
                "parentUuid": parent,
                "isSidechain": self.sidechain,
                **fields,
                "type": kind,
                "uuid": self.leaf,
                "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "cwd": str(self.project),
                "sessionId": self.session_id,
            }
        )

    def line(self, record):
        return self.raw(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self
