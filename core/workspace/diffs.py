"""A session's changes as a patch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Change
from sidecar.core.redaction.env_lines import is_env_file
from sidecar.core.redaction.redactor import Redactor, redactor_for
from sidecar.core.store.store import Store
from sidecar.core.system.paths import repository_root
from sidecar.core.workspace.files.merge import Clash, replayed
from sidecar.core.workspace.files.patch import FilePatch, patch_of, rename_patch
from sidecar.core.workspace.files.state import Move, is_same

_MAY_HOLD_SECRETS = "it is ignored or may hold secrets"


@dataclass
class _File:
    """One file, followed through its moves."""

    first_path: str
    path: str
    changes: list[Change] = field(default_factory=list)
    doubtful: bool = False
    left_out: str | None = None  # Why.


def file_records(store: Store, session_id: str) -> list[e.Record]:
    """What a session and its subagents did to files, in order."""
    ids = [session_id, *(child.id for child in store.descendants(session_id) if child.role == "subagent")]
    kinds: list[type[e.Event]] = [e.FileChanged, e.FileMoved, e.FileNotKept, e.ChangesUndone, e.ChangesApplied]
    return store.records_in_order(ids, only=kinds)


def is_withheld(event: e.FileChanged) -> bool:
    """Whether no diff may show it. People keep secrets in ignored files, in forms that redaction may not know."""
    return event.by == "shell" and (event.category != "source" or _is_env_file(event.change))


def redactor_of_changes(store: Store, config: Config, session_id: str, project: Path) -> Redactor:
    """It also knows the values in the `.env` files that the session has replaced or removed."""
    changes = (change for record in file_records(store, session_id) for change in record.event.file_changes())
    versions = {blob for change in changes if _is_env_file(change) for blob in (change.before, change.after) if blob}
    return redactor_for(config, project, map(store.blob, versions))


def _is_env_file(change: Change) -> bool:
    return is_env_file(change.path.rpartition("/")[2].lower())


def file_patches(store: Store, config: Config, prefix: str) -> list[FilePatch]:
    session = store.session(prefix)
    project = Path(session.project)
    redact = redactor_of_changes(store, config, session.id, project)
    below_top = project.relative_to(repository_root(project) or project)  # Git counts a patch's paths from there.
    files = sorted(_files(file_records(store, session.id)), key=lambda file: file.path)
    patches = ((file, _patch(store, file, below_top, redact)) for file in files)
    return [replace(patch, name=file.path, doubtful=file.doubtful) for file, patch in patches if patch]


def _files(records: Iterable[e.Record]) -> Iterator[_File]:
    at: dict[str, _File] = {}
    for event in (record.event for record in records):
        if isinstance(event, e.FileChanged):
            path = event.change.path
            file = at.setdefault(path, _File(path, path))
            file.changes.append(event.change)
            file.doubtful |= event.doubtful
            if is_withheld(event):
                file.left_out = _MAY_HOLD_SECRETS
        elif isinstance(event, e.FileNotKept) and event.category != "generated":
            at.setdefault(event.path, _File(event.path, event.path)).left_out = "no copy of it is kept"
        elif isinstance(event, e.FileMoved):
            rename = event.rename
            inner = [f"{rename.source}/{name}" for name in event.files] if rename.is_folder else [rename.source]
            for path in dict.fromkeys([*inner, *rename.touched(at)]):
                if (target := rename.applied_to(path)) != path:
                    file = at.pop(path, _File(path, path))
                    yield from [at[target]] if target in at else []
                    at[target], file.path = file, target
                    file.doubtful |= event.doubtful
                    if event.category != "source":
                        file.left_out = _MAY_HOLD_SECRETS
    yield from at.values()


def _patch(store: Store, file: _File, below_top: Path, redact: Callable[[str], str]) -> FilePatch | None:
    if why := "it is outside the project" if Path(file.path).is_absolute() else file.left_out:
        has_come_and_gone = file.changes and not (file.changes[0].before or file.changes[-1].after)
        return None if has_come_and_gone else FilePatch(file.path, "", f"{why}, and is left out")
    source, target = (below_top / file.first_path).as_posix(), (below_top / file.path).as_posix()
    move = _own_part(store, file.changes) if file.changes else None
    if source != target and (move is None or (move.before and move.after)):
        return rename_patch(source, target, move and patch_of(move._replace(path=target), redact))
    if move is None or is_same(move.before, move.after):
        return None
    return patch_of(move._replace(path=target if move.after else source), redact)


def _own_part(store: Store, changes: list[Change]) -> Move:
    """Without what others did to the file between the session's own changes, where the two can be told apart."""
    whole = Move.load(changes[0], store.blob)._replace(after=Move.load(changes[-1], store.blob).after)
    if all(earlier.after == later.before for earlier, later in pairwise(changes)):
        return whole
    state = whole.after
    try:
        for change in reversed(changes):
            state = replayed(Move.load(change, store.blob).reversed(), state)
    except Clash:
        return whole
    return whole._replace(before=state)


def read_diff(store: Store, config: Config, prefix: str) -> str:
    """`git apply` passes over the lines before the first file, which name what is in doubt or will not apply."""
    patches, notes = file_patches(store, config, prefix), []
    for patch in patches:
        if patch.doubtful:
            notes.append(
                f"# {one_line(patch.path, 300)} changed while a command ran, and may be someone else's work.\n"
            )
        if patch.problem:
            notes.append(f"# {one_line(patch.path, 300)} will not apply: {patch.problem}.\n")
    return "".join([*notes, *(patch.text for patch in patches)])
