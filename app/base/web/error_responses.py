"""Flask's error handlers: an error becomes JSON for the API, a line of text for htmx, and a page otherwise."""

import errno
import logging
import math
from pathlib import PurePosixPath

from flask import Flask, current_app, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from app.base.web.routes import is_api
from app.base.wiring import lookup
from app.engine.json_data import Json, storable
from app.engine.pipeline.output.completion import error_body
from app.errors import PenstockError, Unauthorized
from app.settings import Settings

log = logging.getLogger(__name__)


def install(app: Flask) -> None:
    app.register_error_handler(PenstockError, _answer)
    app.register_error_handler(HTTPException, _from_http)
    app.register_error_handler(OperationalError, _from_database)
    app.register_error_handler(OSError, _from_system)


def api_error(error: PenstockError) -> Json:
    """In OpenAI's form and in Open WebUI's."""
    return error_body(error) | {"detail": str(error)}


def _answer(error: PenstockError) -> ResponseReturnValue:
    if is_api():
        headers = {} if error.retry_after is None else {"Retry-After": str(math.ceil(error.retry_after))}
        return jsonify(api_error(error)), error.status, headers
    if "HX-Request" in request.headers:
        message = (
            "You have been signed out. Sign in again in another tab, then reload."
            if isinstance(error, Unauthorized)
            else str(error)
        )
        return storable(message), error.status, {"Content-Type": "text/plain; charset=utf-8"}
    if isinstance(error, Unauthorized):
        wanted = request.full_path.rstrip("?") if request.method == "GET" and request.path != "/" else None
        return redirect(url_for("accounts.sign_in", next=wanted))
    return render_template("base/error.html", message=storable(str(error)), status=error.status), error.status


def _from_http(error: HTTPException) -> ResponseReturnValue:
    if error.code == 405 and request.method == "GET" and not is_api():
        # The address of a refused form stays in the address bar. The page that has the form is above it.
        return redirect(request.script_root + _page_above(request.path))
    message = error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        message = f"This is larger than {lookup(current_app, Settings).max_request_mb} MB, the limit (MAX_REQUEST_MB)."
    elif error.code == 404:
        message = "There is nothing at this address."
    return _answer(_with_status(message, error.code or 500))


def _page_above(path: str) -> str:
    urls = current_app.url_map.bind("")
    return next((str(above) for above in PurePosixPath(path).parents if urls.test(str(above), "GET")), "/")


def _from_database(error: OperationalError) -> ResponseReturnValue:
    log.error("The database failed: %s", error.orig)
    return _answer(_with_status(f"The database could not do this: {error.orig}. Nothing was changed.", 503))


def _from_system(error: OSError) -> ResponseReturnValue:
    """Such as a full disk."""
    log.error("The system refused: %s", error, exc_info=error.errno != errno.ENOSPC)
    return _answer(_with_status(f"The server could not do this: {error.strerror or type(error).__name__}.", 503))


def _with_status(message: str, status: int) -> PenstockError:
    error = PenstockError(message)
    error.status = status
    return error
