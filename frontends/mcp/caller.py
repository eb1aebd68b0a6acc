"""What follows from who is calling over MCP: the project, the kind of client, and how long a call may take."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from urllib.request import url2pathname

from sidecar.core.api import Sidecar
from sidecar.core.domain.checks import positive
from sidecar.core.domain.errors import Refused
from sidecar.core.system.paths import typed_path

_WAIT_SECONDS = 50  # Cowork, and most other clients, drop a call at 60.
_CLAUDE_CODE_WAIT_SECONDS = 25 * 60  # It ends a call that was silent for 30 minutes.


@dataclass(frozen=True)
class McpCaller:
    name: str = ""  # As the client gives it.
    roots: Sequence[str] = ()  # Its folders, as file: addresses.
    tool_use_id: str | None = None

    @property
    def is_desktop(self) -> bool:
        return self.name == "claude-ai" or self.name.startswith("local-agent-mode")

    @property
    def client(self) -> str | None:
        return "cowork" if self.is_desktop else None

    def project(self, named: str | None) -> Path | None:
        """None if there is none. The root and the home folder count only when they are named."""
        own = next(filter(_could_be_a_project, self._folders()), None)
        if not named or not named.strip():
            return own
        folder = typed_path(named)
        if named.startswith("/sessions/") and not folder.exists():
            raise Refused(
                f"{named} is inside Cowork's sandbox. Give the folder's path on the user's computer, or none."
            )
        if own is None and not folder.is_absolute():
            raise Refused(f"project must be an absolute path, and {named!r} is not.")
        return Sidecar(own / folder if own else folder, actor="mcp").folder()

    def wait_seconds(self, asked: float | None) -> float:
        """As long as was asked for, but never so long that the client gives up first."""
        most: float = _CLAUDE_CODE_WAIT_SECONDS if self.name == "claude-code" else _WAIT_SECONDS
        if (milliseconds := os.environ.get("MCP_TOOL_TIMEOUT", "")).isdecimal() and int(milliseconds):
            most = min(most, int(milliseconds) / 1000 * 0.8)
        return 0 if asked == 0 else min(positive("seconds", asked) or most, most)

    def _folders(self) -> list[Path]:
        # A client may leave `#` or `?` in a folder's name as it is.
        local = [quote(root, safe="%/:") for root in self.roots if root.startswith("file:///")]
        places = [*(url2pathname(root, require_scheme=True) for root in local), os.environ.get("CLAUDE_PROJECT_DIR")]
        places += [] if self.is_desktop else ["."]  # Desktop starts its servers in a folder of no meaning.
        folders = []
        for place in filter(None, places):
            with suppress(Refused):
                folders.append(Sidecar(place, actor="mcp").folder())
        return folders


def _could_be_a_project(folder: Path) -> bool:
    return folder != folder.parent and not Path.home().resolve().is_relative_to(folder)
