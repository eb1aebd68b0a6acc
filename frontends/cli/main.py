"""The `sidecar` program. The API loads core only when a command runs, so that `--help` is instant."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from sidecar.core.domain.errors import Refused
from sidecar.core.version import VERSION
from sidecar.frontends.cli import (
    about,
    ask,
    auto,
    changes,
    council,
    demo,
    export,
    reading,
    replay,
    resume,
    review,
    setup,
    start,
    steering,
    subagent,
    upkeep,
    usage,
    window,
)
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.options import GroupedCommands, PlainHelpCommand
from sidecar.frontends.cli.output import note

COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Ask another model": {
        "ask": ask.ask,
        "review": review.review,
        "start": start.start,
        "council": council.council,
        "resume": resume.resume,
        "continue": resume.continue_,
    },
    "Follow a running session": {
        "wait": steering.wait,
        "send": steering.send,
        "fold": steering.fold,
        "abort": steering.abort,
        "open": window.open_,
    },
    "Look at sessions": {
        "list": reading.list_,
        "read": reading.read,
        "replay": replay.replay,
        "usage": usage.usage,
        "export": export.export,
    },
    "Take or drop a session's changes": {
        "apply": changes.apply,
        "undo": changes.undo,
    },
    "Set up": {
        "setup": setup.setup,
        "auto": auto.auto,
        "models": about.models,
        "doctor": about.doctor,
        "update": about.update,
        "demo": demo.demo,
        "guide": about.guide,
        "mcp": about.mcp,
    },
    "Look after the store": {
        "delete": upkeep.delete,
        "prune": upkeep.prune,
        "import": upkeep.import_,
    },
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sidecar {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", "-v", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fork a Claude conversation to another model, let it work, and fold the result back."""
    if os.environ.get("LOG_LEVEL"):
        sidecar().set_up_logging()


def _only_listed() -> None: ...


def build_app(words: Sequence[str] = ()) -> typer.Typer:
    """Given a command line, only the commands that it names get their options: Typer takes long to read them all."""
    app = typer.Typer(
        name="sidecar",
        cls=GroupedCommands,
        callback=_root,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for job, commands in COMMANDS.items():
        for name, command in commands.items():
            register = app.command(name, cls=PlainHelpCommand, help=command.__doc__, rich_help_panel=job)
            register(command if name in words or not words else _only_listed)
    app.add_typer(subagent.app, name="subagent", rich_help_panel="Ask another model")
    return app


def main() -> None:
    gc.set_threshold(200_000)  # Collecting while libraries load costs a tenth of a short command.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        build_app(sys.argv[1:])(prog_name="sidecar")
    except (Refused, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
    finally:
        _mention_update()
        gc.freeze()  # Spares the interpreter a last collection on its way out.


def _mention_update() -> None:
    if sys.stderr.isatty() and (notice := sidecar().setup.update_notice()):
        note(notice)


if __name__ == "__main__":
    main()
