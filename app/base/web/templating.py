"""The Jinja globals and filters that every template can use."""

import time
from datetime import UTC, datetime
from pathlib import Path

from flask import Flask, current_app, request
from markupsafe import Markup

from app.base.web.edits import first_shown
from app.base.wiring import lookup
from app.engine.pipeline.model.usage import tokens_in
from app.engine.pipeline.tracing.report import duration
from app.settings import Settings

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def install(app: Flask, settings: Settings) -> None:
    static = f"{settings.subpath}{app.static_url_path}"
    sheets = sorted(path.name for path in Path(str(app.static_folder), "css").glob("*.css"))
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    # Jinja would give each template a ChainMap of the globals, and search that name by name at every import.
    app.jinja_env.make_globals = lambda d: app.jinja_env.globals  # type: ignore[method-assign]
    # No url_for in here: replies are rendered outside any request.
    app.jinja_env.globals.update(
        static=lambda path: f"{static}/{path}",
        root=settings.subpath,
        style_sheets=sheets,
        picture=picture,
        absolute=absolute,
        first_shown=first_shown,
    )
    app.jinja_env.filters.update(
        ago=ago, iso=iso, duration=duration, tokens=tokens_in, web_address=web_address, image_address=image_address
    )
    app.context_processor(lambda: {"settings": settings})


def ago(moment: float) -> str:
    for unit, seconds in _UNITS:
        if count := int(max(time.time() - moment, 0) // seconds):
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def absolute(path: str) -> str:
    """For a link that leaves Penstock's pages."""
    return (lookup(current_app, Settings).webui_url or request.host_url).rstrip("/") + path


def web_address(value: object) -> str:
    """A plugin's address only if it is one that may become a link."""
    is_safe = isinstance(value, str) and value.lower().startswith(("http://", "https://", "/api/v1/files/", "/cache/"))
    return str(value) if is_safe else ""


def image_address(value: object) -> str:
    return value if isinstance(value, str) and value.startswith("data:image/") else web_address(value)


def picture(url: str, label: object) -> Markup:
    """An image by the rules for those in a reply's text."""
    from app.rendering.sanitise import clean, media

    return Markup(clean(media("img", url, str(label))))
