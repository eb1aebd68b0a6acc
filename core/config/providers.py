"""The providers that Sidecar knows by name, each with its quirks.

One that speaks OpenAI's chat completions is one row here. A new protocol also needs a file in `engines/builtin/wires`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

type Wire = Literal["openrouter", "google", "openai", "anthropic", "deepseek", "compatible", "codex"]

DEFAULT_WINDOW = 128_000
DEFAULT_LOCAL_WINDOW = 32_768
ENGINES_CHOICE = "default"  # As a model's id on an outside engine: the model that the engine picks itself.


@dataclass(frozen=True)
class Quirks:
    """How a provider differs from a plain OpenAI-compatible server."""

    key_header: str | None = None  # None is `Authorization: Bearer`.
    account_headers: Mapping[str, str] = field(default_factory=dict)  # For requests that no SDK makes.
    rejects_keys_with_400: bool = False
    balance_path: str | None = None  # Where the account's credit is, if a key's check does not tell.
    sdk_adds_version: bool = False  # So `/v1` is taken off an address.
    lists_prices: bool = False  # In US dollars a token. Other servers use the same fields with other units.
    has_variants: bool = False  # `model:nitro` is `model` at another price.
    details_api: Literal["ollama", "lmstudio"] | None = None  # Tells the window that a model was loaded with.
    cuts_long_prompts: bool = False  # It answers from a part of the prompt, with no error.
    thinking_levels: tuple[str, ...] | None = None  # Where they are the server's, and not each model's.
    refused_media: tuple[str, ...] = ()
    needs_output_limit: bool = False
    sends_whole_messages: bool = False  # The texts of one reply are separate messages, not pieces of one.
    search_price: float | None = None  # US dollars for one web search. None where there is no search.
    start_command: str | None = None
    download_command: str | None = None
    window_advice: str = "Start the server with a larger context"


@dataclass(frozen=True)
class Provider:
    name: str  # The prefix of its models.
    label: str
    wire: Wire
    base_url: str
    key_names: tuple[str, ...]  # The first is the one that is saved, and named in messages.
    address_name: str | None = None  # None when config.json fixes the address.
    models_path: str = "/models"
    key_check_path: str | None = None  # Only where the list of models is no test of a key.
    key_page: str | None = None  # Where a user gets a key.
    local: bool = False  # Free, and needs no key.
    quirks: Quirks = field(default_factory=Quirks)

    @property
    def needs_key(self) -> bool:
        return bool(self.key_names) and not self.local

    @property
    def is_users_server(self) -> bool:
        """Local, or added in config.json. Setup offers such a server's models, and has no step for its key."""
        return self.local or self.name not in PROVIDERS

    @property
    def default_window(self) -> int:
        return DEFAULT_LOCAL_WINDOW if self.local else DEFAULT_WINDOW


# fmt: off
PROVIDERS: Mapping[str, Provider] = {row.name: row for row in (
    Provider("openrouter", "OpenRouter", "openrouter", "https://openrouter.ai/api/v1",
             ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", key_check_path="/key",
             key_page="https://openrouter.ai/keys",
             quirks=Quirks(balance_path="/credits", lists_prices=True, has_variants=True, search_price=0.01)),
    Provider("google", "Google", "google", "https://generativelanguage.googleapis.com",
             ("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL",
             key_page="https://aistudio.google.com/apikey",
             models_path="/v1beta/models?pageSize=1000",
             quirks=Quirks(key_header="x-goog-api-key", rejects_keys_with_400=True, sdk_adds_version=True,
                           refused_media=("image/gif",), search_price=0.014)),
    Provider("openai", "OpenAI", "openai", "https://api.openai.com/v1",
             ("OPENAI_API_KEY",), "OPENAI_BASE_URL",
             key_page="https://platform.openai.com/api-keys",
             quirks=Quirks(sends_whole_messages=True, search_price=0.01)),
    Provider("anthropic", "Anthropic", "anthropic", "https://api.anthropic.com",
             ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", models_path="/v1/models?limit=1000",
             key_page="https://console.anthropic.com/settings/keys",
             quirks=Quirks(key_header="x-api-key", account_headers={"anthropic-version": "2023-06-01"},
                           sdk_adds_version=True, needs_output_limit=True, search_price=0.01)),
    Provider("deepseek", "DeepSeek", "deepseek", "https://api.deepseek.com",
             ("DEEPSEEK_API_KEY",), "DEEPSEEK_BASE_URL", key_check_path="/user/balance",
             key_page="https://platform.deepseek.com/api_keys"),
    Provider("ollama", "Ollama", "compatible", "http://localhost:11434/v1",
             ("OLLAMA_API_KEY",), "OLLAMA_BASE_URL", local=True,
             quirks=Quirks(details_api="ollama", cuts_long_prompts=True,
                           thinking_levels=("none", "low", "medium", "high"),
                           start_command="ollama serve", download_command="ollama pull",
                           window_advice="Raise OLLAMA_CONTEXT_LENGTH on the server")),
    Provider("lmstudio", "LM Studio", "compatible", "http://localhost:1234/v1",
             ("LMSTUDIO_API_KEY",), "LMSTUDIO_BASE_URL", local=True,
             quirks=Quirks(details_api="lmstudio", cuts_long_prompts=True, start_command="lms server start")),
)}
# fmt: on

# Its models are reached through the Codex program and its login, so it has no address, key or catalogue here.
CODEX_PROVIDER = Provider("codex", "Codex", "codex", "", ())
