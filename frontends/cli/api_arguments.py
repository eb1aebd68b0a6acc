"""From a command's options to the API's keyword arguments."""

from collections.abc import Mapping
from typing import Any

# A command hands these over in another way, or uses them itself.
_NOT_PASSED_ON = ("session", "text", "prompt", "prompt_file", "cwd", "headless", "dry_run", "detach", "as_json")
_RENAMED = {"files": "file"}


def api_arguments(options: Mapping[str, Any], *, without: tuple[str, ...] = (), **more: Any) -> dict[str, Any]:
    """`options` is `locals()` at a command's first line.

    All go on unless they are named here, and the API refuses a name that it does not take. So none is lost unseen.
    """
    kept_back = (*_NOT_PASSED_ON, *without)
    return {_RENAMED.get(name, name): value for name, value in options.items() if name not in kept_back} | more
