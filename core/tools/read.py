"""The read tool."""

import asyncio
import os

from pydantic import Field

from sidecar.core.context.images import file_type_of
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.values import ToolCall
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.runtime.journal import Journal
from sidecar.core.tools.argument_forms import for_read
from sidecar.core.tools.base import Arguments, Output, Tool, tool
from sidecar.core.tools.write_guards import existing, regular_file
from sidecar.core.workspace.files.paging import PAGE_LINES, page
from sidecar.core.workspace.files.state import LARGEST_FILE

LARGEST_READ = 200 * 2**20
LARGEST_MEDIA = 5 * 2**20
MOST_NAMES = 500
_READ = "Read a file's numbered lines, an image, a PDF or a folder."


class Read(Arguments):
    path: str
    offset: int = Field(1, description="First line")
    limit: int = PAGE_LINES


def read_tools(journal: Journal, approvals: Approvals) -> list[Tool]:
    async def read(call: ToolCall, arguments: Read) -> Output | str:
        place = await approvals.reach(call.id, arguments.path)
        await approvals.permit(call.id, "read", place.name)
        if place.path.is_dir():
            names = sorted(entry.name + "/" * entry.is_dir() for entry in os.scandir(place.path))
            return "\n".join(names[:MOST_NAMES]) + (f"\n[{len(names):,} in all]" if len(names) > MOST_NAMES else "")
        data = existing(place.name, await asyncio.to_thread(regular_file, place, LARGEST_READ)).data
        if len(data) <= LARGEST_FILE and not place.temporary:
            await journal.log(e.FileSeen(path=place.name, fingerprint=blob_id(data)), flush=False)
        if media_type := file_type_of(data):
            if len(data) > LARGEST_MEDIA:
                raise ToolFailed(f"{place.name} is over the {LARGEST_MEDIA // 2**20} MB limit for images and PDFs.")
            return Output(f"{place.name} ({media_type}, {len(data):,} bytes)", media=[(data, media_type)])
        if b"\0" in data[:8192]:
            raise ToolFailed(f"{place.name} is binary, or text in UTF-16 ({len(data):,} bytes).")
        return await asyncio.to_thread(page, data, arguments.offset, arguments.limit, journal.redact)

    return [tool("read", _READ, Read, read, permission="read", parallel=True, translate=for_read)]
