"""What to change after a failed request, so that the next one can work."""

import random
from itertools import takewhile

from sidecar.core.context.messages import Media
from sidecar.core.domain import events as e
from sidecar.core.domain.ids import blob_id
from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Message
from sidecar.core.engines.builtin.connection import Connection
from sidecar.core.engines.builtin.request import ProviderFault, Request, media_in
from sidecar.core.runtime.journal import Journal

TRIES = 6
FIRST_WAIT_SECONDS = 0.5
FIRST_RATE_LIMIT_WAIT_SECONDS = 2.5  # The waits then add up to more than the minute that most limits count.
LONGEST_WAIT_SECONDS = 300
FEWEST_TOKENS = 256  # A reply shorter than this is not worth paying for.
_CHECK = "This only checks that files arrive. Reply with OK alone."


def wait_before_retry(fault: ProviderFault, failures: int) -> float | None:
    """For a passing fault. None when there should be no further try."""
    if failures >= TRIES or (fault.retry_after or 0) > LONGEST_WAIT_SECONDS:
        return None
    if fault.retry_after is not None:
        return fault.retry_after
    first = FIRST_RATE_LIMIT_WAIT_SECONDS if fault.rate_limited else FIRST_WAIT_SECONDS
    return round(first * 2.0 ** (failures - 1) * random.uniform(0.8, 1.2), 2)


async def adapt(journal: Journal, connection: Connection, request: Request, fault: ProviderFault) -> bool:
    """Do without what was refused, and say whether there was any such thing. Each can go only once."""
    match fault.kind:
        case "output_limit" if fault.tokens and FEWEST_TOKENS <= fault.tokens < (request.max_tokens or 10**9):
            connection.max_tokens = fault.tokens
            return True
        case "unsupported" if await _drop_feature(connection, request, fault):
            return True
        case "bad_media" | "rejected" | "unsupported" if suspects := _suspects(request, fault):
            media = await _culprits(connection, list({item.data: item for item in suspects}.values()))
            what = counted(len(media), "image or PDF file")
            await journal.log(
                e.MediaRefused(blobs_left_out=tuple(blob_id(item.data) for item in media)),
                e.Noticed(text=Message(f"The model could not be shown {what}. ", fault.message), in_fold=True),
            )
            return True
    return False


async def _drop_feature(connection: Connection, request: Request, fault: ProviderFault) -> bool:
    feature, name = fault.feature, connection.route.name
    if feature == "thinking_level":
        level = connection.client.thinking_for(request)
        connection.refused_levels |= {level} if level else set()
        return level is not None
    if feature is None or feature in connection.without or (feature == "sampling" and not request.sampling):
        return False
    connection.without |= {feature}
    if feature == "tools":
        await connection.tell_once(f"{name} takes no tools, so it could check nothing.")
    elif feature == "sampling":
        rejected = " and ".join(request.sampling)
        await connection.tell_once(f"{name} rejected the agent's {rejected}, so its own defaults apply.")
    return True


async def _culprits(connection: Connection, files: list[Media]) -> list[Media]:
    """A refusal seldom says which file it means, so each half is tried alone. If both pass, it means them together."""
    if len(files) == 1:
        return files
    found: list[Media] = []
    for half in (files[: len(files) // 2], files[len(files) // 2 :]):
        try:
            await connection.consult("file check", _CHECK, _CHECK, *half)
        except ProviderFault as fault:
            found += [] if fault.kind == "passing" else await _culprits(connection, half)
    return found or files


def _suspects(request: Request, fault: ProviderFault) -> list[Media]:
    """The files that are new since the last reply. If the provider blamed a file, older ones come next."""
    since_reply = takewhile(lambda message: not isinstance(message, e.ModelReplied), reversed(request.messages))
    new = [media for message in since_reply for media in media_in(message)]
    for group in (new, request.media) if fault.kind == "bad_media" else (new,):
        if suspects := [media for media in group if media.media_type.startswith(fault.media_type)]:
            return suspects
    return request.media if fault.kind == "bad_media" else []
