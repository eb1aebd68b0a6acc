"""The user's settings and keys, as they are handed down from the API or the worker."""

from collections.abc import Callable
from functools import cached_property

lazy from sidecar.core.config.keys import Keys
lazy from sidecar.core.config.settings import Settings


class Config:
    """Each part is loaded when it is first used, and then stays as it is.

    So a command that turns out to need neither loads no pydantic, and works while a file is broken.
    """

    def __init__(self, load_settings: Callable[[], Settings], load_keys: Callable[[], Keys]) -> None:
        self._load_settings, self._load_keys = load_settings, load_keys

    @cached_property
    def settings(self) -> Settings:
        return self._load_settings()

    @cached_property
    def keys(self) -> Keys:
        return self._load_keys()


# For what outlives an edit of the files, or makes one. All else is given a Config, or only the part that it uses.
ReadConfig = Callable[[], Config]
