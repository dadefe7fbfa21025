"""Ollama's own API. Unlike its OpenAI-compatible one, it takes `num_ctx`, `keep_alive` and `think`."""

import re
from collections.abc import Iterator
from typing import Any

from app.engine.json_data import Json, new_label, to_json
from app.engine.providers import reading
from app.engine.providers.dialects import Dialect
from app.engine.providers.errors import ReportedError
from app.engine.providers.formats import translation
from app.engine.providers.sse import MAX_FRAME_BYTES, StreamError
from app.engine.providers.transport import HungUp, Response
from app.errors import PenstockError

PATH = "/api/chat"

_TOP_LEVEL = ("model", "tools", "think", "format", "keep_alive", "logprobs", "top_logprobs")
_UNKNOWN = ("stream", "stream_options", "tool_choice", "parallel_tool_calls", "user", "n", "store", "logit_bias")


def request(body: Json, dialect: Dialect, from_stored_chat: bool) -> Json:
    """Every parameter that has no other place is one of the model's `options`."""
    given, effort = body.pop("messages"), body.pop("reasoning_effort", None)
    names = {call["id"]: call["function"]["name"] for message in given for call in message.get("tool_calls") or ()}
    wanted = body.pop("response_format", None) or {}
    made: Json = {
        "messages": [_message(message, names) for message in given],
        "stream": True,
        # Only gpt-oss knows degrees of thinking.
        "think": effort and effort != "none" and (effort if "gpt-oss" in body["model"] else True),
        "format": "json" if wanted.get("type") == "json_object" else wanted.get("json_schema", {}).get("schema"),
    } | {name: body.pop(name) for name in _TOP_LEVEL if name in body}
    if isinstance(made.get("keep_alive"), str) and re.fullmatch(r"-?\d+", made["keep_alive"]):
        made["keep_alive"] = int(made["keep_alive"])  # As text it would need a unit.
    if body.get("tool_choice") == "none":
        made["tools"] = None
    options = {"num_predict": translation.pop_max_tokens(body), "stop": translation.pop_stop(body)}
    own_options = body.pop("options", None) or {}
    options |= {name: value for name, value in body.items() if name not in _UNKNOWN} | own_options
    return translation.without_none(made | {"options": translation.without_none(options) or None})


def frames(response: Response) -> Iterator[Json]:
    calls = 0
    for line in _lines(response):
        if not isinstance(line, dict) or line.get("error"):
            raise ReportedError(line)
        message = line["message"] if isinstance(line.get("message"), dict) else {}
        if message.get("thinking"):
            yield translation.chunk(reasoning_content=message["thinking"])
        if message.get("content"):
            yield translation.chunk(content=message["content"])
        for call in message.get("tool_calls") or ():
            match call:
                case {"function": {"name": name} as function}:
                    call_id = call.get("id") or f"call_{new_label()[:24]}"
                    yield translation.call_chunk(calls, call_id, name, to_json(function.get("arguments") or {}))
                    calls += 1
        if line.get("done"):
            reason = "length" if line.get("done_reason") == "length" else "tool_calls" if calls else "stop"
            counts = translation.count(line, "prompt_eval_count"), translation.count(line, "eval_count")
            yield translation.last_chunk(reason, *counts)
            response.drain()
            return
    raise HungUp


def _message(message: Json, tool_names: dict[str, str]) -> Json:
    parts = translation.parts_of(message)
    calls = [
        {"id": call["id"], "function": {"name": call["function"]["name"], "arguments": translation.arguments_of(call)}}
        for call in message.get("tool_calls") or ()
    ]
    made = {
        "role": "system" if message["role"] == "developer" else message["role"],
        "content": translation.text_of(message),
        "thinking": message.get("reasoning_content") or message.get("reasoning"),
        "images": [_image(part) for part in parts if part["type"] != "text"] or None,
        "tool_calls": calls or None,
        "tool_call_id": message.get("tool_call_id"),
        "tool_name": tool_names.get(message.get("tool_call_id", "")),
    }
    return translation.without_none(made)


def _image(part: Json) -> str:
    if part["type"] != "image_url" or not (inline := translation.split_data_url(translation.image_url(part))):
        raise PenstockError("Ollama takes only text, and images that are given as data: addresses.")
    return inline[1]


def _lines(response: Response) -> Iterator[Any]:
    pending = bytearray()
    while data := response.read_some():
        pending += data
        if b"\n" in data:
            *lines, pending = pending.split(b"\n")
            yield from (reading.parse(bytes(line)) for line in lines if line.strip())
        if len(pending) > MAX_FRAME_BYTES:
            raise StreamError(f"sent a frame of more than {MAX_FRAME_BYTES >> 20} MB")
    if pending.strip():
        yield reading.parse(bytes(pending))
