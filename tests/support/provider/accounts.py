"""Each provider's key, address, and pages for key checks and model catalogues."""

from dataclasses import dataclass

from tests.support.provider.steps import HttpError


@dataclass(frozen=True)
class Account:
    path: str
    url_name: str | None = None
    key_name: str | None = None
    key: str | None = None


_DUMMY = "0123456789abcdef"
ACCOUNTS = {
    "openrouter": Account("/api/v1", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", f"sk-or-v1-{_DUMMY * 4}"),
    "google": Account("", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENERATIVE_AI_API_KEY", f"AIzaSyD{_DUMMY * 2}"),
    "openai": Account("/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY", f"sk-proj-{_DUMMY * 3}"),
    "anthropic": Account("", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", f"sk-ant-api03-{_DUMMY * 5}"),
    "deepseek": Account("", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY", f"sk-{_DUMMY * 2}"),
    "ollama": Account("/v1", "OLLAMA_BASE_URL"),
    "lmstudio": Account("/v1", "LMSTUDIO_BASE_URL"),
}
OTHER = Account("/v1")  # Any other name is an OpenAI-compatible server; `llamacpp` fails as llama.cpp does.


def check_key(provider, headers, expected):
    bearer = headers.get("authorization", "").removeprefix("Bearer ")
    own_header = {"google": "x-goog-api-key", "anthropic": "x-api-key"}.get(provider)
    given = headers.get(own_header) or bearer
    if expected is None or given == expected:
        return
    if provider == "google":
        raise HttpError(400, "API key not valid. Please pass a valid API key.")
    messages = {"anthropic": "invalid x-api-key", "openrouter": "User not found."}
    raise HttpError(401, messages.get(provider, f"Incorrect API key provided: {given}"), code="invalid_api_key")


def page(provider, path, models, balance):
    """`models` holds ids, or whole entries in the provider's own shape."""
    if provider == "google" and path.endswith("/models"):
        return {"models": [{"name": f"models/{model}"} if isinstance(model, str) else model for model in models]}
    if path.endswith("/models"):
        entries = [{"id": model, "object": "model"} if isinstance(model, str) else model for model in models]
        return {"object": "list", "data": entries, "has_more": False}
    if provider == "openrouter" and path.endswith("/key"):
        return {"data": {"label": "test", "usage": 0, "limit": 10, "limit_remaining": balance, "is_free_tier": False}}
    if provider == "openrouter" and path.endswith("/credits"):
        return {"data": {"total_credits": balance, "total_usage": 0}}
    if provider == "deepseek" and path.endswith("/user/balance"):
        return {"is_available": balance > 0, "balance_infos": [{"currency": "USD", "total_balance": f"{balance:.2f}"}]}
    raise HttpError(404, "Not Found")
