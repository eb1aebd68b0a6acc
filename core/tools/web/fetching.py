"""Fetching a public page, and nothing from this machine or its network."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from sidecar.core.domain.errors import Refused
from sidecar.core.tools.web.page_text import page_text
from sidecar.core.version import VERSION

MOST_BYTES = 5_000_000
MOST_SECONDS = 30
MOST_REDIRECTS = 10
_CONNECT_SECONDS = 8
_HEADERS = {"User-Agent": f"sidecar/{VERSION}", "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}
_TEXTUAL = ("text/", "json", "xml", "javascript", "yaml", "toml", "x-sh")
_IPV4_IN_LAST_BITS = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
_GLOBAL_UNICAST = ip_network("2000::/3")
_IETF_ASSIGNMENTS = ip_network("192.0.0.0/24")  # Its few global addresses may be answered by the local network.


class NotPublic(Refused):
    pass


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _IETF_ASSIGNMENTS
    if any(address in network for network in _IPV4_IN_LAST_BITS):
        return is_public(IPv4Address(address.packed[-4:]))
    return is_public(address.sixtofour) if address.sixtofour else address.is_global and address in _GLOBAL_UNICAST


class Web:
    def __init__(
        self,
        resolve: Callable[[str], Awaitable[list[str]]] = look_up,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self._resolve, self._transport = resolve, transport

    async def fetch(self, address: str, permit: Callable[[str], Awaitable[None]]) -> str:
        """`permit` is asked about the address, and about each redirect to another host."""
        await permit(address)
        seconds, clock = float(MOST_SECONDS), asyncio.get_running_loop().time
        try:
            url = httpx2.URL(address.strip() if "://" in address else f"https://{address.strip()}")
            for _ in range(MOST_REDIRECTS + 1):
                deadline = clock() + seconds
                async with asyncio.timeout_at(deadline):
                    page = await self._get(url)
                if isinstance(page, str):
                    return page
                seconds = deadline - clock()  # The time that a person takes to approve does not count.
                if page.host != url.host:
                    await permit(str(page))
                url = page
        except TimeoutError:
            raise Refused(f"{address} took more than {MOST_SECONDS} seconds.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
            raise Refused(f"{address} could not be fetched: {str(error) or type(error).__name__}") from error
        raise Refused(f"{address} redirects more than {MOST_REDIRECTS} times.")

    async def _get(self, url: httpx2.URL) -> str | httpx2.URL:
        """The page, or where it has moved to."""
        if url.scheme not in ("http", "https") or not url.host:
            raise NotPublic(f"Only http and https addresses can be fetched, not {url}.")
        addresses = await self._resolve(url.raw_host.decode())
        if not addresses or not all(is_public(ip_address(address)) for address in addresses):
            raise NotPublic(f"{url.host} is not a public address, so it cannot be fetched.")
        for address in addresses[:-1]:
            try:
                return await self._get_from(address, url)
            except httpx2.ConnectError, httpx2.ConnectTimeout:
                continue
        return await self._get_from(addresses[-1], url)

    async def _get_from(self, address: str, url: httpx2.URL) -> str | httpx2.URL:
        """Connect to the address that was checked: a second lookup, or a proxy's, could give another."""
        timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
        headers, names = _HEADERS | {"Host": url.netloc.decode()}, {"sni_hostname": url.raw_host.decode()}
        transport = self._transport or httpx2.AsyncHTTPTransport()
        async with (
            httpx2.AsyncClient(transport=transport, timeout=timeout) as client,
            client.stream("GET", url.copy_with(host=address), headers=headers, extensions=names) as response,
        ):
            if response.has_redirect_location:
                return url.join(response.headers["Location"])
            if not response.is_success:
                raise Refused(f"{url} answered {response.status_code} {response.reason_phrase}.")
            return await _text_of(response, url)


async def _text_of(response: httpx2.Response, url: httpx2.URL) -> str:
    kind = response.headers.get("Content-Type", "text/plain").partition(";")[0].lower()
    if not any(word in kind for word in _TEXTUAL) or "openxml" in kind:
        raise Refused(f"{url} is {kind}, not text.")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MOST_BYTES:
            break
    text = body[:MOST_BYTES].decode(response.encoding or "utf-8", errors="replace")
    if "html" in kind:
        text = await asyncio.to_thread(page_text, text, str(url))
    return text + (f"\n[The page was cut at {MOST_BYTES // 10**6} MB.]" if len(body) > MOST_BYTES else "")
