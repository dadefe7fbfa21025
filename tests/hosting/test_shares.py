"""No one person or client can take what the others need."""

import socket
from urllib.parse import urlsplit

import pytest
from flask import request, request_started

from app.base.web import limits
from app.base.web.proxies import TrustedProxies
from app.engine.concurrency_limit import ConcurrencyLimit
from app.errors import Busy
from tests.support.people import PASSWORD, until
from tests.support.provider import SILENCE


def test_the_last_quarter_of_a_limit_is_for_those_who_hold_little():
    limit = ConcurrencyLimit(100, "Full.")
    for holder in ["greedy"] * 75 + ["modest"] * 2 + [""] * 22:
        limit.take(holder)
    for holder in ("greedy", "modest"):
        with pytest.raises(Busy, match="kept for others"):
            limit.take(holder)
    limit.give_back("modest")
    limit.take("modest"), limit.take("new")
    with pytest.raises(Busy, match=r"Full\.$"):
        limit.take("another")


@pytest.mark.settings(max_replies=4)
def test_one_member_cannot_take_all_replies(admin, member, provider):
    provider.will(*[["so far", SILENCE]] * 3)
    replies = [member.send() for _ in range(3)]
    until(lambda: len(provider.requests) == 3)
    assert ("kept for others" in member.ask().error, admin.ask().text) == (True, "fine")
    for reply in replies:
        reply.stop()


def test_bodies_that_never_come_and_a_client_that_never_reads(start, first_admin, stack, tmp_path):
    admin, address = first_admin(server := start(PROVIDER_TIMEOUT="1")), ("127.0.0.1", urlsplit(server.url).port)

    def send(path, length, rest, source="127.0.0.2"):
        client = stack.enter_context(socket.create_connection(address, 30, (source, 0)))
        client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{rest}".encode())
        return client

    for number in range(250):
        send(["/api/v1/auths/signin", "/api/chat/completions"][number % 2], 100, "\r\n{")

    def is_refused():
        send("/api/v1/auths/signin", 100, "\r\n{")
        return b" 429 " in send("/api/v1/auths/signin", 2, "\r\n{}").recv(100)

    until(is_refused)
    admin.call("/api/v1/auths/signin", {"email": admin.email, "password": PASSWORD})

    admin.install("p", "class Pipe:\n    def pipe(self, body):\n        while True: yield 'x' * 100")
    body = '{"model": "p", "stream": true, "messages": [{"role": "user", "content": "go"}]}'
    send("/api/chat/completions", len(body), f"Authorization: Bearer {admin.token}\r\n\r\n{body}")
    until(lambda: "The client has read nothing for 1 s" in admin.read("/admin/traces"), 60)


def test_a_strangers_flood_is_refused_before_flask_and_by_the_address_behind_a_proxy(site, admin, monkeypatch):
    monkeypatch.setattr(limits, "_strangers", limit := ConcurrencyLimit(4, "Too many."))
    for _ in range(3):
        limit.take("203.0.113.1")
    reached, form = [], {"email": admin.email, "password": PASSWORD}
    with request_started.connected_to(lambda app: reached.append(request.remote_addr), site.app):
        flooding, other = (
            site.connect().post("/api/v1/auths/signin", json=form, headers={"X-Forwarded-For": f"203.0.113.{n}"})
            for n in (1, 2)
        )
    assert (flooding.status_code, flooding.json()["detail"][:9]) == (429, "Too many.")
    assert (other.status_code, reached) == (200, ["203.0.113.2"])


def test_proxies_may_be_networks(caplog):
    proxies = TrustedProxies("172.16.0.0/12, ::1, nginx")
    trusted = ["172.18.0.5", "::ffff:172.18.0.5", "::1"]
    assert [address for address in [*trusted, "172.32.0.1", "nginx", None] if address in proxies] == trusted
    assert ("“nginx” is no address" in caplog.text, proxies.is_anybody) == (True, False)
