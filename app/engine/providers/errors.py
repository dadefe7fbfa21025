"""`ProviderError`, and the reading of a provider's refusal into one. The client and the formats
use it.
"""

import contextlib
import email.utils
import json
import math
import time
from typing import Any

from app.engine.json_data import storable, to_json
from app.engine.providers.sse import StreamError
from app.engine.providers.transport import Response
from app.errors import FAULTY_REQUEST, PenstockError

ADDRESS_HINT = "Check its address; most end in /v1."

_HINTS = {401: "Check its API key.", 403: "Check its API key.", 404: ADDRESS_HINT}
# The statuses that errors inside a stream stand for, by their type or code.
_STATUSES = {"rate_limit_error": 429, "rate_limit_exceeded": 429, "api_error": 500, "server_error": 500}
_STATUSES |= {"overloaded_error": 529}


class ProviderError(PenstockError):
    status = 502
    # As the provider gave them.
    code: str | int | None = None
    type: str | None = None
    param: str | None = None
    provider_status: int | None = None
    # The provider's own words, without the connection's name and hints.
    cause = ""
    hung_up = False

    def add_details(self, body: Any, status: int | None) -> None:
        body = body[0] if isinstance(body, list) and body else body
        fields = body if isinstance(body, dict) else {}
        fields = fields["error"] if isinstance(fields.get("error"), dict) else fields
        code, kind, param = fields.get("code"), fields.get("type"), fields.get("param")
        self.code = storable(code) if isinstance(code, str) else code if isinstance(code, int) else None
        self.type = storable(kind) if isinstance(kind, str) else None
        self.param = storable(param) if isinstance(param, str) else None
        self.provider_status = status or (
            code if isinstance(code, int) else _STATUSES.get(str(code)) or _STATUSES.get(str(kind))
        )
        self.cause = error_text(body)
        given = {"code": self.code, "type": self.type, "param": self.param}
        self.details = {name: value for name, value in given.items() if value is not None}
        if status in (*FAULTY_REQUEST, 429):
            self.status = status


class ReportedError(StreamError):
    """An error that came as part of an answer whose status was 200."""

    def __init__(self, body: Any) -> None:
        super().__init__(f"reported an error: {error_text(body).rstrip('.')}")
        self.body = body


def read_refusal(response: Response, is_listing: bool) -> tuple[str, Any]:
    """A sentence to follow the connection's name, and the body of the response."""
    text = response.read(65536).decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = "" if text.lstrip().startswith("<") else text.strip()[:300]
    location = response.headers.get("location")
    cause = f"it has moved to {location}" if location else error_text(body) or response.reason or ""
    hint = _HINTS.get(response.status, "") if is_listing or response.status != 404 else ""
    return f"answered {response.status}: {cause.rstrip('.')}. {hint}".strip(), body


def read_retry_after(headers: dict[str, str]) -> float | None:
    seconds = math.nan
    with contextlib.suppress(ValueError, OverflowError):
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif ":" in (value := headers.get("retry-after", "")):
            seconds = email.utils.parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    return max(seconds, 0) if math.isfinite(seconds) else None


def error_text(error: Any) -> str:
    """The message in any of the shapes that providers and pipes give an error."""
    match error:
        case [{"loc": list(), "msg": _}, *_]:  # Servers that check requests with pydantic.
            return "; ".join(error_text(item) for item in error[:8])[:2000]
        case {"loc": list(place), "msg": message}:
            return error_text(f"{'.'.join(map(str, place))}: {message}")
        case list([first, *_]):  # Gemini wraps it in a list.
            return error_text(first)
        case dict():
            for key in ("error", "message", "detail", "content"):
                if error.get(key):
                    # OpenRouter keeps the upstream provider's own words here.
                    raw = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
                    return error_text(error[key]) + (f" ({error_text(raw)})" if raw else "")
    return storable(error if isinstance(error, str) else to_json(error))[:2000]
