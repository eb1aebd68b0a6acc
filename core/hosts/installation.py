"""How this copy of Sidecar is run, where it was installed from, and how to install it from there again."""

import json
import sys
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.request import url2pathname

from sidecar.core.domain.errors import Refused
from sidecar.core.system import python_module, system

DISTRIBUTION = "claude-sidecar"


def program() -> list[str]:
    """The `sidecar` command, in a form that needs neither the user's shell nor their PATH."""
    return python_module("sidecar.frontends.cli.main")


@dataclass(frozen=True)
class Installation:
    version: str
    installer: str
    url: str
    vcs: str | None
    revision: str | None  # The branch, tag or commit that was asked for.
    commit: str | None
    subdirectory: str | None
    editable: bool

    @property
    def path(self) -> Path | None:
        """The folder or archive, if it is on this machine."""
        local = self.url.startswith("file://") and not self.vcs
        return Path(url2pathname(self.url.removeprefix("file://"))) if local else None

    @property
    def source(self) -> str:
        """As an installer takes it."""
        if self.path:
            return str(self.path / (self.subdirectory or "") if self.path.is_dir() else self.path)
        url = f"{self.vcs}+{self.url}" if self.vcs else self.url
        revision = f"@{self.revision}" if self.revision else ""
        return url + revision + (f"#subdirectory={self.subdirectory}" if self.subdirectory else "")

    def upgrade_commands(self) -> list[list[str]]:
        """Each names the source, or has a tool use the one that it recorded. None looks our name up in an index."""
        environment = Path(sys.prefix)
        if (environment / "uv-receipt.toml").exists():
            return [[_tool("uv"), "tool", "upgrade", environment.name, "--reinstall-package", DISTRIBUTION]]
        wanted = ["--editable", self.source] if self.editable else [self.source]
        if (environment / "pipx_metadata.json").exists():
            suffix = environment.name.removeprefix(DISTRIBUTION)
            return [[_tool("pipx"), "install", "--force", *([f"--suffix={suffix}"] if suffix else []), *wanted]]
        if self.installer == "uv":
            uv = [_tool("uv"), "pip", "install", "--python", sys.executable]
            return [[*uv, "--reinstall-package", DISTRIBUTION, *wanted]]
        # pip keeps what it has if the version is the same, so it is forced, and then adds any new dependency.
        pip = [*python_module("pip"), "install", "--disable-pip-version-check"]
        return [[*pip, "--force-reinstall", "--no-deps", *wanted], [*pip, *wanted]]


def find_installation() -> Installation | None:
    """None if the installer recorded no source."""
    found = next(iter(distributions(name=DISTRIBUTION)), None)
    if found is None or not (recorded := found.read_text("direct_url.json")):
        return None
    origin = json.loads(recorded)
    vcs = origin.get("vcs_info", {})
    return Installation(
        version=found.version,
        installer=(found.read_text("INSTALLER") or "").strip(),
        url=origin["url"],
        vcs=vcs.get("vcs"),
        revision=vcs.get("requested_revision"),
        commit=vcs.get("commit_id"),
        subdirectory=origin.get("subdirectory"),
        editable=origin.get("dir_info", {}).get("editable", False),
    )


def _tool(name: str) -> str:
    if found := system.find_command(name) or system.find_command(str(Path(sys.executable).parent / name)):
        return found
    raise Refused(f"This copy was installed with {name}, which is not on the PATH. Put it there, and try again.")
