"""What the file system says of a file, which shows whether it has changed without reading it."""

import os
import time
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sidecar.core.system import system

_SECOND_NS = 10**9
_FINE_TICK_NS, _COARSE_TICK_NS = _SECOND_NS // 50, 2 * _SECOND_NS
_fields = attrgetter("st_mode", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class Stamp(NamedTuple):
    mode: int
    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls._make(_fields(status))

    @property
    def identity(self) -> tuple[int, int, int]:
        """What a move leaves as it was. The inode alone would not do, since a new file can get a deleted one's."""
        return self.inode, self.size, self.modified_ns

    def is_older_than(self, moment_ns: int) -> bool:
        """Whether any change from that moment on would alter it. A file system's clock moves in ticks."""
        tick = _FINE_TICK_NS if self.changed_ns % _SECOND_NS else _COARSE_TICK_NS
        first, last = moment_ns - tick, time.time_ns() + tick  # A later time is from a clock that was wrong.
        return not (first <= self.modified_ns <= last or first <= self.changed_ns <= last)


def changed_paths(root: Path, known: Mapping[str, Stamp | None]) -> list[str]:
    """Those whose stamp is another now. This runs for every file, twice for each command."""
    changed, lstat = [], os.lstat
    with system.opened_folder(root, "") as (folder, name):
        prefix = name and name + os.sep
        for path, stamp in known.items():
            try:
                if _fields(lstat(prefix + path, dir_fd=folder)) != stamp:
                    changed.append(path)
            except OSError:
                changed.append(path)
    return changed
