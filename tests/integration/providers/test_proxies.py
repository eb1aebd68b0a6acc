import socket
import socketserver
import threading
from contextlib import suppress

import pytest

from sidecar.core.config.reading import read_config
from sidecar.core.models.catalogue import refresh_catalogue
from sidecar.core.models.key_check import check_key
from tests.support.talk import OLLAMA

REMOTE = "http://models.invalid/openai/v1"


@pytest.fixture
def socks_proxy(provider):
    """A SOCKS5 proxy that takes every connection to the scripted provider."""

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(answer)
            with socket.create_connection(("127.0.0.1", int(provider.url.rpartition(":")[2]))) as upstream:
                threading.Thread(target=pump, args=(self.request, upstream), daemon=True).start()
                pump(upstream, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.fixture
def remote_openai(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", REMOTE)
    monkeypatch.setenv("OPENAI_API_KEY", provider.keys["openai"])
    return provider.keys["openai"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_key_is_checked_through_a_socks_proxy(remote_openai, socks_proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{socks_proxy}")
    assert check_key(read_config(), "openai", remote_openai).verdict == "valid"


def test_a_model_is_asked_through_a_socks_proxy(talk_to, socks_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{socks_proxy}")
    assert talk_to(OLLAMA, base_url="http://models.invalid/ollama/v1").ask("Fine.").text == "Fine."


def test_a_proxy_of_an_unknown_type_is_named_as_the_cause(remote_openai, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    assert "proxy is of type socks4" in check_key(read_config(), "openai", remote_openai).message


def test_a_local_servers_list_does_not_go_to_the_proxy(provider, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("OLLAMA_BASE_URL", provider.base_url("ollama"))
    refresh_catalogue(read_config())
    assert "/ollama/v1/models" in provider.page_requests
