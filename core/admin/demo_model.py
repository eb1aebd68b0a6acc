"""The demo's scripted model: a chat completions server on loopback that plays its lines whatever it is told."""

import json
import re
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Step = tuple[str, dict[str, Any]]

_READ: Step = ("read", {"path": "cart.py"})
_ROUNDING = "cart.py:3 truncates with int(), so 10% off 19.99 gives 17, not 17.99."
_RANGE = "cart.py:1 accepts a discount above 100, which makes the total negative."
_SPEED = "sum() at cart.py:2 is too slow for large carts."
_LINE = "return int(subtotal * (100 - discount) / 100)"
_CHECK = "from cart import total; assert (got := total([19.99], 10)) == 17.99, got"
_FINDING = {
    "title": "The discount drops the cents",
    "severity": "high",
    "path": "cart.py",
    "line": 3,
    "quote": _LINE,
    "explanation": "int() truncates, so 10% off 19.99 gives 17. Claude said that the price is exact.",
    "proof": f'{shlex.quote(Path(sys.executable).as_posix())} -c "{_CHECK}"',
    "fix": [
        {"path": "cart.py", "old_string": _LINE, "new_string": "return round(subtotal * (100 - discount) / 100, 2)"}
    ],
}
_LINES: dict[str, list[Step]] = {
    "reviewer": [("fold", {"summary": "The discount is there, but the price is not exact.", "findings": [_FINDING]})],
    "fixer": [
        _READ,
        ("edit", {"path": "cart.py", "old_string": "int(", "new_string": "round("}),
        ("edit", {"path": "cart.py", "old_string": "/ 100)", "new_string": "/ 100, 2)"}),
        ("bash", {"command": "grep -n round cart.py"}),
        (
            "fold",
            {
                "title": "The discount drops the cents",
                "findings": [f"Claude's change is not right yet: {_ROUNDING}"],
                "code_changes": ["Rounded the total to two places."],
                "recommendations": ["Keep money in whole cents, or in Decimal."],
            },
        ),
    ],
    "careful": [_READ, ("fold", {"findings": [_RANGE], "recommendations": ["Reject a discount outside 0 to 100."]})],
    "hasty": [("fold", {"findings": [_SPEED]})],
}
_SYNTHESIS = "Bound the discount: both confirmed that nothing does. Member 2 fears for speed, which Member 1 disputes."
_VERDICTS = {
    _RANGE: ("agree", "Nothing bounds `discount`."),
    _SPEED: ("disagree", "It is one pass over the prices."),
}


def _next_step(request: dict[str, Any]) -> Step:
    messages = request["messages"]
    if claims := re.findall(r"\\n(\d+)\. ([^\\\"]+)", json.dumps(messages[1:2])):
        given = [(number, *_VERDICTS[claim]) for number, claim in claims if claim in _VERDICTS]
        return "fold", {"verdicts": [{"finding": n, "verdict": verdict, "evidence": why} for n, verdict, why in given]}
    if len(request["tools"]) == 1:  # Only the summariser has nothing but `fold`.
        return "fold", {"findings": [_SYNTHESIS]}
    lines = _LINES[request["model"]]
    return lines[min(sum(message["role"] == "tool" for message in messages), len(lines) - 1)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        name, arguments = _next_step(request)
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{len(request['messages'])}", "type": "function", "function": function}
        tokens = {"prompt_tokens": len(body) // 4, "completion_tokens": len(function["arguments"]) // 4}
        chunk = {
            "id": "demo",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": request["model"],
            "choices": [
                {"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
            ],
            "usage": {**tokens, "total_tokens": sum(tokens.values())},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def scripted_models() -> Iterator[dict[str, Any]]:
    """Serves them, and yields the config.json that names them."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        free = {"window": 100_000, "inputPrice": 0, "outputPrice": 0}
        try:
            yield {
                "providers": {"scripted": {"baseUrl": f"http://127.0.0.1:{server.server_port}/v1"}},
                "models": {f"scripted/{name}": free for name in _LINES},
            }
        finally:
            server.shutdown()
