"""A session and its children as one redacted file."""

from pathlib import Path

from sidecar.core.config.user_config import Config
from sidecar.core.domain.checks import choice
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.wording import Option
from sidecar.core.reports.export import as_html, session_markdown
from sidecar.core.store.store import Store
from sidecar.core.system.paths import typed_path
from sidecar.core.workspace.diffs import read_diff, redactor_of_changes

FORMATS = ("markdown", "html")


def export(store: Store, config: Config, session_id: str, format: str | None, output: str | Path | None) -> str:
    by_suffix = "html" if str(output).lower().endswith((".html", ".htm")) else "markdown"
    format = choice(Option("format"), format, FORMATS) or by_suffix
    top = store.session(session_id)
    parts = [
        session_markdown(
            session, store.records(session.id), store.fold(session.id), read_diff(store, config, session.id)
        )
        for session in (top, *store.descendants(top.id))
    ]
    # The log was redacted as it was written, but more secrets may be known by now.
    redact = redactor_of_changes(store, config, top.id, Path(top.project))
    text = redact("\n".join(parts)).encode(errors="replace").decode()
    text = as_html(text, f"Sidecar {top.id}") if format == "html" else text
    if output is not None:
        try:
            typed_path(output).write_text(text, encoding="utf-8")
        except OSError as error:
            raise Refused(Option("output"), f" {output} cannot be written: {error.strerror}.") from error
    return text
