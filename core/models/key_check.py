"""Testing a key with a request that needs it and costs nothing."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import httpx2

from sidecar.core.config.keys import access_with, is_well_formed_key, require_well_formed
from sidecar.core.config.providers import Provider, Quirks
from sidecar.core.config.user_config import Config
from sidecar.core.domain.errors import Refused
from sidecar.core.models.http import BadProxy, account_client

type Verdict = Literal["valid", "invalid", "unfunded", "unchecked"]


@dataclass(frozen=True)
class KeyCheck:
    verdict: Verdict
    message: str  # Our own words: a provider's may quote the key.


def check_key(config: Config, provider: str, key: str) -> KeyCheck:
    """Blocks. The key goes to the address that it is used with, or would be once saved."""
    row = config.settings.provider(provider)
    key = key.strip()
    if not is_well_formed_key(key):
        return KeyCheck("invalid", "The key is empty, or holds a space or an unusual character. Paste it again.")
    access = access_with(config.keys, row, key)
    try:
        require_well_formed(access)
        with account_client(access) as client:
            response = client.get(row.key_check_path or row.models_path)
            return _judge(row, response, client)
    except (Refused, BadProxy) as error:
        return _unchecked(str(error).rstrip("."))
    except httpx2.TimeoutException:
        return _unchecked(f"{row.label} did not answer in time")
    except httpx2.HTTPError, httpx2.InvalidURL:
        return _unchecked(f"{row.label} could not be reached")
    except ValueError:
        return _unchecked(f"the answer was not that of {row.label}'s API")


def _judge(row: Provider, response: httpx2.Response, client: httpx2.Client) -> KeyCheck:
    status, text = response.status_code, response.text.lower()
    if status in (401, 403) and "missing scopes" in text:  # Such a key may still call models.
        return _unchecked(f"it is restricted, and may not list {row.label}'s models")
    if status == 401 or (status in (400, 403) and row.quirks.rejects_keys_with_400 and "api key" in text):
        return KeyCheck("invalid", f"{row.label} rejects this key. Copy it again, or make a new one.")
    if status == 200 and _only_manages(response.json()):
        return KeyCheck("invalid", f"This key manages other {row.label} keys, and cannot call a model.")
    if status == 402 or (status == 200 and _is_unfunded(row.quirks, response.json(), client)):
        return KeyCheck("unfunded", f"The key is valid, but has no credit left at {row.label}. Add some.")
    if status == 200:
        return KeyCheck("valid", f"{row.label} accepts this key.")
    hint = ", as it does for a key without permission or a region that it does not serve" * (status == 403)
    return _unchecked(f"{row.label} answered with HTTP {status}{hint}")


def _unchecked(cause: str) -> KeyCheck:
    return KeyCheck("unchecked", f"The key could not be checked: {cause}.")


def _only_manages(answer: object) -> bool:
    match answer:
        case {"data": {"is_management_key": True} | {"is_provisioning_key": True}}:
            return True
    return False


def _is_unfunded(quirks: Quirks, answer: object, client: httpx2.Client) -> bool:
    match answer:
        case {"is_available": False}:
            return True
        case {"data": {"limit_remaining": int(left) | float(left)}} if left <= 0:
            return True
    if quirks.balance_path:
        # A key's own limit says nothing of the account's balance, which not every key may see.
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
            account = client.get(quirks.balance_path).json()["data"]
            return bool(account["total_credits"] <= account["total_usage"])
    return False
