"""What the formats other than Chat Completions share: reading OpenAI's messages, and writing its chunks."""

import json
from collections.abc import Iterator
from typing import Any

from app.engine.json_data import Json, to_json
from app.engine.providers import reading
from app.engine.providers.dialects import PROVIDER_DATA
from app.engine.providers.errors import ReportedError
from app.engine.providers.sse import StreamError
from app.engine.providers.transport import Response


def parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def text_of(message: Json) -> str:
    return "\n\n".join(part["text"] for part in parts_of(message) if part["type"] == "text")


def image_url(part: Json) -> str:
    image = part["image_url"]
    return image if isinstance(image, str) else str(image["url"])


def split_data_url(url: str) -> tuple[str, str] | None:
    """Its media type and its Base64 text."""
    head, separator, data = url.partition(";base64,")
    return (head.removeprefix("data:").partition(";")[0], data) if separator and head.startswith("data:") else None


def arguments_of(call: Json) -> Any:
    return json.loads(call["function"].get("arguments") or "{}")


def pop_max_tokens(body: Json) -> Any:
    old_name = body.pop("max_tokens", None)
    return body.pop("max_completion_tokens", None) or old_name


def pop_stop(body: Json) -> list[str] | None:
    stop = body.pop("stop", None)
    return [stop] if isinstance(stop, str) else stop or None


def without_none(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def provider_data(message: Json, *types: str) -> list[Json]:
    items = (json.loads(line) for line in (message.get(PROVIDER_DATA) or "").splitlines())
    return [item for item in items if item["type"] in types]


def typed_events(response: Response) -> Iterator[Any]:
    """These formats are always asked for a stream: the pipeline gathers it for a client that wants none."""
    if reading.is_event_stream(response):
        return reading.events(response)
    whole = reading.whole_json(response)
    if isinstance(whole, dict) and whole.get("error"):
        raise ReportedError(whole)
    raise StreamError("did not stream its answer. Check its dialect")


def chunk(**delta: Any) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}


def provider_data_chunk(item: Json) -> Json:
    return chunk(**{PROVIDER_DATA: to_json(item) + "\n"})


def call_chunk(index: int, call_id: object, name: object, arguments: str) -> Json:
    function = {"name": name, "arguments": arguments}
    return chunk(tool_calls=[{"index": index, "id": call_id, "type": "function", "function": function}])


def arguments_chunk(index: int, arguments: str) -> Json:
    return chunk(tool_calls=[{"index": index, "function": {"arguments": arguments}}])


def last_chunk(finish_reason: str, prompt_tokens: int, completion_tokens: int, **details: Any) -> Json:
    counts = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    usage = counts | {"total_tokens": prompt_tokens + completion_tokens} | without_none(details)
    return {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}], "usage": usage}


def count(usage: Any, name: str) -> int:
    return usage[name] if isinstance(usage, dict) and isinstance(usage.get(name), int) else 0
