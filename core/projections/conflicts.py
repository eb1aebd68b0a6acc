"""Files that both this session and someone else worked on."""

from collections.abc import Iterable
from dataclasses import dataclass

from sidecar.core import events as e


@dataclass(frozen=True)
class Conflict:
    path: str
    what: str
    who: str | None


def conflicts_of(records: Iterable[e.Record]) -> list[Conflict]:
    written: set[str] = set()
    found: dict[str, Conflict] = {}
    for record in records:
        event = record.event
        if isinstance(event, e.FileChanged) and not event.doubtful:
            written.add(event.change.path)
        elif isinstance(event, e.OutsideChangeSeen) and (event.write_refused or event.path in written):
            verb = "deleted" if event.fingerprint is None else "changed"
            when = "read it, so its write was refused" if event.write_refused else "wrote it"
            found[event.path] = Conflict(event.path, f"{verb} after the sidecar {when}", event.who)
    return list(found.values())
