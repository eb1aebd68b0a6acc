"""The resolver and the transport are stubs, so nothing here opens a connection."""

import asyncio
import gzip

import httpx2
import pytest

from sidecar.core.domain.errors import Refused
from sidecar.core.tools.web import fetching as web
from sidecar.core.tools.web.fetching import NotPublic, Web

PUBLIC = "93.184.216.34"


class Internet:
    def __init__(self, *responses, names=None):
        self.responses, self.names = list(responses), names or {}
        self.requests, self.asked = [], []

    async def resolve(self, host):
        return self.names.get(host, [PUBLIC] if host.endswith(".test") else [host])

    async def answer(self, request):
        self.requests.append(request)
        return self.responses.pop(0) if self.responses else await asyncio.Future()

    async def permit(self, address):
        self.asked.append(address)

    def fetch(self, address):
        return asyncio.run(Web(self.resolve, httpx2.MockTransport(self.answer)).fetch(address, self.permit))


def moved(to):
    return httpx2.Response(302, headers={"Location": to})


@pytest.mark.parametrize(
    "start", ["<title>Guide", "<svg><title>Logo</svg>", "<iframe src=x>", "<noframes>", "<![CDATA[ x>"]
)
def test_an_element_that_is_left_open_hides_no_text(start):
    assert Internet(httpx2.Response(200, html=f"{start}<p>Use it</p>")).fetch("docs.test").endswith("Use it")


def test_a_page_comes_as_text_from_the_address_that_was_checked():
    html = (
        "<style>p {}</style><h2>Use</h2><p>Call\n  <a href='/api'>it</a> &amp; see<![odd]></p><script>1 < 2</script>"
        "<ul><li>One<li>Two</ul><pre>if a:\n    b</pre>R&D"
    )
    internet = Internet(moved("/docs/"), moved("https://other.test:8443/x"), httpx2.Response(200, html=html))
    assert internet.fetch("docs.test") == (
        "## Use\n\nCall it (https://other.test:8443/api) & see\n\n- One\n- Two\n\n```\nif a:\n    b\n```\nR&D"
    )
    last = internet.requests[-1]
    assert (last.url.host, last.headers["Host"], last.extensions["sni_hostname"]) == (
        PUBLIC,
        "other.test:8443",
        "other.test",
    )
    assert internet.asked == ["docs.test", "https://other.test:8443/x"]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *(
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "fec0::1",
            "::ffff:127.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
            "::a00:1",
        ),
    ],
)
def test_an_address_that_is_not_public_is_refused_however_it_is_reached(address):
    literal = f"http://[{address}]/" if ":" in address else f"http://{address}/"
    for start, responses in ((literal, []), ("http://inner.test/", []), ("http://a.test/", [moved(literal)])):
        internet = Internet(*responses, names={"inner.test": [PUBLIC, address]})
        with pytest.raises(NotPublic):
            internet.fetch(start)
        assert len(internet.requests) == len(responses)


def test_a_page_is_cut_at_the_limit_once_it_is_unpacked():
    packed = httpx2.ByteStream(gzip.compress(b"a" * 20_000_000))
    text = Internet(httpx2.Response(200, stream=packed, headers={"Content-Encoding": "gzip"})).fetch("http://a.test")
    assert text == "a" * web.MOST_BYTES + "\n[The page was cut at 5 MB.]"


@pytest.mark.parametrize(
    ("address", "responses", "message"),
    [
        ("file:///notes.txt", [], "Only http"),
        ("http://a.test:port/", [], "could not be fetched"),
        ("http://a.test", [httpx2.Response(404)], "404 Not Found"),
        ("http://a.test", [httpx2.Response(200, headers={"Content-Type": "image/png"})], "not text"),
        ("http://a.test", [moved("/") for _ in range(11)], "redirects more than"),
    ],
)
def test_a_failure_names_its_cause(address, responses, message):
    with pytest.raises(Refused, match=message):
        Internet(*responses).fetch(address)


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(web, "MOST_SECONDS", 0.05)
    with pytest.raises(Refused, match="took more than"):
        Internet().fetch("http://a.test")
