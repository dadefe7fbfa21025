"""What the transport makes of the bytes that servers send."""

import gzip
import socketserver
import threading
import time
import zlib
from contextlib import suppress

import pytest

from app.engine.providers import transport
from app.engine.stop import Stop

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
CLOSE = None


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            while head := b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b"")):
                self.server.heads.append(head.decode("latin-1").splitlines())
                for piece in self.server.script:
                    if piece is CLOSE:
                        return
                    self.wfile.write(piece)
                    time.sleep(0.001)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    connections = 0

    def shutdown_request(self, request):
        super().shutdown_request(request)
        self.hung_up.set()

    def ask(self, *script, method="GET", path="/", headers=None, most=1 << 20):
        self.script, url = script, f"http://127.0.0.1:{self.server_address[1]}{path}"
        with transport.exchange(method, url, headers or {}, None, 5, Stop()) as response:
            return response.read(most)


@pytest.fixture
def raw():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.heads, server.hung_up = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def packed(name, content):
    return OK + b"Content-Encoding: %b\r\nContent-Length: %d\r\n\r\n%b" % (name, len(content), content)


@pytest.mark.parametrize(
    "script",
    [
        [WHOLE],
        [bytes([byte]) for byte in WHOLE],
        [CHUNKED, b"2;note=x\r\nhe\r\n3\r\nl", b"lo\r\n0\r\nTrailer: x\r\n\r\n"],
        [b"HTTP/1.0 200 OK\r\n\r\nhel", b"lo", CLOSE],
        [b"HTTP/1.1 200\nContent-Length: 5\n\nhello"],
        [b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + WHOLE],
        [OK + b"Content-Length: 5\r\n" + CHUNKED.removeprefix(OK) + b"5\r\nhello\r\n0\r\n\r\n"],
        [OK + b"Folded: a\r\n b\r\nContent-Length: 5\r\n\r\nhello"],
        [CHUNKED + b"5  \r\nhello\r\n0\r\n\r\n"],
        [WHOLE + b"more than it said"],
        [WHOLE + WHOLE],
        [packed(b"gzip", gzip.compress(b"hello"))],
        [bytes([byte]) for byte in packed(b"deflate", zlib.compress(b"hello"))],
    ],
)
def test_each_way_to_send_a_body_gives_it_whole_and_spoils_no_later_request(raw, script):
    assert raw.ask(*script) == b"hello"
    assert script[-1] is not CLOSE or raw.hung_up.wait(5)
    assert raw.ask(OK + b"Content-Length: 4\r\n\r\nnext") == b"next"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([CLOSE], "hung up"),
        ([WHOLE[:-1], CLOSE], "hung up"),
        ([CHUNKED + b"5\r\nhello\r\n", CLOSE], "hung up"),
        ([CHUNKED + b"no length\r\n"], "hung up"),
        ([b"SSH-2.0-OpenSSH_9.2\r\n"], "did not answer in valid HTTP"),
        ([OK + b"Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello"], "Duplicate Content-Length"),
        ([OK + b"Long: ", b"x" * 400_000], "more than 256 KB of headers"),
        ([packed(b"gzip", b"hello")], "compressed answer that is damaged"),
    ],
)
def test_a_broken_answer_says_how(raw, script, cause):
    with pytest.raises(transport.TransportError, match=cause):
        raw.ask(*script)


def test_a_socket_is_used_again_only_after_a_whole_answer_from_a_server_that_stays(raw):
    raw.ask(WHOLE)
    assert raw.ask(OK + b"Content-Length: 5\r\n\r\n", method="HEAD") == b""
    raw.ask(b"HTTP/1.1 204 No Content\r\n\r\n")
    raw.ask(WHOLE, CLOSE)
    assert (raw.hung_up.wait(5), raw.connections) == (True, 1)
    assert raw.ask(WHOLE[:-1], most=2) == b"he"
    raw.ask(OK + b"Connection: close\r\n" + WHOLE.removeprefix(OK))
    assert (raw.ask(WHOLE), raw.connections) == (b"hello", 4)


def test_a_compressed_answer_is_unpacked_in_small_pieces(raw):
    raw.script = [packed(b"gzip", gzip.compress(bytes(20 << 20)))]
    with transport.exchange("GET", f"http://127.0.0.1:{raw.server_address[1]}", {}, None, 5, Stop()) as response:
        sizes = [len(piece) for piece in iter(response.read_some, b"")]
    assert (sum(sizes), max(sizes)) == (20 << 20, 65536)


def test_text_in_an_address_or_a_header_stays_text(raw):
    raw.ask(WHOLE, path="/a b\r\nX: é?q=1 2", headers={"user-agent": "Mine"})
    host = f"Host: 127.0.0.1:{raw.server_address[1]}"
    first = "GET /a%20b%0D%0AX:%20%C3%A9?q=1%202 HTTP/1.1"
    assert raw.heads == [[first, "user-agent: Mine", "Accept-Encoding: identity", host]]
    for headers in ({"Key": "secret\r\nX: y"}, {"Key": "secret\n"}, {"Key": "“secret”"}, {"Key: x\r\nX": "y"}):
        with pytest.raises(transport.TransportError, match=r"the header “Key") as refusal:
            raw.ask(WHOLE, headers=headers)
        assert "secret" not in str(refusal.value)
    assert len(raw.heads) == 1
