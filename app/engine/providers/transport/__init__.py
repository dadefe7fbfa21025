"""Sends HTTP requests to providers, tool servers and search engines, over sockets that are kept for the next one.

urllib3 opens the sockets and httptools parses the answers. urllib3's own requests would be a quarter of a turn's time,
and Stop could not end one that waits for its headers.
"""

import functools
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from app.engine.providers.transport.errors import HungUp, TransportError
from app.engine.providers.transport.response import Response
from app.engine.stop import Stop

__all__ = ["HungUp", "Response", "TransportError", "exchange", "shut"]

_DEFAULT_HEADERS = {"User-Agent": "Penstock", "Accept-Encoding": "identity"}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


@contextmanager
def exchange(
    method: str, url: str, headers: dict[str, str], body: bytes | None, silence: float, stop: Stop
) -> Iterator[Response]:
    """A response to read from. Its socket is kept only if that has come to its end."""
    # A site whose models are all pipes does without urllib3.
    from app.engine.providers.transport import sockets

    pool, target = sockets.find(url)
    request = _request(method, target, _DEFAULT_HEADERS | pool.headers, headers, body)
    response = Response(sock := pool.take(silence), has_body=method != "HEAD")
    try:
        with stop.calling(functools.partial(shut, sock)):
            response.begin(request)
            yield response
    except HungUp:
        if not (response.status or stop.is_set):
            pool.clear()  # Whatever has reset one kept socket has probably reset the others.
        raise
    finally:
        if response.end() and not stop.is_set:
            pool.keep(sock)
        else:
            sock.close()


def shut(sock: socket.socket) -> None:
    """Ends another thread's wait for it. Through a proxy that speaks TLS, the socket is inside a wrapper."""
    with suppress(OSError):
        socket.socket.shutdown(getattr(sock, "socket", sock), socket.SHUT_RDWR)


def _request(method: str, target: str, defaults: dict[str, str], given: dict[str, str], body: bytes | None) -> bytes:
    lines = {name.lower(): f"{name}: {value}" for name, value in defaults.items()}
    for name, value in given.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise TransportError(f"cannot be asked: the header “{name}” has a character that HTTP does not allow")
        lines[name.lower()] = f"{name}: {value}"
    if body is not None or method in ("POST", "PUT", "PATCH"):
        lines["content-length"] = f"Content-Length: {len(body or b'')}"
    return "\r\n".join([f"{method} {target} HTTP/1.1", *lines.values(), "\r\n"]).encode("latin-1") + (body or b"")
