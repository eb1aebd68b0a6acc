"""The options that commands share, and how help shows them. Values go to core as typed; the checks are there."""

from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand, TyperGroup

from sidecar.core.domain.errors import Refused
from sidecar.frontends.cli.connection import sidecar
lazy from sidecar.core.domain.options import THINKING  # It would add 3 ms to `--help`.


def _ids() -> list[str]:
    with suppress(Refused, OSError):  # The command itself will say what is at fault.
        return [session.id for session in sidecar().list().sessions]
    return []


def _thinking_levels() -> list[str]:
    return list(THINKING)


def _aliases() -> list[str]:
    with suppress(Refused, OSError):
        return sidecar().setup.alias_names()
    return []


Id = Annotated[
    str, Argument(metavar="ID", help="A session's id, any unique start of it, or `last`.", autocompletion=_ids)
]
Ids = Annotated[
    list[str],
    Argument(metavar="ID", help="Sessions' ids, or any unique starts of them.", autocompletion=_ids),
]
Cwd = Annotated[str | None, Option("--cwd", metavar="DIR", help="The project folder. Default: here.")]
# An id finds its session from any folder, but callers of the Node tool name the project all the same.
AnyCwd = Annotated[str | None, Option("--cwd", hidden=True)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Detach = Annotated[bool, Option("--detach", help="Print only the id, and return at once.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print what would be sent; call no model and store nothing.")]
Status = Annotated[
    str | None, Option("--status", metavar="S", help="running, complete, error, crashed, partial or aborted.")
]

Since = Annotated[str | None, Option("--since", metavar="AGE", help="Only the last 30m, 2h or 7d.")]
EveryProject = Annotated[bool, Option("--all", help="Every project, not only this one.")]

Text = Annotated[str | None, Argument(metavar="TEXT", help="What the model should do, in quotes.")]
Prompt = Annotated[str | None, Option("--prompt", "--briefing", metavar="TEXT", help="What the model should do.")]
PromptFile = Annotated[
    str | None, Option("--prompt-file", metavar="PATH", help="Read the prompt from a file, or from - (stdin).")
]
Files = Annotated[
    list[str] | None, Option("--file", metavar="PATH", help="Attach text, an image or a PDF; - is stdin. Repeats.")
]
Model = Annotated[
    str | None,
    Option("--model", "-m", metavar="MODEL", help="An alias, or provider/model.", autocompletion=_aliases),
]
Agent = Annotated[
    str | None,
    Option(
        "--agent", "--mode", metavar="NAME", help="chat, plan, verify, research, build, explore, general or your own."
    ),
]
Headless = Annotated[bool, Option("--no-ui", "--headless", help="Work without a window.")]
Timeout = Annotated[
    str | None, Option("--timeout", metavar="MINUTES", help="Headless time limit. Default: 15, or SIDECAR_TIMEOUT.")
]
MaxCost = Annotated[
    str | None,
    Option("--max-cost", metavar="USD", help="The most that this run may cost, children included. Default: 5."),
]
Thinking = Annotated[
    str | None,
    Option(
        "--thinking",
        metavar="LEVEL",
        help="none, minimal, low, medium (default), high or xhigh.",
        autocompletion=_thinking_levels,
    ),
]
SummaryLength = Annotated[
    str | None, Option("--summary-length", metavar="LENGTH", help="brief, normal (default) or verbose.")
]
Client = Annotated[str | None, Option("--client", metavar="NAME", help="code-local (default), code-web or cowork.")]
Engine = Annotated[
    str | None, Option("--engine", metavar="NAME", help="builtin, codex, gemini, opencode, or an agent in config.json.")
]
NoSandbox = Annotated[bool, Option("--no-sandbox", help="Run the model's commands unconfined.")]
Position = Annotated[str | None, Option("--position", metavar="SIDE", help="The window: right, left or center.")]
Isolate = Annotated[bool, Option("--isolate", help="Work on a private copy of the project.")]

ContextTurns = Annotated[
    str | None, Option("--context-turns", metavar="N", help="Send and recall only the last N turns.")
]
ContextSince = Annotated[
    str | None, Option("--context-since", metavar="AGE", help="Send and recall only the last 30m, 2h or 1d.")
]
ContextTokens = Annotated[
    str | None, Option("--context-max-tokens", metavar="N", help="The context's budget. Default: 80000.")
]
NoRefresh = Annotated[bool, Option("--no-refresh", help="Send nothing of what Claude did since.")]
NoContext = Annotated[bool, Option("--no-context", help="Read nothing of Claude's conversation.")]
SessionId = Annotated[
    str | None, Option("--session-id", "--session", metavar="ID", help="The conversation to fork. Default: current.")
]
SessionDir = Annotated[str | None, Option("--session-dir", metavar="DIR", help="A folder of <id>.jsonl transcripts.")]
CoworkProcess = Annotated[
    str | None, Option("--cowork-process", metavar="NAME", help="The Cowork session that runs in /sessions/NAME.")
]

Mcp = Annotated[list[str] | None, Option("--mcp", metavar="NAME=URL|COMMAND", help="Add an MCP server. Repeats.")]
McpConfig = Annotated[
    str | None, Option("--mcp-config", metavar="FILE", help="Add MCP servers, in Claude's or OpenCode's format.")
]
NoMcp = Annotated[bool, Option("--no-mcp", help="Inherit none of Claude's MCP servers.")]
ExcludeMcp = Annotated[list[str] | None, Option("--exclude-mcp", metavar="NAME", help="Leave a server out. Repeats.")]


class PlainHelpCommand(TyperCommand):
    """Shows arguments as other programs do. Typer writes `{ID}`, and Python's types: `ID <list[str]>`."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                if parameter.param_type_name == "argument":
                    sections["Arguments"].append((f"{parameter.metavar}{'...' * (parameter.nargs != 1)}", row[1]))
                else:
                    sections["Options"].append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class GroupedCommands(TyperGroup):
    """Lists the commands by job. Typer's own list is one long one, with each description cut to a line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        jobs: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            if not command.hidden:
                jobs.setdefault(getattr(command, "rich_help_panel", ""), []).append((name.ljust(8), command.help or ""))
        for job, rows in jobs.items():
            with formatter.section(job):
                formatter.write_dl(rows)
