"""Large values, kept once each and compressed. A file's later version is kept as a difference where that pays.

A difference is always from a whole blob, so the cost of storing or reading a version never grows with their number.
"""

from collections.abc import Collection, Iterable, Mapping
from compression import zstd

from sqlalchemy import Connection, bindparam, exists, func, select

from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.wording import Command
from sidecar.core.store.database import StoreError
from sidecar.core.store.erasing import empty_rows
from sidecar.core.store.tables import blob_uses, blobs

LEVEL = 3
SMALLEST_BASE_BYTES = 8  # Zstandard takes no shorter dictionary.
LARGEST_BASE_BYTES = 2**24  # At this level, Zstandard looks no further back into a dictionary.
LEAST_GAIN = 4  # A difference is kept if it is this many times smaller than its base.

_named = blobs.c.id == bindparam("id")
_BLOB = select(blobs.c.base_id, blobs.c.data).where(_named)
_WHOLE_ID = select(func.coalesce(func.nullif(blobs.c.base_id, ""), blobs.c.id)).where(_named)
_USE = select(blob_uses).where(blob_uses.c.session_id == bindparam("session"), blob_uses.c.blob_id == bindparam("id"))


class DamagedBlob(StoreError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"Blob {name} {fault}. ", Command("replay", option="verify"), " shows the damage.")
        self.fault = fault


def read_blob(connection: Connection, name: str) -> bytes:
    row = connection.execute(_BLOB, {"id": name}).first()
    if row is None:
        raise DamagedBlob(name, "is missing")
    try:
        base = _as_prefix(read_blob(connection, row.base_id)) if row.base_id else None
        data = zstd.decompress(row.data, base)
    except (zstd.ZstdError, TypeError, ValueError) as error:
        raise DamagedBlob(name, "was changed") from error
    if blob_id(data) != name:
        raise DamagedBlob(name, "was changed")
    return data


def add_blobs(connection: Connection, session_id: str, values: Iterable[bytes], earlier: Mapping[str, str]) -> None:
    """`earlier` gives, for a file's version, the one before it. The session's uses of blobs are already recorded."""
    for data in values:
        name = blob_id(data)
        if connection.scalar(_WHOLE_ID, {"id": name}):
            continue
        base_id = connection.scalar(_WHOLE_ID, {"id": earlier[name]}) if name in earlier else None
        is_own = base_id and connection.execute(_USE, {"session": session_id, "id": base_id}).first()
        _insert(connection, name, data, base_id if is_own else None)


def erase_unused_blobs(connection: Connection, names: Collection[str]) -> None:
    """Those of them that no session uses any more. A difference that outlives its base is stored anew."""
    is_unused = ~exists().where(blob_uses.c.blob_id == blobs.c.id)
    unused = {name for name in names if connection.execute(_WHOLE_ID.where(is_unused), {"id": name}).first()}
    for name in unused:
        new_base = None
        for survivor in connection.scalars(select(blobs.c.id).where(blobs.c.base_id == name, ~is_unused)).all():
            data = read_blob(connection, survivor)
            empty_rows(connection, blobs, blobs.c.id == survivor)
            new_base = _insert(connection, survivor, data, new_base)
        empty_rows(connection, blobs, blobs.c.id == name)


def _insert(connection: Connection, name: str, data: bytes, base_id: str | None) -> str:
    """Returns the whole blob that later versions can be differences from."""
    difference = _difference(connection, data, base_id) if base_id else None
    if base_id and difference:
        connection.execute(blobs.insert(), {"id": name, "base_id": base_id, "data": difference})
        return base_id
    connection.execute(blobs.insert(), {"id": name, "base_id": "", "data": zstd.compress(data, LEVEL)})
    return name


def _difference(connection: Connection, data: bytes, base_id: str) -> bytes | None:
    if len(data) > LARGEST_BASE_BYTES:
        return None
    try:
        base = read_blob(connection, base_id)
    except DamagedBlob:
        return None
    if len(base) < SMALLEST_BASE_BYTES:
        return None
    # The level's own tables are too small to remember all of a large base.
    bits = max(12, min(len(base), LARGEST_BASE_BYTES).bit_length())
    options: dict[int, int] = {
        zstd.CompressionParameter.compression_level: LEVEL,
        zstd.CompressionParameter.window_log: bits + 1,
        zstd.CompressionParameter.hash_log: bits - 1,
        zstd.CompressionParameter.chain_log: bits - 1,
    }
    difference = zstd.compress(data, options=options, zstd_dict=_as_prefix(base))
    base_size = connection.execute(select(func.length(blobs.c.data)).where(_named), {"id": base_id}).scalar_one()
    return difference if len(difference) * LEAST_GAIN < base_size else None


def _as_prefix(base: bytes) -> tuple[zstd.ZstdDict, int]:
    """A prefix is plain content, even if it begins as a trained dictionary does."""
    return zstd.ZstdDict(base, is_raw=True).as_prefix
