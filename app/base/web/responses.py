"""Adds security headers to every response, and makes the responses for streams, embeds and uploaded files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Response, send_file
from werkzeug.wsgi import ClosingIterator

from app.errors import NotFound

PAGE_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob: http: https:; "
    "media-src 'self' data: blob: http: https:; frame-src 'self' http: https:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# Without allow-same-origin, whatever runs in here is a stranger to Penstock, also in a tab of its own.
EMBED_POLICY = (
    "sandbox allow-scripts allow-forms allow-popups allow-popups-to-escape-sandbox allow-downloads allow-modals"
)
INERT_POLICY = "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'"

DRAWING_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:"
)
_SHOWN = re.compile(r"(image|audio|video)/[\w.+-]+|application/pdf")


def add_headers(response: Response) -> Response:
    response.headers.add("X-Content-Type-Options", "nosniff")
    response.headers.add("Referrer-Policy", "same-origin")
    if response.mimetype == "text/html":
        response.headers.setdefault("Content-Security-Policy", PAGE_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
    return response


class EventStream(Response):
    """Flask's own way out copies the headers to mend what a stream never has, and checks the type of each frame."""

    def __init__(self, frames: Iterator[bytes]) -> None:
        headers = [("Cache-Control", "no-store"), ("X-Accel-Buffering", "no")]
        super().__init__(frames, headers=headers, content_type="text/event-stream; charset=utf-8")
        self._frames = frames

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, self.headers.to_wsgi_list())
        return ClosingIterator(() if environ["REQUEST_METHOD"] == "HEAD" else self._frames, self.close)


def embedded_page(html: str | bytes) -> Response:
    return Response(html, mimetype="text/html", headers={"Content-Security-Policy": EMBED_POLICY})


def untrusted_file(path: Path, name: str, content_type: str, *, download: bool = False) -> Response:
    """Only media keep their type, so that no upload can be loaded as a script or a style sheet."""
    if not path.is_file():
        raise NotFound("There is no such file.")
    is_media, is_text = _SHOWN.fullmatch(content_type), content_type.startswith("text/")
    mimetype = content_type if is_media else "text/plain" if is_text else "application/octet-stream"
    name = " ".join(name.split())
    response = send_file(
        path, mimetype, as_attachment=download or not (is_media or is_text), download_name=name, max_age=0
    )
    response.headers.update({"Content-Security-Policy": INERT_POLICY, "Cache-Control": "private, no-cache"})
    return response
