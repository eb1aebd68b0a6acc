"""What each provider answers to a key check, by its documentation and by users' reports."""

import pytest

from sidecar.core.config.editing import save_variables
from sidecar.core.config.reading import read_config
from sidecar.core.models.key_check import check_key
from tests.support.provider import HttpError

PATHS = {
    "openrouter": "/openrouter/api/v1/key",
    "google": "/google/v1beta/models",
    "openai": "/openai/v1/models",
    "anthropic": "/anthropic/v1/models",
    "deepseek": "/deepseek/user/balance",
}


def error(status, message, **more):
    return HttpError(status, body={"error": {"message": message, **more}})


def google(status, name, message):
    return HttpError(status, body={"error": {"code": status, "message": message, "status": name}})


def anthropic(status, kind):
    return HttpError(status, body={"type": "error", "error": {"type": kind, "message": kind}, "request_id": "req_1"})


def openrouter(**changed):
    return {
        "data": {"label": "k", "limit": None, "limit_remaining": None, "usage": 1.5, "is_free_tier": False} | changed
    }


def deepseek(available, balance):
    return {"is_available": available, "balance_infos": [{"currency": "CNY", "total_balance": balance}]}


NO_SCOPE = "You have insufficient permissions for this operation. Missing scopes: api.model.read."
ANSWERS = [
    ("openrouter", openrouter(), "valid"),
    ("openrouter", openrouter(limit=5, limit_remaining=4.89), "valid"),
    ("openrouter", openrouter(limit=5, limit_remaining=0), "unfunded"),
    ("openrouter", openrouter(is_management_key=True), "invalid"),
    ("openrouter", openrouter(is_provisioning_key=True), "invalid"),
    ("openrouter", error(401, "User not found.", code=401), "invalid"),
    ("google", {"models": [{"name": "models/gemini-flash-latest"}]}, "valid"),
    ("google", google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."), "invalid"),
    ("google", google(400, "INVALID_ARGUMENT", "API key expired. Please renew the API key."), "invalid"),
    ("google", google(403, "PERMISSION_DENIED", "Your API key was reported as leaked."), "invalid"),
    ("google", google(400, "FAILED_PRECONDITION", "User location is not supported for the API use."), "unchecked"),
    ("google", google(403, "PERMISSION_DENIED", "Your project has been denied access."), "unchecked"),
    ("google", google(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted."), "unchecked"),
    ("openai", {"object": "list", "data": [{"id": "gpt-5.5", "object": "model"}]}, "valid"),
    ("openai", error(401, "Incorrect API key provided: sk-proj-****.", code="invalid_api_key"), "invalid"),
    ("openai", error(401, NO_SCOPE), "unchecked"),
    ("openai", error(403, NO_SCOPE), "unchecked"),
    ("openai", error(403, "Country not supported", code="unsupported_country_region_territory"), "unchecked"),
    ("anthropic", {"data": [{"type": "model", "id": "claude-sonnet-5-5"}], "has_more": False}, "valid"),
    ("anthropic", anthropic(401, "authentication_error"), "invalid"),
    ("anthropic", anthropic(402, "billing_error"), "unfunded"),
    ("anthropic", anthropic(403, "permission_error"), "unchecked"),
    ("anthropic", anthropic(529, "overloaded_error"), "unchecked"),
    ("deepseek", deepseek(True, "110.00"), "valid"),
    ("deepseek", deepseek(False, "0.00"), "unfunded"),
    ("deepseek", error(401, "Authentication Fails"), "invalid"),
    ("deepseek", error(402, "Insufficient Balance"), "unfunded"),
    ("deepseek", error(503, "Server Overloaded"), "unchecked"),
    ("openai", "<html>Log in to this network</html>", "unchecked"),
]


@pytest.mark.parametrize(("name", "answer", "verdict"), ANSWERS)
def test_each_answer_gets_its_verdict(provider, name, answer, verdict):
    save_variables(provider.environment(name))
    provider.pages[PATHS[name]] = answer
    assert check_key(read_config(), name, provider.keys[name]).verdict == verdict
    assert PATHS[name] in provider.page_requests


@pytest.mark.parametrize(
    ("credits", "verdict"),
    [({"data": {"total_credits": 5, "total_usage": 5.01}}, "unfunded"), (error(403, "Forbidden", code=403), "valid")],
)
def test_openrouters_balance_counts_where_the_key_may_see_it(provider, credits, verdict):
    save_variables(provider.environment("openrouter"))
    provider.pages |= {PATHS["openrouter"]: openrouter(), "/openrouter/api/v1/credits": credits}
    assert check_key(read_config(), "openrouter", provider.keys["openrouter"]).verdict == verdict
