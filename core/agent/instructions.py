"""The system prompt, put together from the Markdown files in prompts/."""

from pathlib import Path
from string import Template

from sidecar.core.agent.rights import offers
from sidecar.core.config.redaction import Redactor
from sidecar.core.context.clip import clip
from sidecar.core.events import Forked
from sidecar.core.paths import repository_root
from sidecar.core.values import Agent

RULES_CHARS = 24_000
_RULES_FILES = ("claude.md", ".claude/claude.md", "agents.md")


def prompt(name: str, **values: str) -> str:
    text = (Path(__file__).parent / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return Template(text).substitute(values).strip()


def instructions_for(fork: Forked, window: int, redact: Redactor) -> bytes:
    if fork.role == "checker":
        ending = [prompt("checker")]
    else:
        mode = "headless" if fork.role == "subagent" else fork.mode
        ending = [prompt(mode), prompt(fork.summary_length), prompt("member") if fork.role == "member" else ""]
    paragraphs = [
        prompt("base", folder=fork.project),
        prompt("assistant" if fork.client == "cowork" else "engineer"),
        "" if may_write(fork.agent) else prompt("read_only"),
        redact(fork.agent.prompt),
        *ending,
        clip(redact(_project_rules(Path(fork.project))), min(RULES_CHARS, window // 2)),
    ]
    return "\n\n".join(filter(None, paragraphs)).encode(errors="replace")


def _project_rules(folder: Path) -> str:
    """From the folder up to its repository's root, outermost first. A link cannot bring in a file from elsewhere."""
    root = repository_root(folder) or folder
    texts: dict[str, str] = {}
    for place in reversed([folder, *folder.parents][: len(folder.relative_to(root).parts) + 1]):
        for name in _RULES_FILES:
            for file in place.glob("".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in name)):
                if file.is_file() and file.resolve().is_relative_to(root):
                    text = file.read_text(encoding="utf-8-sig", errors="replace").strip()
                    texts.setdefault(text, file.relative_to(root).as_posix())
    return "\n\n".join(f"The project's own rules, from {name}:\n\n{text}" for text, name in texts.items() if text)


def may_write(agent: Agent) -> bool:
    return offers(agent, "edit") or offers(agent, "bash")
