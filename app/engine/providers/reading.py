"""Reads the body of a provider's response, as one JSON value or a stream of them. The formats
call it.
"""

import json
from collections.abc import Iterator
from typing import Any

from app.engine.providers.errors import ADDRESS_HINT
from app.engine.providers.sse import MAX_FRAME_BYTES, FrameReader, StreamError
from app.engine.providers.transport import Response


def is_event_stream(response: Response) -> bool:
    return "event-stream" in response.headers.get("content-type", "")


def whole_json(response: Response) -> Any:
    return parse(response.read(MAX_FRAME_BYTES))


def parse(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        what = "a web page" if data.lstrip().startswith(b"<") else "something else"
        raise StreamError(f"sent {what} instead of JSON. {ADDRESS_HINT}") from None


def events(response: Response) -> Iterator[Any]:
    reader = FrameReader()
    while data := response.read_some():
        yield from reader.feed(data)
    yield from reader.finish()
