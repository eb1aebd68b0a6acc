"""Reading the settings and keys. Only the API and the worker's `main` do, and they hand the result down."""

from sidecar.core.config.json_files import read_json
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.system import paths
from sidecar.core.system.file_stamp import FileStamp, file_stamp
lazy from sidecar.core.config.key_files import load_keys  # It would add 40 ms to `--help`.
lazy from sidecar.core.config.keys import Keys
lazy from sidecar.core.config.settings import Settings, settings_from  # So would this.


def read_config() -> Config:
    return Config(_load_settings, _load_keys)


class WatchedConfig:
    """For a worker, so that a corrected key or setting reaches its sessions."""

    def __init__(self) -> None:
        self._last: tuple[list[FileStamp], Config] | None = None

    def current(self) -> Config:
        """The same object until a file changes. A file that is half edited changes nothing."""
        stamps = [file_stamp(file) for file in (paths.config_file(), paths.keys_file(), paths.opencode_keys_file())]
        if (last := self._last) and last[0] == stamps:
            return last[1]
        config = read_config()
        try:
            _ = config.settings, config.keys
        except Refused:
            if last is None:
                raise
            return last[1]
        self._last = stamps, config
        return config


def _load_settings() -> Settings:
    return settings_from(read_json(paths.config_file()))


def _load_keys() -> Keys:
    return load_keys()
