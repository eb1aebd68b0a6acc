"""The glob and grep tools."""

import asyncio
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt
from pydantic.json_schema import SkipJsonSchema

from sidecar.core.domain.errors import ToolFailed
from sidecar.core.domain.values import ToolCall
from sidecar.core.runtime.approvals import Approvals
from sidecar.core.system.paths import exists
from sidecar.core.tools.base import Arguments, Tool, tool
from sidecar.core.workspace.files.search import Search

MOST_FILES = 500
MOST_LINES = 200
MOST_LINES_WITH_CONTEXT = 600
_OTHER_OUTPUTS = {"content": "lines", "files_with_matches": "files"}


class Glob(Arguments):
    pattern: str = Field(description="Such as src/**/*.py")
    path: str = "."
    limit: SkipJsonSchema[PositiveInt] = MOST_FILES


class Grep(Arguments):
    pattern: str = Field(description="Regex, line by line; (?i) ignores case")
    path: str = "."
    glob: str = ""
    context: int = Field(0, description="Lines around each match")
    output: Annotated[
        Literal["lines", "files", "count"], BeforeValidator(lambda name: _OTHER_OUTPUTS.get(str(name), name))
    ] = "lines"
    # Other agents' grep has these. They are honoured, but would cost bytes in every request.
    before: SkipJsonSchema[NonNegativeInt] = 0
    after: SkipJsonSchema[NonNegativeInt] = 0
    ignore_case: SkipJsonSchema[bool] = False
    line_numbers: SkipJsonSchema[Literal[True]] = True
    limit: SkipJsonSchema[PositiveInt | None] = None


def search_tools(approvals: Approvals, redact: Callable[[str], str]) -> list[Tool]:
    async def begin(call: ToolCall, path: str, glob: str) -> Search:
        if Path(glob).is_absolute() or glob.startswith(".."):  # Its plain beginning is where to look.
            path = re.split(r"[*?\[{]", glob)[0].rpartition("/")[0] + "/"
            glob = glob.removeprefix(path)
        place = await approvals.reach(call.id, path or ".")
        if not exists(place.path):
            raise ToolFailed(f"{path} does not exist. Leave `path` out to search the whole project.")
        return Search(approvals.guard, place.path, glob)

    async def finish(search: Search, found: Iterator[str], most: int) -> str:
        try:
            return await asyncio.to_thread(search.answer, found, most)
        finally:
            search.cancelled.set()

    async def glob(call: ToolCall, arguments: Glob) -> str:
        search = await begin(call, arguments.path, arguments.pattern)
        await approvals.permit(call.id, "glob", arguments.pattern)
        return await finish(search, search.names(), min(arguments.limit, MOST_FILES))

    async def grep(call: ToolCall, arguments: Grep) -> str:
        if re.search(r"\n|(?<![\\^])\\n(?![^\[]*\])", arguments.pattern):
            raise ToolFailed("grep matches one line at a time. Search for one of the lines, with `context`.")
        search = await begin(call, arguments.path, arguments.glob)
        await approvals.permit(call.id, "grep", arguments.pattern)
        hits = search.hits(arguments.pattern, redact, ignore_case=arguments.ignore_case)
        before, after = (max(side, arguments.context) for side in (arguments.before, arguments.after))
        if arguments.output != "lines":
            most, counts = MOST_FILES, arguments.output == "count"
            found: Iterator[str] = (hit.name + f":{len(hit.columns)}" * counts for hit in hits)
        else:
            most = MOST_LINES_WITH_CONTEXT if before or after else MOST_LINES
            lines = (line for hit in hits for line in hit.shown(before, after))
            found = islice(lines, 1 if before or after else 0, None)  # No gap is marked before the first.
        return await finish(search, found, min(arguments.limit or most, most))

    return [
        tool("glob", "List matching files, except ignored ones.", Glob, glob, permission="glob", parallel=True),
        tool("grep", "Find lines in files, except ignored ones.", Grep, grep, permission="grep", parallel=True),
    ]
