"""Showing progress until sessions end, and then their folds."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer
lazy from rich.console import Console  # Rich is slow to load.
lazy from rich.text import Text

from sidecar.core.domain.fold_frame import MARK
from sidecar.core.domain.session import Session
from sidecar.core.domain.text import one_line, printable
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result, result_json
from sidecar.frontends.shared.metadata import session_json
from sidecar.frontends.shared.sentences import fold_or_activity
lazy from sidecar.frontends.cli.fold_display import show_fold  # Rich is slow to load.

PLAIN_ACTIVITY_SECONDS = 30
PARTIAL_EXIT_CODE = 4
_EXIT_CODES = {"complete": 0, "running": 0, "error": 3, "crashed": 3, "partial": PARTIAL_EXIT_CODE, "aborted": 5}


class Signals:
    """Notes Ctrl-C and SIGTERM, so that they are acted on between steps and never in the middle of one."""

    def __init__(self) -> None:
        self.received: int | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self.received = number


def watch(prefixes: Sequence[str], signals: Signals, *, owns: str | None = None) -> list[Session]:
    """`owns` is the mode of a session that this command started. Only such a one is aborted by a signal."""
    with _display() as show:
        for progress in sidecar().follow(*prefixes, from_start=owns is not None):
            running = [session for session in progress.sessions if session.running]
            show(progress.lines, "; ".join(session.activity or "" for session in running))
            if (received := signals.received) and running:
                if owns is None or (owns == "interactive" and received == signal.SIGTERM):
                    note(f"Stopped waiting. The session goes on: `sidecar wait {' '.join(s.id for s in running)}`.")
                    raise typer.Exit(128 + received)
                cause = "Ctrl-C" if received == signal.SIGINT else "SIGTERM"
                sidecar().session(running[0].id).abort(f"It was aborted by {cause}.")
                signals.received = None
    return progress.sessions


def print_folds(sessions: Sequence[Session], as_json: bool, *, as_list: bool = False) -> None:
    handles = [sidecar().session(session.id) for session in sessions]
    if as_json:
        results = list(map(session_json, handles))
        result_json(results if as_list else results[0])
    else:
        for number, handle in enumerate(handles):
            print("\n" * bool(number), end="")
            print_fold(fold_or_activity(handle))
    raise typer.Exit(exit_code(*sessions))


def print_fold(fold: str) -> None:
    if sys.stdout.isatty() and MARK in fold:
        show_fold(fold)
    else:
        result(fold)


def exit_code(*sessions: Session) -> int:
    """Of several, the lowest failure: an error says more than a stop."""
    return min((code for session in sessions if (code := _EXIT_CODES[session.status])), default=0)


@contextmanager
def _display() -> Iterator[Callable[[list[str], str], None]]:
    began = spoke = time.monotonic()

    def plainly(lines: list[str], activity: str) -> None:
        nonlocal spoke
        if lines or time.monotonic() - spoke > PLAIN_ACTIVITY_SECONDS:
            note("\n".join(lines) or f"Still {activity}")
            spoke = time.monotonic()

    if not sys.stderr.isatty():
        yield plainly
        return
    console = Console(stderr=True, highlight=False)
    with console.status("") as status:

        def live(lines: list[str], activity: str) -> None:
            for line in lines:
                console.print(Text(printable(line), style="dim"))
            status.update(Text(f"{one_line(activity, console.width - 12)} ({time.monotonic() - began:.0f} s)"))

        yield live
