"""What a failed request means, and what to do about it."""

import json
import re
import ssl
from dataclasses import replace

import httpx2
from pydantic_ai import exceptions as errors

from sidecar.core.config.providers import PROVIDERS
from sidecar.core.domain.wording import Aside, Command, Message, Option
from sidecar.core.engines.builtin import error_wording as wording
from sidecar.core.engines.builtin.request import ProviderFault
from sidecar.core.models.http import SILENCE_LIMIT, is_local
from sidecar.core.models.routes import Route
from sidecar.core.system.paths import keys_file

MAX_QUOTED = 500  # Characters of the provider's own words.

_WITH_MODEL = Aside(Message(" with ", Option("model")))
_OR_ANOTHER = Message(", or choose another model", _WITH_MODEL, ".")
_TRY_ANOTHER = Message(" Try another model", _WITH_MODEL, ".")


def rejects_signature(error: Exception) -> bool:
    is_refusal = getattr(error, "status_code", None) in (400, 404)
    return is_refusal and bool(re.search(wording.BAD_SIGNATURE, str(error), re.IGNORECASE))


def to_fault(error: Exception, route: Route, *, has_media: bool) -> ProviderFault:
    if isinstance(error, errors.ModelHTTPError):
        return _Refusal(error, error.status_code, route, has_media).fault()
    if isinstance(error, errors.ModelConnectionError | httpx2.TransportError):
        return _no_answer(error, route)
    if isinstance(error, errors.UserError | httpx2.InvalidURL):
        return ProviderFault("lasting", f"No request could be made to {route.name}: {_quote(str(error))}")
    if isinstance(error, errors.ModelAPIError):
        return _Refusal(error, None, route, has_media).fault()
    # The SDKs raise errors of any type on a stream that is not what they expect.
    detail = Aside(f": {_quote(repr(error))}")
    return ProviderFault("passing", Message(f"The reply from {route.name} could not be read", detail, "."))


class _Refusal:
    """An error that the provider stated. Its words count for more than its status, which providers use loosely."""

    def __init__(self, error: errors.ModelAPIError, status: int | None, route: Route, has_media: bool) -> None:
        self._error, self._status, self._route, self._has_media = error, status, route, has_media
        self._whole = " ".join(f"{error.body or error.message}".split())[:20_000]
        if re.search(wording.IMAGE, route.model_id):  # The model's name says nothing of the cause.
            self._whole = self._whole.replace(route.model_id, "")
        self._words = _words(error.body) or error.message
        self._wait = wording.stated_wait(self._whole) if error.retry_after is None else error.retry_after

    def fault(self) -> ProviderFault:
        fault = self._of_limits() or self._of_contents() or self._of_access() or self._of_other_causes()
        status = f" (HTTP {self._status})" if self._status and self._status >= 400 else ""
        said = f" {self._route.provider} said{status}: {_quote(self._words)}"
        return replace(fault, message=Message(fault.message, said))

    def _says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self._whole, re.IGNORECASE)

    def _number(self, pattern: str) -> int | None:
        return int(found[1].replace(",", "")) if (found := self._says(pattern)) else None

    def _of_limits(self) -> ProviderFault | None:
        error, status, route = self._error, self._status, self._route
        if window := self._number(wording.ACCOUNT_WINDOW):
            message = f"The account allows {window:,} tokens in a request to {route.name}. Raise that"
            return ProviderFault("overflow", Message(message, _OR_ANOTHER), tokens=window)
        if status == 402 and (affordable := self._number(r"can only afford (\d+)")):
            message = f"The credit left does not cover a full reply. Add credit at {route.provider}."
            return ProviderFault("output_limit", message, tokens=affordable * 9 // 10)
        if status == 402 and error.retry_after is not None:
            message = f"Requests under way hold all the credit. Wait, or add credit at {route.provider}."
            return ProviderFault("passing", message, error.retry_after)
        if status == 402 or isinstance(error, errors.ModelQuotaExceededError) or self._says(wording.NO_CREDIT):
            return ProviderFault("lasting", Message("The account has no credit or quota left. Add some", _OR_ANOTHER))
        if status == 429 or isinstance(error, errors.ModelRateLimitError):
            message = Message(f"{route.name} is rate limited. Wait", _OR_ANOTHER)
            return ProviderFault("passing", message, self._wait, rate_limited=True)
        return None

    def _of_contents(self) -> ProviderFault | None:
        name, window = self._route.name, self._number(wording.WINDOW)
        overflows = isinstance(self._error, errors.ModelContextWindowExceededError) or self._says(wording.OVERFLOW)
        if self._has_media and not self._says(r"\btokens\b|context") and self._status not in (401, 403, 503):
            named = "image/" if self._says(wording.IMAGE) else "application/pdf" if self._says(wording.PDF) else ""
            is_page = "<html" in self._whole.lower()  # A gateway's error page may well mention an image.
            if self._status == 413 or (named and not is_page):
                return ProviderFault("bad_media", f"{name} refused an image or a PDF.", media_type=named)
        if self._status == 413 or overflows:
            lower = Aside(Message("Lower ", Option("context_max_tokens")), "too-large")
            message = Message(f"The request is too large for {name}. ", lower, _OR_ANOTHER)
            return ProviderFault("overflow", message, tokens=window)
        for feature, pattern in wording.UNSUPPORTED.items():
            # llama.cpp answers 500 when a model's template refuses. Any other 5xx is worth another try as it is.
            if self._says(pattern) and (self._status in (400, 403, 404, 422) or feature in ("tools", "free_order")):
                message = Message(f"{name} rejected the request.", _TRY_ANOTHER)
                return ProviderFault("unsupported", message, feature=feature)
        if self._status in (400, 422) and self._says(wording.OUTPUT_LIMIT):
            limits = [int(number) for number in re.findall(r"\b\d{3,6}\b", self._words) if int(number) > 600]
            message = Message(f"{name} cannot write so long a reply.", _TRY_ANOTHER)
            return ProviderFault("output_limit", message, tokens=min(limits, default=None))
        return None

    def _of_access(self) -> ProviderFault | None:
        status, route = self._status, self._route
        if self._says(wording.DATA_POLICY):
            cause = f"The account's data policy rules out every host of {route.name}."
            return ProviderFault("lasting", Message(cause, " Change the account's privacy settings", _OR_ANOTHER))
        if self._says(wording.NO_ENDPOINT):
            cause = f"No host of {route.name} may take this request."
            return ProviderFault("rejected", Message(cause, " Check the account's provider settings", _OR_ANOTHER))
        if self._says(wording.REGION):
            cause = f"{route.name} is not offered in this region."
            return ProviderFault("lasting", Message(cause, " Choose another", _WITH_MODEL, "."))
        if status == 401 or self._says(wording.BAD_KEY):
            fix = f"Check {route.key_name}, in the environment or in {keys_file()}"
            if route.provider in PROVIDERS and not PROVIDERS[route.provider].is_users_server:
                fix = Message(fix, ", or run ", Command("setup", option="api_keys"))
            fix = fix if route.key_name else 'Name its variable as this provider\'s "apiKeyEnv" in config.json'
            cause = f"The API key was {'rejected' if route.key else 'missing'}. "
            return ProviderFault("lasting", Message(cause, fix, "."))
        if status == 403:
            fix = f"Check what {route.key_name or 'the key'} may use"
            return ProviderFault("lasting", Message(f"Access to {route.name} was denied. {fix}", _OR_ANOTHER))
        if status in (404, 410) or (status == 400 and self._says(wording.UNKNOWN_MODEL)):
            fix = Message(Aside(Message("See ", Command("models"), _OR_ANOTHER), "unknown-model"))
            if download := route.quirks.download_command:
                fix = Message(f"Run `{download} {route.model_id}`", _OR_ANOTHER)
            cause = f"{route.name} is unknown or retired at {_address(route)}. "
            return ProviderFault("unknown_model", Message(cause, fix))
        return None

    def _of_other_causes(self) -> ProviderFault:
        status, name = self._status, self._route.name
        is_servers_fault = status is None or status in (408, 409, 421, 423, 424, 425) or status >= 498
        gives_no_cause = self._words.strip() == "Provider returned error"  # OpenRouter may pick another host next time.
        if self._error.in_stream or is_servers_fault or gives_no_cause or self._says(wording.WORTH_ANOTHER_TRY):
            return ProviderFault("passing", Message(f"{name} failed. Try again later", _OR_ANOTHER), self._wait)
        return ProviderFault("rejected", Message(f"{name} rejected the request.", _TRY_ANOTHER))


def _no_answer(error: BaseException, route: Route) -> ProviderFault:
    causes = [error]
    while (earlier := causes[-1].__cause__ or causes[-1].__context__) and earlier not in causes:
        causes.append(earlier)
    cause = next((cause for cause in causes if isinstance(cause, httpx2.TransportError)), causes[-1])
    address = _address(route)
    detail = f" ({_quote(str(cause))})" if str(cause) else Aside(f" ({type(cause).__name__})")
    # By its type, since macOS and Windows word it their own way, in the user's language.
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        message = Message(f"The certificate of {address} is not trusted. Behind a proxy, set SSL_CERT_FILE.", detail)
        return ProviderFault("lasting", message)
    if isinstance(cause, httpx2.UnsupportedProtocol):
        return ProviderFault("lasting", f"The address of {route.provider} must start with http:// or https://.")
    if isinstance(cause, httpx2.ProxyError):
        return ProviderFault("passing", Message(f"The system's proxy did not connect to {address}. Check it.", detail))
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        start = f"Start it with `{command}`" if (command := route.quirks.start_command) else "Start the server"
        fix = start if is_local(route.base_url) else "Check the network"
        return ProviderFault("passing", Message(f"Could not connect to {route.provider} at {address}. {fix}.", detail))
    if isinstance(cause, httpx2.ReadTimeout):
        return ProviderFault("passing", f"{route.name} sent nothing for {SILENCE_LIMIT // 60} minutes.")
    return ProviderFault("passing", Message(f"The connection to {route.provider} at {address} was lost.", detail))


def _address(route: Route) -> str:
    return str(httpx2.URL(route.base_url).copy_with(userinfo=b"", query=None)).rstrip("/")


def _words(body: object) -> str:
    """The message in an error's body, with the one that OpenRouter wraps in it."""
    if not isinstance(body, dict):
        return str(body or "")
    if "error" in body:
        return _words(body["error"])
    metadata = body.get("metadata")
    upstream = metadata.get("raw", "") if isinstance(metadata, dict) else ""
    return f"{body.get('message') or json.dumps(body)} {upstream}"


def _quote(text: str) -> str:
    """One short line, which ends at a word's end so that no key is cut and missed by redaction."""
    line = " ".join(text.split())
    return line if len(line) <= MAX_QUOTED else f"{line[:MAX_QUOTED].rpartition(' ')[0]} …"
