"""A session's metadata as JSON."""

from typing import Any

from sidecar.frontends.shared.sentences import fold_or_activity
lazy from sidecar.core.domain.delivery import Delivery
lazy from sidecar.core.handles.session import SessionHandle
lazy from sidecar.core.results import Metadata


def delivery_json(delivery: Delivery) -> dict[str, str]:
    return {} if delivery.state == "not-sent" else {"delivery": delivery.state}


def metadata_json(metadata: Metadata) -> dict[str, Any]:
    drift = metadata.drift
    conflicts = [{"file": found.path, "what": found.what, "who": found.who} for found in metadata.conflicts]
    return {
        **metadata.session.as_json(),
        "briefing": metadata.briefing,
        "client": metadata.client,
        "filesModified": list(metadata.files_modified),
        **({"conflicts": conflicts} if conflicts else {}),
        **(metadata.review.as_json() if metadata.review else {}),
        "drift": {
            "ageMinutes": drift.minutes,
            "mainTurns": drift.turns,
            "changedFiles": list(drift.changed_files),
            "warning": drift.warning,
        },
    }


def session_json(session: SessionHandle) -> dict[str, Any]:
    """The metadata and the fold; and once it has ended, the report's parts and a review's findings."""
    metadata = session.metadata()
    facts = {**metadata_json(metadata), "fold": fold_or_activity(session)}
    if metadata.session.running:
        return facts
    ended = session.wait()
    report = ended.report.model_dump(mode="json", by_alias=True)
    return {**(ended.review.as_json() if ended.review else {}), **facts, "report": report}
