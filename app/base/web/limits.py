"""Request hooks that enforce MAX_REQUEST_MB, and limit the threads that wait for bodies from nobody signed in."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, g, request
from flask.globals import request_ctx
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from app.base.web.error_responses import api_error
from app.engine.concurrency_limit import ConcurrencyLimit
from app.engine.json_data import to_json_bytes
from app.errors import Busy
from app.settings import MEGABYTE, Settings

_WITHOUT_BODY = ("GET", "HEAD")
# Granian cannot end a read that waits, so a body that never comes holds its thread until its sender leaves.
_strangers = ConcurrencyLimit(200, "Too many requests are still being sent.")


def install(app: Flask, settings: Settings) -> None:
    size = settings.max_request_mb * MEGABYTE
    app.config.update(MAX_CONTENT_LENGTH=size, MAX_FORM_MEMORY_SIZE=size)
    app.before_request(_read_body)
    app.after_request(_read_rest)


def refusing_strangers_early(inner: WSGIApplication) -> WSGIApplication:
    """Past their limit. Refused by Flask, a flood of them would take the others' time."""

    def refuse(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_stranger = "HTTP_AUTHORIZATION" not in environ and "HTTP_COOKIE" not in environ
        may_have_body = environ["REQUEST_METHOD"] not in _WITHOUT_BODY
        if is_stranger and may_have_body and (refusal := _strangers.refusal_for(str(environ.get("REMOTE_ADDR")))):
            start_response("429 TOO MANY REQUESTS", [("Content-Type", "application/json")])
            return [to_json_bytes(api_error(refusal))]
        return inner(environ, start_response)

    return refuse


def _waiting() -> AbstractContextManager[None]:
    return nullcontext() if g.get("person") else _strangers.holding(str(request.remote_addr))


def _read_body() -> None:
    if (own := request_ctx.request).method in _WITHOUT_BODY:
        return
    if not g.get("person"):
        with _waiting():
            own.get_data()
    # Flask cuts a chunked body at the limit without a word.
    if own.content_length is None and own.method == "POST" and len(own.get_data()) >= (own.max_content_length or 0):
        raise RequestEntityTooLarge


def _read_rest(response: Response) -> Response:
    """A refusal that is sent before the body was read can reach the client as a dropped connection."""
    if response.status_code >= 300 and request.method == "POST":
        left, stream = 2 * (request.max_content_length or 0), request.environ["wsgi.input"]
        left = min(left, request.content_length or 0) if "wsgi.input_terminated" not in request.environ else left
        with suppress(OSError, HTTPException, Busy), _waiting():
            while left > 0 and (piece := stream.read(min(left, MEGABYTE))):
                left -= len(piece)
    return response
