"""Turning the stream of any server that speaks chat completions into the one that OpenAI would have sent.

It works on the bytes, below the SDK, which hides whether `[DONE]` came. Text passes at once. The calls, the finish
reason and the usage are gathered, and sent once each at the end.
"""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

type Json = dict[str, Any]

# Any other reason is an ordinary stop.
_FINISH_REASONS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "context_length"), "length"),
    "model_context_window_exceeded": "length",
    **dict.fromkeys(("content_filter", "safety", "sensitive", "recitation", "refusal"), "content_filter"),
    **dict.fromkeys(("error", "abort", "aborted", "cancelled", "timeout", "network_error"), "error"),
    **dict.fromkeys(("insufficient_system_resource", "malformed_function_call"), "error"),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), "tool_calls"),
}


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)  # Such as Gemini's signature.

    @property
    def arguments(self) -> str:
        return "".join(self.pieces)

    def is_whole(self) -> bool:
        with suppress(ValueError, RecursionError):
            return self.arguments.rstrip().endswith("}") and isinstance(json.loads(self.arguments), dict)
        return False


class _Calls:
    """Servers leave out `index` or give every call the same one, and repeat ids, names or whole calls."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def add(self, delta: Json) -> None:
        function = delta.get("function") or {}
        index, call_id, name = delta.get("index") or 0, str(delta.get("id") or ""), function.get("name") or ""
        given = function.get("arguments")
        arguments = given if isinstance(given, str) else "" if given is None else json.dumps(given)
        call = self._continued(index, call_id, name, arguments)
        if call is None:
            self._calls.append(call := _Call(index, call_id))
        call.id = call.id or call_id
        call.name = name if name.startswith(call.name) else call.name + name
        call.extras |= {key: value for key, value in delta.items() if key == "extra_content" and value}
        if arguments.startswith("{") and (call.pieces == ["{}"] or arguments == call.arguments):
            call.pieces.clear()  # A placeholder came first, or the whole is sent again.
        call.pieces += [arguments] if arguments else []

    def _continued(self, index: object, call_id: str, name: str, arguments: str) -> _Call | None:
        here = [call for call in self._calls if call.index == index]
        if not here:
            return None if name or call_id or not self._calls else self._calls[-1]
        call = next((call for call in reversed(here) if call_id and call.id == call_id), here[-1])
        if not (name and call.name):
            return call
        if call_id and call.id and call_id != call.id:
            return call if name == call.name and call.pieces and not call.is_whole() else None
        is_another = name != call.name or (arguments.startswith("{") and call.arguments not in (arguments, "{}"))
        return None if is_another and call.is_whole() else call

    def whole(self) -> list[Json]:
        distinct = {(call.id or place, call.name, call.arguments): call for place, call in enumerate(self._calls)}
        return [
            {"index": index, "id": call.id, "type": "function", **call.extras}
            | {"function": {"name": call.name or "unnamed", "arguments": call.arguments}}
            for index, call in enumerate(call for call in distinct.values() if call.name or call.pieces)
        ]


class ChatStream(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        self._source = httpx2.Response(200, headers=response.headers, stream=response.stream)
        self._envelope: Json = {"id": "", "object": "chat.completion.chunk", "created": 0, "model": ""}
        self._calls = _Calls()
        self._finish: str | None = None
        self._usage: Json | None = None
        self._streamed = False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for document in self._documents():
            for chunk in self._repaired(document):
                yield _event(chunk)
        if self._finish:
            calls = self._calls.whole()
            yield _event(self._chunk({"tool_calls": calls} if calls else {}, self._finish))
        if self._usage:
            yield _event(self._usage_chunk())

    async def aclose(self) -> None:
        await self._source.aclose()

    async def _documents(self) -> AsyncIterator[Json]:
        """Each JSON object, be it an event's data, a line of its own, or the whole body of a reply not streamed."""
        pending: list[bytes] = []
        async for line in self._lines():
            name, _, data = line.partition(b":")
            data = data.strip() if name in (b"data", b"error") else line.strip()
            if data == b"[DONE]":
                self._finish = self._finish or "stop"
            elif data and name not in (b"", b"event", b"id", b"retry") and (pending or data.startswith(b"{")):
                pending.append(data)
                with suppress(ValueError):
                    if data.endswith(b"}"):
                        document = json.loads(b"\n".join(pending).decode(errors="replace"), strict=False)
                        pending.clear()
                        yield {"error": document} if name == b"error" else document
        if pending:  # To skip it would lose part of the reply.
            raise httpx2.RemoteProtocolError("The stream held an event that is not whole")

    async def _lines(self) -> AsyncIterator[bytes]:
        """httpx2's own also end at U+2028, which JSON may hold."""
        rest = b""
        async for data in self._source.aiter_bytes():
            *lines, rest = (rest + data).replace(b"\r", b"\n").split(b"\n")
            for line in lines:
                yield line.removeprefix(b"\xef\xbb\xbf")
        yield rest

    def _repaired(self, document: Json) -> Iterator[Json]:
        self._envelope |= {key: document[key] for key in ("id", "model", "provider") if document.get(key)}
        self._usage = document.get("usage") or self._usage  # Some servers give the running total in every chunk.
        choice = (document.get("choices") or [{}])[0]
        if error := document.get("error") or choice.get("error") or (document.get("object") == "error" and document):
            yield from [self._usage_chunk()] if self._usage else []
            yield {"error": error if isinstance(error, dict) else {"message": str(error)}}
            return
        if reason := str(choice.get("finish_reason") or "").lower():
            self._finish = self._finish if self._finish in ("length", "error") else _FINISH_REASONS.get(reason, "stop")
        delta = choice.get("delta") or (not self._streamed and choice.get("message")) or {}
        if function := delta.pop("function_call", None):
            self._calls.add({"function": function})
        for call in delta.pop("tool_calls", None) or ():
            self._calls.add(call)
        delta.pop("role", None)
        self._streamed = self._streamed or bool(delta.get("content"))
        if any(delta.values()):
            yield self._chunk(delta, None)

    def _chunk(self, delta: Json, finish: str | None) -> Json:
        return self._envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def _usage_chunk(self) -> Json:
        usage = self._usage or {}
        sent, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        counts = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
        return self._envelope | {"choices": [], "usage": usage | counts}


def _event(chunk: Json) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()
