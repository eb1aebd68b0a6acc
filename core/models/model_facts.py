"""What is known of a model: from config.json, else the cached catalogue, else its family."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from zlib import crc32

from sidecar.core.config.providers import Provider
from sidecar.core.config.settings import ModelOverride, Settings
from sidecar.core.system import paths


class Facts(NamedTuple):
    """None is unknown. Prices are US dollars for a million tokens."""

    window: int | None = None
    max_output: int | None = None
    images: bool | None = None
    pdfs: bool | None = None
    input_price: float | None = None
    output_price: float | None = None
    cache_read_price: float | None = None
    cache_write_price: float | None = None

    def otherwise(self, other: Facts) -> Facts:
        return Facts._make(theirs if ours is None else ours for ours, theirs in zip(self, other, strict=True))

    def priced(self, input_price: float | None, output_price: float | None) -> Facts:
        return Facts(self.window, self.max_output, self.images, self.pdfs, input_price, output_price)


# The first match counts. Windows are a family's smallest, since one that is too large fails a request.
_FAMILIES = (
    (r"gemini-", Facts(1_048_576, images=True, pdfs=True)),
    (r"claude-", Facts(200_000, images=True, pdfs=True)),
    (r"gpt-4o|gpt-4\.1|gpt-[\d.]+-chat", Facts(128_000, images=True, pdfs=True)),
    (r"gpt-[5-9]|gpt-\w+-latest", Facts(272_000, images=True, pdfs=True)),
    (r"grok-(?:[4-9]|latest)", Facts(256_000, images=True)),
    (r"deepseek-(?:v[4-9]|pro|flash)", Facts(1_000_000)),
    (r"deepseek-(?:v3|chat|reasoner)", Facts(128_000)),
)


def catalogue_file(provider: str, base_url: str) -> Path:
    """One file for each address, so that a proxy's list is never taken for the provider's own."""
    return paths.data_dir() / "catalogue" / f"{quote(provider, safe='')}-{crc32(base_url.encode()):08x}.json"


def cached_models(provider: str, base_url: str) -> dict[str, Facts]:
    """The provider's models when it was last asked. Empty if it never answered, or the file is damaged."""
    try:
        rows = json.loads(catalogue_file(provider, base_url).read_bytes())
        return {model_id: Facts(*row) for model_id, row in rows.items()}
    except OSError, ValueError, TypeError, AttributeError:
        return {}


def facts_of(provider: Provider, model_id: str, settings: Settings, listed: Mapping[str, Facts]) -> Facts:
    name = f"{provider.name}/{model_id}".lower()
    own = next((entry for key, entry in settings.models.items() if key.lower() == name), ModelOverride())
    facts = listed.get(model_id) or listed.get(f"{model_id}:latest") or Facts()
    if provider.quirks.has_variants and (plain := listed.get(model_id.partition(":")[0])):
        facts = facts.otherwise(plain.priced(None, None))  # A variant such as `:nitro` differs in price alone.
    if own.input_price is not None:
        facts = facts.priced(own.input_price, own.output_price)
    facts = Facts(own.window, images=own.images).otherwise(facts)
    if provider.local:
        return facts.otherwise(Facts(input_price=0.0, output_price=0.0))
    if provider.wire == "codex":
        return facts.otherwise(Facts(272_000, images=True, pdfs=False))
    family = model_id.lower().rpartition("/")[2]
    return facts.otherwise(next((known for pattern, known in _FAMILIES if re.match(pattern, family)), Facts()))
