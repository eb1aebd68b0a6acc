"""Giving a running session a message, another model, or the main conversation's news."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sidecar.core.commands.blob_builder import BlobBuilder
from sidecar.core.commands.controls import while_running
from sidecar.core.commands.refresh import news_limits, news_since
from sidecar.core.commands.run_settings import choose_route, require_room
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import estimate_tokens
from sidecar.core.domain import checks
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.options import IMAGE_BYTES, THINKING
from sidecar.core.domain.session import Session
from sidecar.core.domain.values import Actor, Part
from sidecar.core.domain.wording import Command, Option
from sidecar.core.models.media import takes
from sidecar.core.models.routes import Route, describe_model
from sidecar.core.projections.run_settings import fork_of, parent_of
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.store.store import Store

KEPT_WHOLE_SHARE, UNTRIMMED_SHARE = 0.4, 0.8  # Of the model's window.


class Sent(NamedTuple):
    id: str
    model: str | None  # What it uses from now on, if the model or the thinking level was changed.
    refreshed: bool
    new_turns: int | None  # What the refresh brought, if it brought anything.
    has_message: bool


def send(
    store: Store,
    config: Config,
    prefix: str,
    actor: Actor,
    *,
    text: str | None = None,
    model: str | None = None,
    thinking: str | None = None,
    refresh: bool = False,
    attachments: Sequence[tuple[str, bytes]] = (),
) -> Sent:
    if text is None and not (model or thinking or refresh or attachments):
        raise Refused("There is nothing to send. Give a message, a model to switch to, or ask for a refresh.")
    session = store.session(prefix)
    blobs = BlobBuilder(redactor_for(config, Path(session.project)))
    events: list[e.Event] = []
    switch = turns = None
    if model is not None or thinking is not None:
        events.append(switch := _switch(config, session, model, thinking))
    if refresh:
        news, turns = _refresh(store, config, session, blobs)
        events += news
    if has_message := text is not None or bool(attachments):
        words = (text or "").strip()
        message = words if attachments and not words else checks.checked_prompt(text, "The message")
        parts = blobs.attachments(attachments)
        route, tokens = _route_of(config, model or session.model), estimate_tokens(message) + blobs.tokens(parts)
        require_room(route, tokens)
        if session.engine == "builtin":
            routes = [route] if model else [describe_model(config, name) for name in session.model.split(", ")]
            _require_seen(routes, parts, blobs)
            _require_uncut(store, session, route, tokens)
        events.append(e.MessageSent(text=message, parts=parts))
    with while_running(store, session, actor, blobs.redact) as writer:
        writer.append(*events, blobs=blobs.by_id.values())
    return Sent(session.id, switch.model if switch else None, refresh, turns, has_message)


def _require_seen(routes: Sequence[Route], parts: Sequence[Part], blobs: BlobBuilder) -> None:
    for part in parts:
        is_image, size = part.media_type.startswith("image/"), len(blobs.by_id[part.blob])
        if unable := [route.name for route in routes if not takes(route, part.media_type)]:
            kind = "such images" if is_image else "PDFs"
            raise Refused(f"{unable[0]} is not known to take {kind}. Remove {part.name}, or switch to another model.")
        if is_image and size > IMAGE_BYTES:
            limit = f"not every provider takes an image over {IMAGE_BYTES / 1e6:g} MB"
            raise Refused(f"{part.name} is {size / 1e6:.1f} MB, and {limit}. Scale it down.")


def _require_uncut(store: Store, session: Session, route: Route, tokens: int) -> None:
    """Older steps give way to a message, but only so far. Past that, it would itself be cut to fit."""
    if not route.window_known or tokens <= (kept_whole := int(route.window * KEPT_WHOLE_SHARE)):
        return
    records = store.records(session.id, only=[e.Forked, e.ModelReplied])
    usages = [record.event.usage for record in records if isinstance(record.event, e.ModelReplied)]
    used = usages[-1].input_tokens + usages[-1].output_tokens if usages else fork_of(records).context.tokens
    if tokens > (room := max(kept_whole, int(route.window * UNTRIMMED_SHARE) - used)):
        raise Refused(
            f"The message and its files are about {tokens:,} tokens, and {route.name} has room for {room:,}."
            " Send a part, let the model read the file itself, or choose one with a larger window."
        )


def _switch(config: Config, session: Session, model: str | None, thinking: str | None) -> e.ModelSwitched:
    if session.role == "council":
        raise Refused("A council has several models. Switch one of its members; ", Command("list"), " shows them.")
    name = session.model if model is None else choose_route(config, model, session.engine).name
    level = checks.choice(Option("thinking"), thinking, THINKING) or session.thinking
    return e.ModelSwitched.model_validate({"model": name, "thinking": level})


def _route_of(config: Config, model: str) -> Route:
    """Of a council's models, the first."""
    return describe_model(config, model.partition(", ")[0])


def _refresh(store: Store, config: Config, session: Session, blobs: BlobBuilder) -> tuple[list[e.Event], int | None]:
    parent = parent_of(store.records(session.id, only=[e.Forked, e.MessageSent]))
    if parent is None:
        raise Refused(f"Session {session.id} was forked from no conversation, so there is nothing to refresh.")
    route = _route_of(config, session.model)
    news = news_since(parent, session.id, news_limits(route.window, images=route.takes_images), blobs)
    return ([news.message], news.turns) if news.message else ([], None)
