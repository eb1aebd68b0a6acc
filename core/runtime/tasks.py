"""Racing and cancelling asyncio tasks so that none is left behind."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any


async def cancel(tasks: Iterable[asyncio.Future[Any]]) -> None:
    """Cancel them, and wait while they clean up."""
    stopping = list(tasks)
    for task in stopping:
        task.cancel()
    await asyncio.gather(*stopping, return_exceptions=True)


async def first[T](*rivals: Awaitable[T]) -> T:
    """The result of whichever ends first; of several, the one named first."""
    tasks = [asyncio.ensure_future(rival) for rival in rivals]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        await cancel(tasks)
