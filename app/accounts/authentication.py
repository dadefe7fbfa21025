"""Runs before each request: finds out who sent it, and refuses it unless the route allows them.

Every route needs a sign-in unless it is marked public, and an admin if it is under /admin or marked so.
"""

import ipaddress
import re
from typing import cast
from urllib.parse import urlsplit

from flask import Flask, current_app, g, request
from flask_login import LoginManager, UserMixin, current_user

from app.accounts.accounts import Accounts
from app.accounts.person import Person
from app.base.web.routes import is_api, is_for_admins
from app.base.wiring import current
from app.errors import Forbidden, Unauthorized

accounts = current(Accounts)

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_OPEN_TO_CONFINED_PLUGINS = re.compile(r"/api/v1/files/.*|/(api|api/v1|v1)/(models|chat/completions)")
_OPEN_TO_LIMITED_KEYS = re.compile(rf"{_OPEN_TO_CONFINED_PLUGINS.pattern}|/v1/models/.*|/(api|api/v1|v1)/embeddings")
_FORWARDING_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")


class SignedIn(UserMixin):  # type: ignore[misc]
    """The cookie holds a token, not the user's id, so that signing out ends it on the server too."""

    def __init__(self, token: str, person: Person | None = None) -> None:
        self.id, self.person = token, person


def bearer_token() -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def install(app: Flask) -> None:
    logins = LoginManager(app, add_context_processor=False)
    logins.session_protection = None
    logins.user_loader(lambda token: (person := accounts.identify(token)) and SignedIn(token, person))
    app.before_request(_check_access)
    app.context_processor(lambda: {"me": g.get("person")})


def _check_access() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    if view is None or request.endpoint == "static":
        return
    g.person = person = _identify(view)
    if person and person.is_confined and not _OPEN_TO_CONFINED_PLUGINS.fullmatch(request.path):
        raise Forbidden("This token is a confined plugin's, so it reaches only files, the model list and completions.")
    if person and person.key_model_ids and not _OPEN_TO_LIMITED_KEYS.fullmatch(request.path):
        raise Forbidden("This key is limited to some models, so it reaches only those and files.")
    if getattr(view, "is_public", False):
        return
    if person is None:
        raise Unauthorized(
            "Send a valid bearer token. A key may have expired or been deleted." if is_api() else "Sign in first."
        )
    if not person.is_admin and is_for_admins(view):
        raise Forbidden("Only admins may do this.")


def _identify(view: object) -> Person | None:
    if is_api():
        if token := bearer_token():
            return accounts.identify(token)
        from_own_page = urlsplit(request.headers.get("Origin", "")).netloc == request.host
        if not (getattr(view, "takes_cookie", False) and (request.method in SAFE_METHODS or from_own_page)):
            return None
    return getattr(current_user, "person", None)


def me() -> Person:
    """The person who sent the current request."""
    return cast(Person, g.person)


def is_local() -> bool:
    """The Host header counts too, or any web page could get here by pointing its own name at 127.0.0.1."""
    hosts = (request.remote_addr, urlsplit(f"//{request.host}").hostname)
    return all(map(_is_loopback, hosts)) and not any(name in request.headers for name in _FORWARDING_HEADERS)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
