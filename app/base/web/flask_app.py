"""Makes the Flask object for `create_app`, with its templates, static files and error pages."""

import mimetypes
import sys
from collections.abc import Callable
from pathlib import Path

from flask import Flask, Request, Response
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from htmx_flask import Htmx
from werkzeug.routing import Rule

from app.base.web import cors, error_responses, health, limits, proxies, responses, subpath, templating
from app.base.wiring import register
from app.settings import Settings

STATIC_CACHE_SECONDS = 365 * 24 * 3600


class _LazyRule(Rule):
    """Compiling two URL builders for every route would be half of `create_app`, and few are ever used."""

    def _compile_builder(self, append_unknown: bool = True) -> Callable[..., tuple[str, str]]:
        compile_builder, builder = super()._compile_builder, None

        def build(rule: Rule, /, **values: object) -> tuple[str, str]:
            nonlocal builder
            builder = builder or compile_builder(append_unknown)
            return builder(rule, **values)

        return build


class _Sessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """An API call has no cookie, and need not set up what would check one."""
        return super().open_session(app, request) if "HTTP_COOKIE" in request.environ else self.session_class()

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if session or session.modified:
            super().save_session(app, session, response)


class _Flask(Flask):
    url_rule_class, session_interface = _LazyRule, _Sessions()


def new_flask(settings: Settings) -> Flask:
    # On Windows the registry can say text/plain, which browsers refuse to run.
    if sys.platform == "win32":
        for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
            mimetypes.add_type(kind, suffix)
    # A wheel carries templates and static files inside the package; a checkout has them beside it.
    package = Path(__file__).parents[2]
    root = package if (package / "templates").is_dir() else package.parent
    # The address changes whenever a file does, so browsers never need to ask again.
    stamp = int(max(path.stat().st_mtime for path in (root / "static").rglob("*")))
    app = _Flask("app", root_path=str(root), static_url_path=f"/static/{stamp:x}")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = STATIC_CACHE_SECONDS
    # No view or hook is async, and Flask would look at each of them anew in every request.
    app.ensure_sync = lambda func: func  # type: ignore[method-assign]
    app.json.sort_keys = False  # type: ignore[attr-defined]
    # Several addresses lead to one view, and each must answer for itself.
    app.url_map.redirect_defaults = False
    app.secret_key = settings.secret_key()
    register(app, settings)
    Htmx(app)
    templating.install(app, settings)
    # Inside the proxies' middleware, which finds the client's address.
    app.wsgi_app = limits.refusing_strangers_early(app.wsgi_app)  # type: ignore[assignment, method-assign]
    proxies.install(app, settings)
    if settings.subpath:
        subpath.install(app, settings.subpath)
    error_responses.install(app)
    if settings.cors_allow_origin:
        cors.install(app, settings.cors_allow_origin)
    app.after_request(responses.add_headers)
    app.register_blueprint(health.blueprint)
    return app
