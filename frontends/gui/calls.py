"""What the page may ask for: each call is a JSON object of named arguments, passed on to the API."""

import asyncio
import dataclasses
import json
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

from pydantic import Base64Bytes, ValidationError, validate_call
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from sidecar.core.api import Sidecar
from sidecar.core.domain.errors import Refused, UndoInDoubt
from sidecar.core.domain.options import IMAGE_BYTES, IMAGE_SIDE_PIXELS, THINKING
from sidecar.core.domain.wording import Message
from sidecar.core.handles.session import SessionHandle, Started
from sidecar.frontends.gui.list_calls import ListCalls
from sidecar.frontends.gui.page_json import Json, changes_json, entries_json, given_json, session_json, session_tree
from sidecar.frontends.gui.result_calls import ResultCalls
from sidecar.frontends.gui.setup_calls import SetupCalls
from sidecar.frontends.gui.stream import stream
from sidecar.frontends.gui.window import Window
from sidecar.frontends.gui.wording import in_window_terms
from sidecar.frontends.shared.sentences import sent_sentences
lazy from sidecar.core.results import Outcome

LISTED = 200


class Calls:
    """Each public method is a call. They run in threads."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._sidecar = Sidecar(actor="gui")
        self._sent: set[str] = set()
        self._sending = threading.Lock()
        self._drafts: defaultdict[str, Json] = defaultdict(dict)  # In memory only, since they are not redacted.

    def about(self) -> Json:
        window = self._window
        return {
            "native": window.web_view is not None,
            "owns": window.owns,
            "attends": list(window.leases.sessions),
            "cwd": window.cwd,
            "thinkingLevels": THINKING,
            "imageLimits": {"bytes": IMAGE_BYTES, "side": IMAGE_SIDE_PIXELS},
            "update": in_window_terms(self._sidecar.setup.update_notice() or "") or None,
        }

    def close(self, anyway: bool = False) -> bool:
        """Whether it closes. It does not while that would lose a draft, unless `anyway`."""
        self._window.closed |= anyway or not self._has_draft()
        return self._window.closed

    # Reading

    def sessions(self, cwd: str | None, search: str) -> Json:
        return session_tree(
            Sidecar(cwd, actor="gui").list(all=cwd is None, search=search or None, children=True, limit=LISTED)
        )

    def chat(self, session: str, before: int | None = None, at: int | None = None) -> list[Json]:
        return entries_json(self._session(session).view.chat(before=before, at=at))

    def image(self, session: str, blob: str) -> Response:
        data, media_type = self._session(session).view.image(blob)
        return Response(data, media_type=media_type)

    def context(self, session: str) -> Json:
        return given_json(self._session(session).view.given())

    def changes(self, session: str) -> Json:
        return changes_json(self._session(session).view.changes())

    def timeline(self, session: str) -> list[Json]:
        return [
            {"seq": record.seq, "at": record.at, "actor": record.actor, "headline": in_window_terms(headline)}
            for record, headline in self._session(session).view.outline()
        ]

    def moment(self, session: str, at: int) -> Json:
        found = self._session(session)
        return {
            "detail": in_window_terms(found.view.moment(at).detail),
            "files": found.metadata(at=at).files_modified,
            "family": [session_json(member) for member in found.view.family(at)],
        }

    def models(self, refresh: bool = False) -> object:
        return self._sidecar.models(offline=not refresh)

    # Steering

    def send(self, session: str, text: str, attachments: list[tuple[str, Base64Bytes]], key: str = "") -> None:
        """A page that got no answer sends again with the same `key`, and the message must not arrive twice."""
        with self._sending:
            if not key or key not in self._sent:
                self._session(session).send(text=text, attachments=attachments)
                self._sent.add(key)
                self._drafts.pop(session, None)
                self._window.ask_before_closing(self._has_draft())

    def draft(self, session: str) -> Json:
        return self._drafts[session]

    def keep_draft(self, session: str, text: str, attachments: list[tuple[str, str]] | None = None) -> None:
        """Without `attachments`, those that were kept before stay."""
        self._drafts[session] |= {"text": text} | ({} if attachments is None else {"attachments": attachments})
        self._window.ask_before_closing(self._has_draft())

    def _has_draft(self) -> bool:
        return any(draft.get("text", "").strip() or draft.get("attachments") for draft in [*self._drafts.values()])

    def switch(self, session: str, model: str | None = None, thinking: str | None = None) -> None:
        self._session(session).send(model=model, thinking=thinking)

    def refresh(self, session: str) -> str:
        return " ".join(sent_sentences(self._session(session).send(refresh=True)))

    def answer(self, session: str, question: int, decision: Literal["once", "session", "deny"], reason: str) -> None:
        self._session(session).answer(question, decision, reason)

    def stop(self, session: str) -> None:
        self._session(session).stop()

    def retry(self, session: str) -> None:
        self._session(session).retry()

    def raise_cap(self, session: str, dollars: str) -> None:
        self._session(session).raise_cap(dollars)

    def fold(self, session: str) -> None:
        self._session(session).fold()

    def abort(self, session: str) -> None:
        self._session(session).abort()

    # After a session has ended

    def resume(self, session: str) -> str:
        return self._hold(self._sidecar.resume(session, window=True))

    def continue_from(self, session: str, prompt: str) -> str:
        return self._hold(self._sidecar.continue_(session, prompt, window=True))

    def undo(self, session: str, doubtful: bool | None = None, keep: tuple[str, ...] = ()) -> object:
        try:
            return _outcome_json(self._session(session).undo(doubtful=doubtful, keep=keep))
        except UndoInDoubt as doubt:
            return {"inDoubt": doubt.paths}

    def redo(self, session: str) -> object:
        return _outcome_json(self._session(session).undo(redo=True))

    def apply(self, session: str) -> object:
        return _outcome_json(self._session(session).apply())

    def _session(self, id: str) -> SessionHandle:
        return self._sidecar.session(id)

    def _hold(self, started: Started) -> str:
        if started.mode == "interactive":
            self._window.leases.take(started.id)
        return started.id

    # Sidecar itself

    def update(self) -> str:
        said: list[str] = []
        try:
            return self._sidecar.setup.update(said.append)
        except Refused as error:
            raise Refused(Message.of_lines([*said[-8:], error.message])) from error


def _outcome_json(outcome: Outcome) -> Json:
    return {**dataclasses.asdict(outcome), "text": in_window_terms(outcome.text)}


def api_routes(window: Window) -> list[BaseRoute]:
    groups = (Calls(window), ListCalls(), ResultCalls(), SetupCalls())
    calls = {name: getattr(group, name) for group in groups for name in vars(type(group)) if not name.startswith("_")}

    async def follow(socket: WebSocket) -> None:
        await stream(socket, window)

    async def call(request: Request) -> Response:
        name = request.path_params["name"]
        if name not in calls:
            raise Refused("There is no such call.")
        return await asyncio.to_thread(_answer, calls[name], await request.body())

    return [WebSocketRoute("/follow", follow), Route("/{name}", call, methods=["POST"])]


def _answer(method: Callable[..., Any], body: bytes) -> Response:
    try:
        arguments = json.loads(body)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Refused("The body must be a JSON object.")
    try:
        result = validate_call(method)(**arguments)
    except ValidationError as error:  # Its own text would quote the arguments, which can be a key.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise Refused(f"Wrong arguments. {'; '.join(faults)}.") from None
    if isinstance(result, Response):
        return result
    return Response(json.dumps(result, default=dataclasses.asdict), media_type="application/json")
