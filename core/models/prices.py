"""What a reply cost, when the provider sends no bill of its own."""

from genai_prices import Usage, calc_price

from sidecar.core.config.providers import PROVIDERS
from sidecar.core.config.settings import Settings
from sidecar.core.domain.errors import Refused
from sidecar.core.models.model_facts import Facts, cached_models, facts_of
from sidecar.core.models.routes import Route

_MILLION = 1_000_000
_SMALL_REQUEST = 1000  # Some models charge more for each token of a long prompt.


def cost_of(
    settings: Settings,
    route: Route,
    answered_by: str | None,
    input_tokens: int,
    output_tokens: int,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float | None:
    """US dollars, or None when no price is known. `input_tokens` includes those read from and written to a cache."""
    try:
        provider = settings.provider(route.provider)
    except Refused:  # It is an engine's own, or has been removed since the session began.
        return None
    cached = cache_read_tokens + cache_write_tokens
    tokens = (max(input_tokens, cached), output_tokens, cache_read_tokens, cache_write_tokens)
    answered = (answered_by or route.model_id).removeprefix("models/")
    # The reply names the real model behind a `-latest` id, but drops a variant such as `:free`.
    ids = dict.fromkeys((route.model_id,) if ":" in route.model_id else (answered, route.model_id))

    if (own := _cost(facts_of(provider, route.model_id, settings, {}), *tokens)) is not None:
        return own
    listed = cached_models(route.provider, route.base_url)
    for model_id in ids:
        cost = _cost(facts_of(provider, model_id, settings, listed), *tokens)
        if cost is not None or (cost := _published_cost(route.provider, model_id, *tokens)) is not None:
            return cost
    return None


def list_prices(provider: str, model_id: str) -> tuple[float | None, float | None]:
    """The published input and output prices of a million tokens."""
    costs = [_published_cost(provider, model_id, *tokens) for tokens in ((_SMALL_REQUEST, 0), (0, _SMALL_REQUEST))]
    for_input, for_output = (None if cost is None else round(cost * _MILLION / _SMALL_REQUEST, 6) for cost in costs)
    return for_input, for_output


def _cost(facts: Facts, input_tokens: int, output_tokens: int, cache_read: int, cache_write: int) -> float | None:
    if facts.input_price is None or facts.output_price is None:
        return None
    read_price = facts.input_price if facts.cache_read_price is None else facts.cache_read_price
    return (
        (input_tokens - cache_read - cache_write) * facts.input_price
        + cache_read * read_price
        + cache_write * (facts.cache_write_price or facts.input_price)
        + output_tokens * facts.output_price
    ) / _MILLION


def _published_cost(
    provider: str, model_id: str, input_tokens: int, output_tokens: int, cache_read: int = 0, cache_write: int = 0
) -> float | None:
    if provider not in PROVIDERS:
        return None  # The user's name for a server says nothing of whose it is.
    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
    )
    try:
        total = float(calc_price(usage, model_id, provider_id=provider).total_price)
    except LookupError, ValueError:
        return None
    # The table has entries with no prices, which come to zero.
    return total if total or model_id.endswith(":free") or not input_tokens + output_tokens else None
