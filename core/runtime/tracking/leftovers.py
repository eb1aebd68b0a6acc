"""Finding the snapshots that a killed worker left. Every look at an ended session asks, so this loads little."""

from typing import TYPE_CHECKING

from sidecar.core.system.paths import snapshot_dir

if TYPE_CHECKING:
    from sidecar.core.config.user_config import Config
    from sidecar.core.domain.session import Session
    from sidecar.core.store.store import Store


def with_changes_recovered(store: Store, config: Config, session: Session) -> Session:
    """Log what the commands of a session and its children had changed when their worker was killed."""
    if session.status in ("running", "complete"):
        return session
    for member in (*reversed(store.descendants(session.id)), session):
        pattern = snapshot_dir(member.id, "*")
        if folders := list(pattern.parent.glob(pattern.name)):
            from sidecar.core.runtime.tracking.recovery import recover  # noqa: PLC0415  # It would add 60 ms to `read`.

            recover(store, config, member.id, folders)
            session = store.session(session.id)
    return session
