"""Telling that a file has changed, without reading it."""

from pathlib import Path

FileStamp = tuple[int, int, int] | None


def file_stamp(file: Path) -> FileStamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
