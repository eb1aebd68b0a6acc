"""The places that a model must not write, and those that it must not read."""

import os
import re
from pathlib import Path

from sidecar.core.system import paths, system

# What makes Claude, Codex, Gemini CLI, OpenCode or Sidecar run commands. A sandbox guards each folder as a whole.
PROTECTED_FOLDERS = (".claude", ".codex", ".gemini", ".opencode")
PROTECTED_FILES = (".mcp.json", "opencode.json", "opencode.jsonc")
PROTECTED = (
    *(f".claude/{name}" for name in ("settings*.json", "hooks", "skills", "agents", "commands")),
    *PROTECTED_FOLDERS[1:],
    *PROTECTED_FILES,
)
_PROTECTED = "|".join(re.escape(pattern).replace(r"\*", "[^/]*") for pattern in PROTECTED)
# Windows ignores trailing dots and spaces in a name, and a colon starts a stream of the same file.
_NAME_END = r"[. ]*(?:[:/]|$)"

_CREDENTIALS = (
    ".ssh .gnupg .aws .azure .kube .docker .netrc _netrc .git-credentials .pypirc .pgpass .password-store .vault-token"
    " .config/git/credentials .codex .gemini .cargo/credentials.toml .cargo/credentials .gem/credentials .oci .op"
    " .cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings .local/share/kwalletd .pki"
    " .terraform.d .terraformrc .my.cnf .mylogin.cnf .pg_service.conf .s3cfg .boto .databrickscfg .snowflake"
    " .fly .kaggle .pulumi/credentials.json .m2/settings-security.xml .config/hub Library/Keychains Library/Cookies"
)
_HISTORIES = (
    ".bash_history .zsh_history .zhistory .histfile .zsh_sessions .bash_sessions .sh_history .python_history"
    " .node_repl_history .psql_history .mysql_history .sqlite_history .rediscli_history .irb_history .dbshell"
    " .mongodb .local/share/fish/fish_history .local/share/atuin .local/share/powershell/PSReadLine"
)
_BROWSERS = (
    ".mozilla .librewolf .thunderbird snap/firefox snap/chromium .var/app/org.mozilla.firefox"
    " .var/app/com.google.Chrome .var/app/org.chromium.Chromium .var/app/com.brave.Browser"
    " Library/Safari Library/Mail"
    " Library/Messages Library/Containers/com.apple.Safari"
)
# In the folders where programs keep their settings, on each system.
_PROGRAMS = (
    *("gcloud", "gh", "GitHub CLI", "glab-cli", "github-copilot", "opencode", "doctl", "rclone", "op", "1Password"),
    *("Bitwarden", "Bitwarden CLI", "stripe", "netlify", "com.vercel.cli", ".wrangler", "postgresql", "gnupg"),
    *("google-chrome", "google-chrome-beta", "Google/Chrome/User Data", "chromium", "Chromium/User Data", "mozilla"),
    *("BraveSoftware", "microsoft-edge", "Microsoft/Edge/User Data", "vivaldi", "opera", "Opera Software", "Slack"),
    *("discord", "Mozilla/Firefox", "Microsoft/Credentials", "Microsoft/Windows/PowerShell/PSReadLine"),
)
_MACOS_SETTINGS = "Library/Application Support"
_MACOS_PROGRAMS = (
    "Google/Chrome",
    "Chromium",
    "Firefox",
    "Microsoft Edge",
    "Vivaldi",
    "com.operasoftware.Opera",
    "Arc",
)
# Each moves one of those.
_VARIABLES = ("HISTFILE", "CODEX_HOME", "GH_CONFIG_DIR", "CLOUDSDK_CONFIG", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME")


def is_protected(relative: str) -> bool:
    return re.search(rf"(?:^|/)(?:(?:{_PROTECTED}){_NAME_END}|\.claude$)", relative, re.IGNORECASE) is not None


def is_git_internal(relative: str) -> bool:
    return re.search(rf"(?:^|/)(?:\.git|git~1){_NAME_END}", relative, re.IGNORECASE) is not None


def private_places() -> list[Path]:
    """Sidecar's keys and store, Claude's transcripts and config, and the usual credentials."""
    home = Path.home().resolve()
    places = [
        *(own.resolve() for own in (paths.data_dir(), paths.keys_file(), paths.config_file(), paths.claude_dir())),
        home / ".claude",
        *home.glob(".claude.json*"),
        *system.desktop_dirs(),
        paths.opencode_keys_file().parent,
        *(home / name for name in f"{_CREDENTIALS} {_HISTORIES} {_BROWSERS}".split()),
        *(folder / name for folder in _settings_folders(home) for name in _PROGRAMS),
        *(home / _MACOS_SETTINGS / name for name in _MACOS_PROGRAMS),
        *_named_by(_VARIABLES),
    ]
    # Most are absent, and resolving costs far more than asking.
    return list(dict.fromkeys(Path(os.path.realpath(p)) if os.access(p, os.F_OK) else p for p in places))


def _settings_folders(home: Path) -> list[Path]:
    usual = (home / name for name in (".config", _MACOS_SETTINGS, "AppData/Roaming", "AppData/Local"))
    moved = _named_by(("XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"))
    return [folder for folder in dict.fromkeys([*usual, *moved]) if os.access(folder, os.F_OK)]


def _named_by(variables: tuple[str, ...]) -> list[Path]:
    places = (Path(os.environ.get(name, "")) for name in variables)
    return [place for place in places if place.is_absolute() and str(place) != os.devnull]
