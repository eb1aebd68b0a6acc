"""Finding the snapshots that a killed worker left. Every look at an ended session asks, so this loads little."""

from sidecar.core.system.paths import snapshot_dir
lazy from sidecar.core.config.user_config import Config
lazy from sidecar.core.domain.session import Session
lazy from sidecar.core.runtime.tracking.recovery import recover  # It would add 60 ms to `read`.
lazy from sidecar.core.store.store import Store


def with_changes_recovered(store: Store, config: Config, session: Session) -> Session:
    """Log what the commands of a session and its children had changed when their worker was killed."""
    if session.status in ("running", "complete"):
        return session
    for member in (*reversed(store.descendants(session.id)), session):
        pattern = snapshot_dir(member.id, "*")
        if folders := list(pattern.parent.glob(pattern.name)):
            recover(store, config, member.id, folders)
            session = store.session(session.id)
    return session
