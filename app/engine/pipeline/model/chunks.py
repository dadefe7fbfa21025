"""Turns each way in which a pipe or a provider can answer into OpenAI chunks, and reads those
chunks.
"""

import time
from collections.abc import Iterable, Iterator
from typing import Any, cast

from msgspec import Struct

from app.engine.json_data import Json, new_label, to_json
from app.engine.pipeline.chat_types import Choice, Chunk, Delta
from app.engine.providers.errors import error_text
from app.engine.providers.sse import StreamError

_RESPONSE_DELTAS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "content",
    "response.reasoning_text.delta": "reasoning_content",
    "response.reasoning_summary_text.delta": "reasoning_content",
}


class InlineEvent(Struct):
    """A plugin-style event that came inside the stream."""

    event: object


def new_envelope(model_id: str) -> Chunk:
    """The keys that all chunks of one reply share."""
    completion_id = f"chatcmpl-{new_label()}"
    return {"id": completion_id, "object": "chat.completion.chunk", "created": int(time.time()), "model": model_id}


def make_chunk(envelope: Chunk, delta: Delta, finish_reason: str | None = None) -> Chunk:
    return {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def to_chunks(frames: Iterable[str | Json], envelope: Chunk) -> Iterator[Chunk | InlineEvent]:
    """Each chunk has a list of choices, each with a dict as its delta. One of them has a finish reason."""
    finished = answered = False
    unknown: Json | None = None
    for frame in frames:
        if isinstance(frame, str):
            answered = True
            yield make_chunk(envelope, {"content": frame})
            continue
        if frame.get("error") or frame.get("object") == "error" or frame.get("type") == "error":
            raise StreamError(f"reported an error: {error_text(frame)}")
        if "event" in frame or "sources" in frame:
            yield from _inline_events(frame)
        if isinstance(frame.get("choices"), list):
            chunks = _from_choices(frame, envelope)
        elif str(frame.get("type")).startswith("response."):
            chunks = _from_responses_event(frame, envelope)
        elif frame.get("usage"):
            chunks = [{**envelope, "choices": [], "usage": frame["usage"]}]
        else:
            unknown = unknown if "event" in frame or "sources" in frame else frame
            continue
        answered = True
        for chunk in chunks:
            finished = finished or bool(chunk["choices"] and chunk["choices"][0].get("finish_reason"))
            yield chunk
    if unknown and not answered:
        raise StreamError(
            f"sent JSON that is neither a completion nor a chunk; its keys are {', '.join(unknown)[:200]}"
        )
    if not finished:
        # Filters that hold text back let go of it when they see this.
        yield make_chunk(envelope, {}, "stop")


def first_choice(chunk: Chunk) -> Choice:
    choices = chunk.get("choices")
    return choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}


def delta_of(choice: Choice) -> Delta:
    delta = choice.get("delta")
    return delta if isinstance(delta, dict) else {}


def delta_text(delta: Delta) -> str:
    content = delta.get("content")
    return content if isinstance(content, str) else ""


def delta_reasoning(delta: Delta) -> str:
    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or delta.get("thinking")
    return reasoning if isinstance(reasoning, str) else ""


def has_content(chunk: Chunk) -> bool:
    delta = delta_of(first_choice(chunk))
    return bool(delta.get("content") or delta.get("tool_calls") or delta_reasoning(delta))


def _inline_events(frame: Json) -> Iterator[InlineEvent]:
    if frame.get("event"):
        yield InlineEvent(frame["event"])
    if isinstance(frame.get("sources"), list):
        yield from (InlineEvent({"type": "source", "data": source}) for source in frame.pop("sources"))


def _from_choices(chunk: Any, envelope: Chunk) -> list[Chunk]:
    """Makes the frame itself a chunk."""
    chunk.update(envelope)
    choice: Any = first_choice(chunk)
    chunk["choices"] = [choice] if choice else []
    if not choice:
        return [chunk]
    if choice.get("error"):
        raise StreamError(f"reported an error: {error_text(choice)}")
    whole = choice.pop("message", None)
    came_whole = "delta" not in choice and isinstance(whole, dict)
    delta = whole if came_whole else choice.get("delta")
    delta = choice["delta"] = delta if isinstance(delta, dict) else {}
    choice["index"] = 0
    if isinstance(delta.get("content"), list):
        _flatten(delta)
    if not came_whole:
        return [chunk]
    for index, call in enumerate(delta.get("tool_calls") or ()):
        if isinstance(call, dict):
            call["index"] = index
    last = make_chunk(envelope, {}, choice.get("finish_reason") or "stop")
    choice["finish_reason"] = None
    if usage := chunk.pop("usage", None):
        last["usage"] = usage
    return [chunk, last]


def _flatten(delta: Json) -> None:
    """Mistral's reasoning models send content as typed parts."""
    parts = [part for part in delta["content"] if isinstance(part, dict)]
    delta["content"] = _joined(parts)
    if thought := "".join(_joined(part.get("thinking")) for part in parts):
        delta["reasoning_content"] = thought


def _joined(parts: Any) -> str:
    if not isinstance(parts, list):
        return parts if isinstance(parts, str) else ""
    return "".join(str(part.get("text") or "") for part in parts if isinstance(part, dict))


def _from_responses_event(frame: Json, envelope: Chunk) -> list[Chunk]:
    match frame:
        case {"type": kind, "delta": str(text)} if kind in _RESPONSE_DELTAS:
            return [make_chunk(envelope, cast(Delta, {_RESPONSE_DELTAS[kind]: text}))]
        case {"type": "response.output_item.done" | "response.output_item.added", "item": {"output": output} as item}:
            result = _joined(output) or to_json(output)
            return [make_chunk(envelope, {"role": "tool", "tool_call_id": item.get("call_id"), "content": result})]
        case {
            "type": "response.output_item.done" | "response.output_item.added",
            "item": {"type": "function_call"} as item,
        }:
            if frame["type"].endswith("done") or item.get("status") == "completed":
                function = {"name": item.get("name"), "arguments": item.get("arguments")}
                return [make_chunk(envelope, {"tool_calls": [{"id": item.get("call_id"), "function": function}]})]
        case {"type": "response.completed" | "response.incomplete", "response": dict(response)}:
            reason = "stop" if frame["type"] == "response.completed" else "length"
            return [make_chunk(envelope, {}, reason) | {"usage": response.get("usage")}]
        case {"type": "response.failed"}:
            raise StreamError(f"reported an error: {error_text(frame.get('response'))}")
    return []
