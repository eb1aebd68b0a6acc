"""How long a model may write and think."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, ThinkingPart, ToolReturnPart
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings, ThinkingLevel

from sidecar.core.domain.values import Thinking
from sidecar.core.engines.builtin.request import Request
from sidecar.core.models.routes import Route

USUAL_OUTPUT = 32_000  # Tokens, reasoning included. Providers hold back credit and window for all of it.
LONG_OUTPUT = 64_000


def limits(
    request: Request, level: Thinking | None, route: Route, profile: ModelProfile, messages: Sequence[ModelMessage]
) -> ModelSettings:
    max_tokens = _max_tokens(request, route)
    settings = ModelSettings(max_tokens=max_tokens) if max_tokens else ModelSettings()
    if level is None:
        return settings
    thinking: ThinkingLevel = False if level == "none" else level
    has_budget = route.wire == "anthropic" and not profile.get("anthropic_supports_adaptive_thinking")
    if max_tokens and thinking and has_budget:
        thinking = _within_budget(thinking, max_tokens) if _may_think(messages) else False
    return settings | {"thinking": thinking}


def _max_tokens(request: Request, route: Route) -> int | None:
    if "max_tokens" in request.without:
        return None
    if request.max_tokens:
        return min(request.max_tokens, route.max_output or request.max_tokens)
    if not (route.max_output or route.quirks.needs_output_limit):
        return None  # A guess can be rejected.
    wanted = LONG_OUTPUT if request.thinking in ("high", "xhigh") else USUAL_OUTPUT
    return min(wanted, route.max_output or USUAL_OUTPUT, (request.window or route.window) // 4)


def _within_budget(level: ThinkingLevel, max_tokens: int) -> ThinkingLevel:
    """Older Claude models think within a budget, which has to leave room for the answer."""
    budgets = ANTHROPIC_THINKING_BUDGET_MAP
    fitting = [other for other, budget in budgets.items() if budget <= min(budgets[level], max_tokens * 3 // 4)]
    return max(fitting, key=budgets.__getitem__, default=False)


def _may_think(messages: Sequence[ModelMessage]) -> bool:
    """They also refuse to think in a run of tool calls that began without their own thinking."""
    opening = None
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            opening = message
        elif not isinstance(message.parts[0], ToolReturnPart):
            break
    return opening is None or isinstance(opening.parts[0], ThinkingPart)
