"""Decorators that say who may use a route, which `accounts/authentication.py` enforces. The default is a sign-in."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import request

View = TypeVar("View", bound=Callable[..., Any])
API_PREFIXES = ("/api/", "/v1/", "/cache/", "/health", "/ready")


def public(view: View) -> View:
    view.is_public = True  # type: ignore[attr-defined]
    return view


def admin_only(view: View) -> View:
    view.is_admin_only = True  # type: ignore[attr-defined]
    return view


def cookie_allowed(view: View) -> View:
    """For the API routes that plugins link to, or call from a page."""
    view.takes_cookie = True  # type: ignore[attr-defined]
    return view


def is_api() -> bool:
    return request.path.startswith(API_PREFIXES)


def is_for_admins(view: object) -> bool:
    """Of the request that is being served."""
    return getattr(view, "is_admin_only", False) or request.path.startswith("/admin")


def changes_nothing(view: View) -> View:
    """Keeps an admin's POST that only tries something out of the audit trail."""
    view.changes_nothing = True  # type: ignore[attr-defined]
    return view
