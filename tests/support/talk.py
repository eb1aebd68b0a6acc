"""A conversation between the real client and the scripted provider."""

from dataclasses import replace

import pytest

from sidecar.core.domain.events import ModelReplied
from sidecar.core.engines.builtin.client import ModelClient
from sidecar.core.engines.builtin.request import ProviderFault, Request, ToolResult, ToolSpec, UserMessage
from sidecar.core.models.routes import Route
from tests.support.provider.accounts import ACCOUNTS

OPENROUTER = "openrouter/google/gemini-3.8-flash"
GOOGLE = "google/gemini-flash-latest"
OPENAI = "openai/gpt-5.3-codex"
ANTHROPIC = "anthropic/claude-sonnet-5-5"
DEEPSEEK = "deepseek/deepseek-v4-pro"
OLLAMA = "ollama/qwen3"
BUDGET_CLAUDE = "anthropic/claude-haiku-4-5"
ROUTED_CLAUDE = "openrouter/~anthropic/claude-sonnet-latest"
ROUTED_GPT = "openrouter/openai/gpt-6.1-sol"
MODELS = [OPENROUTER, GOOGLE, OPENAI, ANTHROPIC, DEEPSEEK, OLLAMA]
ALL_MODELS = [*MODELS, BUDGET_CLAUDE, ROUTED_CLAUDE, ROUTED_GPT]
SECRET = "hunter2-hunter2-hunter2"
READ = ToolSpec("read", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}})


def redact(text):
    return text.replace(SECRET, "[REDACTED]")


class Talk:
    def __init__(self, runner, provider, model, **changes):
        name, model_id = model.split("/", 1)
        account = ACCOUNTS.get(name)
        key_name = account and account.key_name
        wire = name if key_name else "compatible"
        route = Route(name, model_id, wire, provider.base_url(name), provider.keys.get(name), key_name, 200_000)
        self.route = replace(route, **changes)
        self.client = ModelClient(self.route, redact)
        self.history = [UserMessage(["Check the cart."])]
        self.deltas = []
        self.run = runner.run
        self._provider = provider

    def asking(self, **changes):
        request = replace(Request("Be brief.", self.history, [READ], "medium", "3fa81c07"), **changes)
        return self.client.ask(request, lambda kind, text: self.deltas.append((kind, text)))

    def ask(self, *steps, **changes):
        """The reply joins the history as the log would give it back, and each call gets a result."""
        self._provider.script(*steps)
        reply = self.run(self.asking(**changes))
        self.history.append(ModelReplied.model_validate_json(reply.model_dump_json(context=redact)))
        self.history += [ToolResult(call.id, call.name, "ok", f"result {n}") for n, call in enumerate(reply.calls)]
        return reply

    def fault(self, *steps, **changes):
        with pytest.raises(ProviderFault) as raised:
            self.ask(*steps, **changes)
        return raised.value
