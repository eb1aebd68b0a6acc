"""What a session did to files."""

from collections.abc import Iterable

from sidecar.core import events as e


def modified_files(records: Iterable[e.Record]) -> dict[str, str]:
    """Each file that the session or its children left different, with a word on how."""
    first: dict[str, e.FileChanged] = {}
    last: dict[str, e.FileChanged] = {}
    certain: set[str] = set()
    others: dict[str, str] = {}
    subagents: set[str] = set()
    for record in records:
        event = record.event
        if isinstance(event, e.FileChanged):
            first.setdefault(event.change.path, event)
            last[event.change.path] = event
            others.pop(event.change.path, None)
            if not event.doubtful:
                certain.add(event.change.path)
        elif isinstance(event, e.ChildStarted) and event.role == "subagent":
            subagents.add(event.child_id)
        elif isinstance(event, e.ChildEnded) and event.child_id in subagents:
            others.update(dict.fromkeys(event.files, f"by subagent {event.child_id}"))
        elif isinstance(event, e.ChangesUndone):
            others.update((change.path, "since undone") for change in event.changes)
    files = {}
    for path, event in last.items():
        start, end = first[path].change, event.change
        if (start.before, start.before_mode) != (end.after, end.after_mode):
            how = "created" if start.before is None else "deleted" if end.after is None else "edited"
            files[path] = how if path in certain else f"{how} while a command ran, perhaps by someone else"
    return files | others
