"""A turn of an engine that calls Sidecar's tools.

A result is handed over only when the next step begins. So the engine asks its model nothing more after a fold, past
the cap, or in a loop.
"""

import asyncio
import json

from sidecar.core.context.messages import Content, as_text, content_of
from sidecar.core.domain import events as e
from sidecar.core.engines.outside.news import ToolAnswer, ToolRequest, TurnEnded
from sidecar.core.engines.outside.session import OutsideSession
from sidecar.core.engines.outside.turn import Turn
from sidecar.core.store.live_reply import LiveWriter
from sidecar.core.tools.toolbox import Toolbox

NEIGHBOURS_SECONDS = 0.05  # The calls of one reply come as separate requests, about this close together.


class OurToolsTurn(Turn):
    def __init__(self, session: OutsideSession, live: LiveWriter, toolbox: Toolbox) -> None:
        super().__init__(session, live)
        self._toolbox = toolbox
        self._waiting: list[ToolRequest] = []

    async def step(self, *, summing_up: bool) -> e.ModelReplied | None:
        self._hand_over_results()
        while not isinstance(news := await self._next(), ToolRequest):
            if isinstance(news, TurnEnded):
                reply = await self._close(news)
                if news.failure:
                    raise news.failure
                return self._require_finished(reply)
        self._waiting = requests = [news, *await self._neighbours()]
        calls = tuple(request.call for request in requests)
        usage = self._session.meter.so_far(self._words() + json.dumps([call.arguments for call in calls]))
        reply = self._take_reply(usage, calls)
        await self._journal.log(reply)
        self._live.begin(self._journal.session.seq)
        await self._toolbox.run_calls(calls, summing_up=summing_up)
        return reply

    def unheard_results(self) -> Content:
        content: Content = []
        for request, answer in self._answers():
            content += [f"[Sidecar: Your {request.call.name} call was cut off from its result, which is:]"]
            content += answer.content
        return content

    async def _neighbours(self) -> list[ToolRequest]:
        await asyncio.sleep(NEIGHBOURS_SECONDS)
        requests = []
        while not self._session.news.empty():
            match news := await self._next():
                case ToolRequest():
                    requests.append(news)
                case TurnEnded():
                    self._put_off.append(news)
        return requests

    def _hand_over_results(self) -> None:
        for request, answer in self._answers():
            self._session.meter.add(as_text(answer.content))
            if not request.answer.done():
                request.answer.set_result(answer)
        self._waiting = []
        self._live.begin(self._journal.session.seq)

    def _answers(self) -> list[tuple[ToolRequest, ToolAnswer]]:
        """From the log, which holds them redacted."""
        waiting = {request.call.id: request for request in self._waiting}
        events = (record.event for record in self._journal.conversation.records)
        return [
            (waiting[result.call_id], ToolAnswer(self._content(result), failed=result.outcome != "ok"))
            for result in events
            if isinstance(result, e.ToolFinished) and result.call_id in waiting
        ]

    def _content(self, result: e.ToolFinished) -> Content:
        exit_code = f"\n[exit code {result.exit_code}]" if result.exit_code else ""
        return [result.output + exit_code, *content_of(result.parts, self._journal.blob)]
