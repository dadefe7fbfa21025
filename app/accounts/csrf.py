"""The token that each of the pages' forms must carry. Flask-WTF is slow to import, so it loads with the first page."""

from flask import Flask, request

from app.accounts.authentication import SAFE_METHODS
from app.base.web.routes import is_api
from app.errors import PenstockError


def install(app: Flask) -> None:
    app.config["WTF_CSRF_TIME_LIMIT"] = None
    app.jinja_env.globals["csrf_token"] = _token
    app.before_request(_check)


def _token() -> str:
    from flask_wtf.csrf import generate_csrf

    return str(generate_csrf())


def _check() -> None:
    if is_api() or request.method in SAFE_METHODS:
        return
    from flask_wtf.csrf import ValidationError, validate_csrf

    headers = request.headers
    try:
        validate_csrf(request.form.get("csrf_token") or headers.get("X-CSRFToken") or headers.get("X-CSRF-Token"))
    except ValidationError:
        raise PenstockError("This page is from an earlier sign-in. Reload it and try again.") from None
