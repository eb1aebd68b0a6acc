"""The replay command."""

import json
from textwrap import indent
from typing import Annotated, Any

import typer

from sidecar.core.domain.text import cost_words, counted
from sidecar.frontends.cli import options as o
from sidecar.frontends.cli.connection import sidecar
from sidecar.frontends.cli.output import note, result
lazy from sidecar.core.domain.events import Record
lazy from sidecar.core.results import Audit, Metadata


def replay(
    session: Annotated[str | None, typer.Argument(metavar="ID", help="Without it, the whole store.")] = None,
    at: Annotated[int | None, typer.Option(metavar="SEQ", help="Stop at this event, and show the state then.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One event a line, as JSON.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Check the log and its projections.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Rebuild the projections from the log.")] = False,
    cwd: o.AnyCwd = None,
) -> None:
    """Audit a session: what was asked, said, run and spent."""
    if rebuild:
        _report("Rebuilt", sidecar().rebuild(session), as_json)
    if verify:
        _report("Verified", sidecar().verify(session), as_json)
    if rebuild or verify:
        return
    if session is None:
        raise typer.BadParameter("name a session, or give --verify or --rebuild for the whole store.")
    found = sidecar().session(session)
    if as_json:
        print("\n".join(json.dumps(_event_json(record)) for record in found.events(at=at)))
        return
    lines = []
    for moment in found.replay(at=at):
        lines.append(f"{moment.seq:>4}  {moment.at[11:23]}  {moment.actor:<6}  {moment.headline}")
        lines += [indent(moment.detail.rstrip(), " " * 26 + "| ", lambda _: True)] if moment.detail else []
    result("\n".join([*lines, "", *_state(found.metadata(at=at))]))


def _event_json(record: Record) -> dict[str, Any]:
    return {
        "session": record.session_id,
        "seq": record.seq,
        "at": record.at,
        "type": type(record.event).__name__,
        "version": record.event.version,
        "actor": record.actor,
        "payload": record.event.model_dump(mode="json", by_alias=True),
    }


def _state(state: Metadata) -> list[str]:
    session, drift = state.session, state.drift
    changed = f"; changed since read: {', '.join(drift.changed_files)}" if drift.changed_files else ""
    conflicts = [f"{c.path} {c.what}" + (f" (by {c.who})" if c.who else "") for c in state.conflicts]
    return [
        f"Session {session.id} as of event {state.seq} (created {session.created_at}; times are UTC)",
        f"Status: {session.status}" + (f" ({why})" if (why := session.reason or session.activity) else ""),
        f"Model: {session.model}",
        f"Usage: {session.tokens('input'):,} tokens in, {session.tokens('output'):,} out; "
        f"{cost_words(session.cost, session.known_cost, on_plan=session.on_plan)}",
        f"Files modified: {', '.join(state.files_modified) or 'none'}",
        f"Drift: {counted(drift.minutes, 'minute')}, {counted(drift.turns, 'turn')}{changed}",
        f"Conflicts: {'; '.join(conflicts) or 'none'}",
    ]


def _report(verb: str, audit: Audit, as_json: bool) -> None:
    if as_json:
        print(json.dumps(vars(audit)))
    elif audit.problems:
        result("\n".join(audit.problems))
    else:
        result(f"{verb} {counted(audit.sessions, 'session')}, {counted(audit.events, 'event')}: no problems.")
    if audit.problems:
        note(f"Error: {counted(len(audit.problems), 'problem')} found.")
        raise typer.Exit(1)
