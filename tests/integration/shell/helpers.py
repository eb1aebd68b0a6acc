from sidecar.core.domain import events as e
from sidecar.core.store.store import open_store
from tests.support.repository import run_git


def git(folder, *words):
    return run_git(folder, *words).decode()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "First")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def logged(hand):
    return [record.event for record in open_store().records(hand.id, only=[e.FileChanged])]


def changes(hand):
    """Each file's bytes before and after its last logged change."""
    blob = open_store().blob
    sides = {event.change.path: (event.change.before, event.change.after) for event in logged(hand)}
    return {path: tuple(name and blob(name) for name in names) for path, names in sides.items()}
