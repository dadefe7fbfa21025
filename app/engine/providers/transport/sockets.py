"""Opens sockets with urllib3, through the environment's proxy and with its certificates, and keeps the idle ones."""

import functools
import http.client
import os
import socket
import ssl
import urllib.parse
import urllib.request
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import urllib3
from urllib3 import exceptions
from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig, port_by_scheme
from urllib3.util import Url, parse_url, wait_for_read

from app.engine.providers.transport.errors import HungUp, TransportError

CONNECT_SECONDS = 10
KEPT_SOCKETS = 512


class SocketPool:
    """The sockets to one server."""

    def __init__(self, origin: Url) -> None:
        self._origin, self._proxy, self._idle = origin, _proxy_for(origin), list[socket.socket]()
        login = urllib.parse.unquote(self._proxy.auth or "") if self._proxy else ""
        self._login = urllib3.make_headers(proxy_basic_auth=login or None)
        # A proxy reads plain requests itself, and opens a tunnel for the others.
        self.is_forwarded = self._proxy is not None and origin.scheme == "http"
        self.headers = {"Host": str(origin.netloc)} | (self._login if self.is_forwarded else {})
        weakref.finalize(self, _close_all, self._idle)

    def take(self, silence: float) -> socket.socket:
        sock = self._kept() or self._connect(min(CONNECT_SECONDS, silence))
        if sock.gettimeout() != silence:
            sock.settimeout(silence)
        return sock

    def keep(self, sock: socket.socket) -> None:
        if len(self._idle) < KEPT_SOCKETS:
            self._idle.append(sock)
        else:
            sock.close()

    def clear(self) -> None:
        _close_all(self._idle)

    def _kept(self) -> socket.socket | None:
        """An idle socket that has something to read was closed by its server."""
        try:
            while wait_for_read(sock := self._idle.pop(), timeout=0):
                sock.close()
        except IndexError:
            return None
        return sock

    def _connect(self, seconds: float) -> socket.socket:
        origin, proxy = self._origin, self._proxy
        peer, options = proxy or origin, dict[str, Any](timeout=seconds)
        is_secure = "https" in (origin.scheme, peer.scheme)
        if is_secure and (bundle := os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")):
            options["ca_cert_dir" if Path(bundle).is_dir() else "ca_certs"] = bundle
        if proxy:
            options.update(proxy=proxy, proxy_config=ProxyConfig(None, False, None, None))
        connection = (HTTPSConnection if is_secure else HTTPConnection)(
            str(peer.host).strip("[]"), _port(peer), **options
        )
        if proxy and not self.is_forwarded:
            connection.set_tunnel(str(origin.host), _port(origin), self._login, str(proxy.scheme))
        try:
            connection.connect()
        except (exceptions.HTTPError, http.client.HTTPException, OSError) as error:
            connection.close()
            if proxy and not isinstance(error, ssl.SSLError):
                raise TransportError(f"cannot be reached through the proxy: {error}") from None
            raise failure_of(error) from None
        sock: socket.socket = connection.sock
        return sock


@functools.lru_cache(maxsize=256)
def find(url: str) -> tuple[SocketPool, str]:
    """The pool for an address, and the address as a request's first line has it."""
    try:
        place = parse_url(url)
        if place.scheme not in port_by_scheme or not place.host:
            raise TransportError("cannot be asked: its address does not begin with http:// or https://")
        port = None if place.port == port_by_scheme[place.scheme] else place.port
        pool = _pool(origin := Url(place.scheme, host=place.host, port=port))
    except exceptions.LocationParseError as error:
        raise failure_of(error) from None
    return pool, origin.url * pool.is_forwarded + place.request_uri


def failure_of(error: Exception) -> TransportError:
    """For an error of urllib3 or of a socket."""
    match error:
        case exceptions.NameResolutionError():
            return TransportError("cannot be reached: its host name was not found")
        case exceptions.LocationParseError():
            return TransportError("cannot be reached: its host or its port is mistyped")
        case exceptions.NewConnectionError():
            return TransportError(f"cannot be reached: {getattr(error.__cause__, 'strerror', None) or 'no connection'}")
        case exceptions.TimeoutError() | TimeoutError():
            return TransportError("cannot be reached: connecting timed out")
        case exceptions.SSLError() | ssl.SSLError():
            return TransportError(f"failed the TLS check: {error}")
        case exceptions.ProtocolError() | ConnectionError():
            return HungUp()
    return TransportError(f"cannot be asked: {error}")


_pool = functools.lru_cache(maxsize=256)(SocketPool)


def _port(place: Url) -> int:
    return port_by_scheme[str(place.scheme)] if place.port is None else place.port


def _close_all(idle: list[socket.socket]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()


def _proxy_for(origin: Url) -> Url | None:
    if not (proxy := urllib.request.getproxies().get(str(origin.scheme))):
        return None
    # Plugins use requests, so NO_PROXY means the same to both. A site without a proxy does not import it.
    from requests.utils import should_bypass_proxies

    if should_bypass_proxies(origin.url, None):
        return None
    if (place := parse_url(proxy if "://" in proxy else f"http://{proxy}")).scheme not in port_by_scheme:
        raise TransportError(f"cannot be reached through the proxy: it is a {place.scheme} proxy, not an HTTP one")
    return place
