"""Logging the changes of a command whose worker was killed, from the snapshot that it left."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import reduce
from pathlib import Path

from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.projections.changes import FileFingerprints
from sidecar.core.projections.run_end import child_ended
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.recorder import Recorder, Watch
from sidecar.core.runtime.tracking.tracker import HEARTBEAT_SECONDS, RUNNING_COMMAND
from sidecar.core.store.locks import holding, is_held
from sidecar.core.store.store import Store
from sidecar.core.system.files import remove_tree
from sidecar.core.workspace.files.head import Head
from sidecar.core.workspace.files.renames import Renamed, steps_of
from sidecar.core.workspace.files.snapshots import Difference, Snapshots
from sidecar.core.workspace.sandbox.in_place import remove_mount_points

_LAST_WRITE_SECONDS = HEARTBEAT_SECONDS + 2  # How long after the last heartbeat a command may still have written.


def recover(store: Store, config: Config, session_id: str, folders: Sequence[Path]) -> None:
    with holding(f"{session_id}.recovery", patience=120) as is_ours:
        if not is_ours or is_held(session_id):
            return
        project = Path(store.session(session_id).project)
        redact = redactor_for(config, project)
        journal = Journal(store, store.records(session_id), redact, ThreadPoolExecutor(1))
        if not (root := Path(journal.fork.workdir)).is_dir():
            return  # Its disk may come back.
        for folder in folders:
            if (folder / RUNNING_COMMAND).exists():
                try:
                    _log_changes(journal, root, folder)
                except (OSError, ValueError, sqlite3.Error) as error:
                    text = f"What its last command changed is not known, so undo and the diff miss it: {error}"
                    journal.log_now(e.Noticed(text=text, in_fold=True))
            remove_tree(folder)
        remove_mount_points(root)
        _tell_parent(journal)


def _log_changes(journal: Journal, root: Path, folder: Path) -> None:
    marker = folder / RUNNING_COMMAND
    watch, died = Watch(*json.loads(marker.read_bytes())), marker.stat().st_mtime + _LAST_WRITE_SECONDS
    later = (record.event for record in journal.records if record.position > watch.position)
    logged = {(event.change.path, event.change.after) for event in later if isinstance(event, e.FileChanged)}
    with closing(Snapshots(root, folder)) as snapshots:
        differences = [
            difference
            for difference in snapshots.look()
            if (difference.path, difference.after and difference.after.fingerprint) not in logged
        ]
        gone = {each.before.stamp.inode: each.path for each in differences if each.before and not each.after}
        renames = steps_of(differences).renames
        fingerprints, head = FileFingerprints.of(journal.records), Head(root)
        Recorder(journal, fingerprints, snapshots, head, watch).record(
            [difference for difference in differences if not _is_later_work(difference, died, gone, renames)]
        )


def _is_later_work(difference: Difference, died: float, gone: Mapping[int, str], renames: Sequence[Renamed]) -> bool:
    """Whether it was written after the command had died, and leaving it out loses no copy and no move."""
    path, before, after = difference
    if not after or after.is_folder or (before and not before.blob):
        return False
    return after.stamp.changed_ns / 1e9 > died and not _is_move(gone.get(after.stamp.inode), path, renames)


def _is_move(source: str | None, target: str, renames: Sequence[Renamed]) -> bool:
    """The same inode does not show it, since a new file can get a deleted one's."""
    return source is not None and reduce(lambda path, each: each.rename.applied_to(path), renames, source) == target


def _tell_parent(journal: Journal) -> None:
    """Its fold lists its subagents' files."""
    session = journal.session
    with journal.store.writing(journal.id, "worker", journal.redact) as writer:
        if session.role == "subagent" and session.parent_id and writer.session.seq > session.seq:
            writer.other(session.parent_id).append(child_ended(writer.records(), writer.session))
