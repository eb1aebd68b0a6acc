"""Who logs what a session's commands change."""

from contextlib import AsyncExitStack

from sidecar.core.runtime.copy_changes import CopyTracker
from sidecar.core.runtime.journal import Journal
from sidecar.core.runtime.tracking.tracker import Tracker
from sidecar.core.runtime.working_folder import WorkingFolder

type AnyTracker = Tracker | CopyTracker


def tracker_for(journal: Journal, folder: WorkingFolder, cleanup: AsyncExitStack) -> AnyTracker:
    return CopyTracker(journal, folder.guard) if journal.fork.isolation else Tracker(journal, folder, cleanup)
