"""Reads one HTTP response from a socket.

Waking a thread costs more than handling a word does. So a read returns all that has arrived, and while many turns run
it pauses first. `benchmarks/tuning.py` measures the pauses.
"""

import socket
import ssl
import time
import zlib
from contextlib import suppress

import httptools

from app.engine import switch_interval
from app.engine.providers.transport.errors import HungUp, TransportError

PIECE_BYTES = 65536
MAX_HEADER_BYTES = 256 << 10
DRAIN_SECONDS = 0.05

MANY_TURNS = 8
PAUSES_A_SECOND = 1600
LONGEST_PAUSE_SECONDS = 0.2
# Time to catch up after a pause, since TLS hands over one record at a time however many are waiting.
TLS_AWAKE_SECONDS = 0.02
# The headers and the first words are never held up.
PROMPT_READS = 3


class Response:
    """httptools calls the methods whose names begin with `on_`."""

    def __init__(self, sock: socket.socket, *, has_body: bool) -> None:
        self.status, self.reason = 0, ""
        # By their names in lower case.
        self.headers: dict[str, str] = {}
        self._sock, self._has_body, self._pieces = sock, has_body, list[bytes]()
        self._is_complete = self._is_reusable = self._is_behind = False
        self._reads = self._header_bytes = 0
        self._awake_until = 0.0
        self._inflater: zlib._Decompress | None = None
        self.on_body = self._pieces.append
        self._parser = httptools.HttpResponseParser(self)
        # Home-made servers take these liberties, and Python's own client lets them.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    @property
    def redirect(self) -> str | None:
        return self.headers.get("location") if self.status in (301, 302, 303, 307, 308) else None

    def begin(self, request: bytes) -> None:
        """Sends the request, and waits for the headers."""
        try:
            self._sock.sendall(request)
        except TimeoutError:
            raise TransportError(f"did not take the request within {self._sock.gettimeout():g} s") from None
        except OSError:
            pass  # A server that refuses a large request may answer, and hang up, before it has all of it.
        while not self.status:
            self._receive()
        if self.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate"):
            self._inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)

    def read_some(self) -> bytes:
        """What has arrived of the body. Empty at its end."""
        if not self._inflater:
            return self._arrived()
        try:
            while True:
                packed = self._inflater.unconsumed_tail or self._arrived()
                if (data := self._inflater.decompress(packed, PIECE_BYTES)) or not packed or self._inflater.eof:
                    return data
        except zlib.error:
            raise TransportError("sent a compressed answer that is damaged") from None

    def read(self, most: int) -> bytes:
        content = bytearray()
        while len(content) < most and (data := self.read_some()):
            content += data
        return bytes(content[:most])

    def drain(self) -> None:
        """Reads the end of the body so that the socket can be used again, but does not wait long for it."""
        if not self._is_complete:
            self._sock.settimeout(DRAIN_SECONDS)
            self._is_behind = True
            with suppress(TransportError):
                self.read(1024)

    def end(self) -> bool:
        """Whether the socket can take another request."""
        del self._parser
        return self._is_complete and self._is_reusable

    def on_message_begin(self) -> None:
        if self.status:
            raise TransportError("answered twice")
        self.reason, self.headers = "", {}

    def on_status(self, reason: bytes) -> None:
        self.reason += reason.decode("latin-1")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status, self._is_reusable = status, self._parser.should_keep_alive()
            self._is_complete = not self._has_body

    def on_message_complete(self) -> None:
        self._is_complete = self.status > 0

    def _arrived(self) -> bytes:
        while not (self._pieces or self._is_complete):
            self._pause()
            self._receive()
        data = b"".join(self._pieces)
        self._pieces.clear()
        return data

    def _pause(self) -> None:
        turns = switch_interval.running_turns
        may_pause = turns > MANY_TURNS and self._reads >= PROMPT_READS and not self._is_behind
        if may_pause and time.monotonic() > self._awake_until:
            time.sleep(min(turns / PAUSES_A_SECOND, LONGEST_PAUSE_SECONDS))
            self._awake_until = 0 if type(self._sock) is socket.socket else time.monotonic() + TLS_AWAKE_SECONDS

    def _receive(self) -> None:
        try:
            data = self._sock.recv(PIECE_BYTES)
            self._parser.feed_data(data)
        except TimeoutError:
            raise TransportError(f"sent nothing for {self._sock.gettimeout():g} s") from None
        except OSError as error:
            is_tls = isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError)
            raise (TransportError(f"failed the TLS check: {error}") if is_tls else HungUp()) from None
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if not self._is_complete:
                raise (HungUp() if self.status else TransportError(f"did not answer in valid HTTP: {error}")) from None
            self._is_reusable = False
        if not data:
            # Only a body that has no stated length ends so.
            if not self.status or "content-length" in self.headers or "transfer-encoding" in self.headers:
                raise HungUp
            self._is_complete = True
        self._reads, self._is_behind = self._reads + 1, len(data) == PIECE_BYTES
        self._header_bytes = 0 if self._pieces else self._header_bytes + len(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            raise TransportError(f"sent more than {MAX_HEADER_BYTES >> 10} KB of headers")
