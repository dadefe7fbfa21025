"""The conversation as outlets and actions see it, and their changes to it as events."""

import time
from collections.abc import Iterator
from typing import Any

from app.engine.json_data import Json, plain_copy, storable
from app.engine.pipeline.messages import last_of, text_of
from app.engine.pipeline.output import events
from app.engine.pipeline.output.answer import Answer, Part, change_of_text


def entry(message_id: str, role: str, content: Any, timestamp: float | None = None) -> Json:
    return {
        "id": message_id,
        "role": role,
        "content": content,
        "info": None,
        "timestamp": int(timestamp or time.time()),
    }


def body_for(metadata: Json, earlier: list[Json], answer: Answer) -> Json:
    last = entry(metadata["message_id"], "assistant", answer.text) | {
        "info": answer.usage or None,
        "usage": answer.usage,
        "sources": answer.sources,
        "finish_reason": answer.finish_reason,
        "output": output_of(answer),
    }
    own = {key: metadata[key] for key in ("chat_id", "session_id", "filter_ids")}
    return own | {"model": metadata["model_id"], "id": metadata["message_id"], "messages": plain_copy([*earlier, last])}


def changes(returned: list[Any], earlier: list[Json], before: Json, current_text: str) -> Iterator[events.Event]:
    """`before` is the answer's entry as the plugin got it. What it emitted since then is in `current_text`."""
    messages = [message for message in plain_copy(returned) if isinstance(message, dict)]
    by_id = {message["id"]: message for message in messages if isinstance(message.get("id"), str)}
    for original in earlier:
        changed = by_id.get(original["id"], original)
        if "content" in changed and text_of(changed) != text_of(original):
            yield events.Edited(original["id"], storable(text_of(changed)))
    answer = by_id.get(before["id"]) or last_of("assistant", [message for message in messages if "id" not in message])
    if answer is None:
        return
    text = text_of(answer) if "content" in answer else before["content"]
    has_new_output = answer.get("output") and answer["output"] != before["output"]
    if text == before["content"] and has_new_output and _output_text(answer) != _output_text(before):
        text = _output_text(answer)
    if text != before["content"]:
        change = change_of_text(before["content"], text)
        yield events.Text(text, replace=True) if change.replace or current_text == text else change
    if isinstance(answer.get("usage"), dict) and answer["usage"] != before["usage"]:
        yield events.Usage(answer["usage"])


def output_of(answer: Answer) -> list[Json]:
    """In the form of OpenAI's Responses API."""
    return [item for part in answer.parts for item in _output(part)]


def _output(part: Part) -> list[Json]:
    if part.kind == "tool":
        call = {"call_id": part.data["id"], "status": "completed"}
        result = [{"type": "input_text", "text": part.data.get("result", "")}]
        return [
            call | {"type": "function_call", "name": part.data["name"], "arguments": part.data["arguments"]},
            call | {"type": "function_call_output", "output": result},
        ]
    item = {"status": "completed", "content": [{"type": "output_text", "text": part.text}]}
    kinds = {"text": {"type": "message", "role": "assistant"}, "reasoning": {"type": "reasoning"}}
    return [item | kinds[part.kind]] if part.kind in kinds else []


def _output_text(message: Json) -> str:
    items = message["output"] if isinstance(message["output"], list) else []
    return "".join(text_of(item) for item in items if isinstance(item, dict) and item.get("type") == "message")
