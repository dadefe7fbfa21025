"""Proxies and certificates mean to a connection what they mean to `requests`."""

import base64
import select
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.engine.providers.errors import ProviderError
from app.engine.providers.transport import sockets
from tests.support.daemons import program
from tests.support.provider import Provider
from tests.support.stand_ins.connection import Connection


def forget_pools():
    sockets.find.cache_clear()
    sockets._pool.cache_clear()


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "requests_ca_bundle", "curl_ca_bundle"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    forget_pools()
    yield
    forget_pools()


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("", True), ("10.0.0.0/8", True), ("x.test,127.0.0.0/8", False)])
def test_a_proxy_without_a_scheme_and_a_network_that_goes_around_it(monkeypatch, scripted, no_proxy, is_proxied):
    with Provider() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"me:p%40ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert scripted.ask("hi")["content"] == "fine"
    asked = [(f"{scripted.server.url}/chat/completions", f"Basic {base64.b64encode(b'me:p@ss').decode()}")]
    assert [(path, headers["Proxy-Authorization"]) for path, headers in proxy.heads] == asked * is_proxied
    assert len(scripted.server.requests) == (not is_proxied)


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is in own.pem."""
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out own.pem"
    argv = [program("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(argv, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "key.pem")
    return context


def secure(provider, tls):
    provider.socket = tls.wrap_socket(provider.socket, server_side=True)
    return Connection(provider, base_url=provider.url.replace("http:", "https:"))


def test_a_bundle_of_certificates(monkeypatch, tmp_path, provider, tls):
    connection = secure(provider, tls)
    with pytest.raises(ProviderError, match="failed the TLS check"):
        connection.ask("hi")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "own.pem"))
    assert connection.ask("hi")["content"] == "fine"


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(b'me:right').decode()}":
            self.send_error(407)
            return
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as server, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {server: self.connection, self.connection: server}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_secure_connection_goes_through_the_proxys_tunnel(monkeypatch, tmp_path, provider, tls, scheme):
    connection = secure(provider, tls)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "own.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, server_side=True) if scheme == "https" else proxy.socket
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:wrong@127.0.0.1:{proxy.server_port}")
        with pytest.raises(ProviderError, match=r"through the proxy.*407"):
            connection.ask("hi")
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:right@127.0.0.1:{proxy.server_port}")
        forget_pools()
        assert [connection.ask("hi")["content"] for _ in range(2)] == ["fine", "fine"]
        assert [headers["Proxy-Authorization"] for _, headers in provider.heads] == [None, None]
        proxy.shutdown()
