"""Fetches an address that a member or a model chose, if it is a public one.

The host's name is resolved once, and the connection goes to the address that was checked, on every redirect. So no
proxy is used, since that would resolve the name anew.
"""

import http.client
import ipaddress
import socket
import threading
import time
from contextlib import closing, suppress
from urllib.parse import urljoin

import urllib3
from msgspec import Struct
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Url, parse_url

from app.engine.providers import transport
from app.engine.providers.transport.sockets import failure_of
from app.engine.stop import Stop
from app.errors import PenstockError

SECONDS = 15
CONNECT_SECONDS = 5
REDIRECTS = 5
MAX_MB = 8
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Penstock)", "Accept-Encoding": "gzip"}
# IPv6 addresses that end in an IPv4 one: NAT64's, and two older kinds.
_ENDING_IN_IPV4 = tuple(map(ipaddress.IPv6Network, ("64:ff9b::/96", "::/96", "::ffff:0:0:0/96")))
_GLOBAL_IPV6 = ipaddress.IPv6Network("2000::/3")


class NotFetched(PenstockError):
    """The message is a clause, such as “it is not a public address”."""


class Fetched(Struct):
    content: bytes
    content_type: str


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in network for network in _ENDING_IN_IPV4):
            return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
        if inner := ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(inner))
        return ip.is_global and ip in _GLOBAL_IPV6
    return ip.is_global and not ip.is_multicast


def resolve(host: str) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def fetch(url: str, stop: Stop, *, allows_local: bool = False) -> Fetched:
    deadline = time.monotonic() + SECONDS
    try:
        for _ in range(REDIRECTS + 1):
            place = parse_url(url)
            with closing(_connect(place, allows_local)) as connection:
                if isinstance(answer := _get(connection, place, deadline, stop), Fetched):
                    return answer
            url = urljoin(url, answer)
    except socket.gaierror:
        raise NotFetched("its host name was not found") from None
    except (urllib3.exceptions.LocationParseError, ValueError) as error:
        # A certificate's failure is a ValueError too.
        raise NotFetched(
            f"it failed the TLS check: {error}" if isinstance(error, OSError) else "it is no address"
        ) from None
    except (urllib3.exceptions.HTTPError, http.client.HTTPException, OSError) as error:
        stop.check()
        is_late = time.monotonic() >= deadline
        raise NotFetched(f"it took more than {SECONDS} s" if is_late else f"it {failure_of(error)}") from None
    raise NotFetched(f"it redirects more than {REDIRECTS} times")


def _connect(place: Url, allows_local: bool) -> HTTPConnection:
    if place.scheme not in ("http", "https") or not place.host:
        raise NotFetched("it does not begin with http:// or https://")
    host = place.host.strip("[]")
    addresses = resolve(host)
    if not (allows_local or all(map(is_public, addresses))):
        raise NotFetched("it is not a public address")

    def connected(address: str) -> HTTPConnection:
        if place.scheme == "https":
            connection: HTTPConnection = HTTPSConnection(
                address, place.port or 443, timeout=CONNECT_SECONDS, server_hostname=host
            )
        else:
            connection = HTTPConnection(address, place.port or 80, timeout=CONNECT_SECONDS)
        connection.connect()
        return connection

    # A machine may lack IPv6, or IPv4.
    *first, last = {":" in address: address for address in reversed(addresses)}.values()
    for address in first:
        with suppress(urllib3.exceptions.ConnectTimeoutError):
            return connected(address)
    return connected(last)


def _get(connection: HTTPConnection, place: Url, deadline: float, stop: Stop) -> Fetched | str:
    """The page, or where it redirects to."""
    sock, connection.timeout = connection.sock, SECONDS
    timer = threading.Timer(deadline - time.monotonic(), transport.shut, [sock])
    timer.start()
    try:
        with stop.calling(lambda: transport.shut(sock)):
            connection.request(
                "GET", place.request_uri, headers=_HEADERS | {"Host": str(place.netloc)}, preload_content=False
            )
            with closing(connection.getresponse()) as response:
                if location := response.get_redirect_location():
                    return location
                if response.status != 200:
                    raise NotFetched(f"it answered {response.status}")
                content = response.read((MAX_MB << 20) + 1)
    finally:
        timer.cancel()
    stop.check()
    if time.monotonic() >= deadline:
        raise TimeoutError
    if len(content) > MAX_MB << 20:
        raise NotFetched(f"it is larger than {MAX_MB} MB")
    return Fetched(content, response.headers.get("Content-Type", ""))
