"""OpenAI's Responses API, with nothing stored at the provider: reasoning goes back to it encrypted."""

import re
from collections.abc import Iterator
from typing import Any

from app.engine.json_data import Json
from app.engine.providers.dialects import Dialect
from app.engine.providers.errors import ReportedError
from app.engine.providers.formats import CHAT_ONLY, translation
from app.engine.providers.transport import HungUp, Response

PATH = "/responses"
FEWEST_OUTPUT_TOKENS = 16

_REASONING_MODEL = re.compile(r"(^|/)(o\d|gpt-([5-9]|oss))(?!.*-chat)")


def request(body: Json, dialect: Dialect, from_stored_chat: bool) -> Json:
    body = {name: value for name, value in body.items() if name not in CHAT_ONLY and name != "stream_options"}
    effort, limit = body.pop("reasoning_effort", None), translation.pop_max_tokens(body)
    reasons = bool(effort or _REASONING_MODEL.search(body["model"]))
    summary = "auto" if reasons and effort != "none" and "summary" not in dialect.refused else None
    text = {"format": _flat(body.pop("response_format", None)), "verbosity": body.pop("verbosity", None)}
    made = {
        "input": _input(body.pop("messages")),
        "store": False,
        "include": ["reasoning.encrypted_content"] if reasons and "include" not in dialect.refused else None,
        "reasoning": translation.without_none({"effort": effort, "summary": summary}) or None,
        "max_output_tokens": limit and max(limit, FEWEST_OUTPUT_TOKENS),
        "text": translation.without_none(text) or None,
        "tools": [_tool(tool) for tool in body.pop("tools", None) or ()] or None,
        "tool_choice": _flat(body.pop("tool_choice", None)),
    }
    return translation.without_none(made | body | {"stream": True})


def frames(response: Response) -> Iterator[Json]:
    calls = 0
    # The calls whose arguments have begun to arrive, by their place in the output.
    streamed: set[object] = set()
    positions: dict[object, int] = {}
    has_reasoned = False
    for event in translation.typed_events(response):
        place = str(event.get("output_index")) if isinstance(event, dict) else None
        match event:
            case {"type": "response.output_text.delta" | "response.refusal.delta", "delta": str(text)}:
                yield translation.chunk(content=text)
            case {"type": "response.reasoning_summary_text.delta" | "response.reasoning_text.delta", "delta": text}:
                has_reasoned = True
                yield translation.chunk(reasoning_content=text)
            case {"type": "response.reasoning_summary_part.added"} if has_reasoned:
                yield translation.chunk(reasoning_content="\n\n")
            case {"type": "response.output_text.annotation.added", "annotation": {"type": "url_citation"} as cited}:
                yield translation.chunk(annotations=[{"type": "url_citation", "url_citation": cited}])
            case {"type": "response.output_item.added", "item": {"type": "function_call"} as item}:
                positions[place], calls = calls, calls + 1
                yield translation.call_chunk(positions[place], item.get("call_id"), item.get("name"), "")
            case {"type": "response.function_call_arguments.delta", "delta": str(text)} if place in positions:
                streamed.add(place)
                yield translation.arguments_chunk(positions[place], text)
            case {"type": "response.output_item.done", "item": {"type": "function_call", "arguments": text} as item}:
                if place not in positions:
                    yield translation.call_chunk(calls, item.get("call_id"), item.get("name"), text)
                    calls += 1
                elif place not in streamed:
                    yield translation.arguments_chunk(positions[place], text)
            case {"type": "response.output_item.done", "item": {"type": "custom_tool_call"} as item}:
                custom = {"name": item.get("name"), "input": item.get("input")}
                call = {"index": calls, "id": item.get("call_id"), "type": "custom", "custom": custom}
                yield translation.chunk(tool_calls=[call])
                calls += 1
            case {"type": "response.output_item.done", "item": {"type": "reasoning", "encrypted_content": str()}}:
                kept = ("type", "id", "encrypted_content")
                yield translation.provider_data_chunk({name: event["item"].get(name) for name in kept})
            case {"type": "response.completed" | "response.incomplete", "response": dict(whole)}:
                yield _last_chunk(whole, has_calls=calls > 0)
                response.drain()
                return
            case {"type": "response.failed", "response": {"error": error}}:
                raise ReportedError({"error": error or "the response failed"})
            case {"type": "error"} | {"error": dict()}:
                raise ReportedError(event)
    raise HungUp


def _input(messages: list[Json]) -> list[Json]:
    custom_ids = {call["id"] for message in messages for call in message.get("tool_calls") or () if "custom" in call}
    return [item for message in messages for item in _items(message, custom_ids)]


def _items(message: Json, custom_ids: set[str]) -> Iterator[Json]:
    role = message["role"]
    if role == "tool":
        kind = "custom_tool_call_output" if message["tool_call_id"] in custom_ids else "function_call_output"
        yield {"type": kind, "call_id": message["tool_call_id"], "output": translation.text_of(message)}
        return
    if role != "assistant":
        content = message["content"]
        yield {"role": role, "content": content if isinstance(content, str) else [_part(part) for part in content]}
        return
    calls = message.get("tool_calls") or ()
    yield from (
        translation.without_none(item) | {"summary": []} for item in translation.provider_data(message, "reasoning")
    )
    if text := translation.text_of(message):
        yield {"role": role, "content": text}
    for call in calls:
        if "custom" in call:
            yield {"type": "custom_tool_call", "call_id": call["id"], **call["custom"]}
        else:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            yield {"type": "function_call", "call_id": call["id"], "name": name, "arguments": arguments}


def _part(part: Json) -> Json:
    match part["type"]:
        case "text":
            return {"type": "input_text", "text": part["text"]}
        case "image_url":
            detail = part["image_url"].get("detail") if isinstance(part["image_url"], dict) else None
            return {"type": "input_image", "image_url": translation.image_url(part), "detail": detail or "auto"}
        case "file":
            return {"type": "input_file", **part["file"]}
    return part


def _tool(tool: Json) -> Json:
    flat: Json = _flat(tool)
    if flat["type"] == "function":
        # Here a function is strict unless it says otherwise, which would make every optional argument required.
        return {"strict": False, "parameters": None} | flat
    return flat | ({"format": _flat(flat["format"])} if "format" in flat else {})


def _flat(value: Any) -> Any:
    """Chat Completions nests an object's fields under its type's name, and the Responses API does not."""
    if not (isinstance(value, dict) and isinstance(inner := value.get(value["type"]), dict)):
        return value
    tools = {"tools": [_flat(tool) for tool in inner["tools"]]} if "tools" in inner else {}
    return {"type": value["type"], **inner, **tools}


def _last_chunk(whole: Json, has_calls: bool) -> Json:
    match whole.get("incomplete_details"):
        case {"reason": "content_filter"}:
            reason = "content_filter"
        case {"reason": _}:
            reason = "length"
        case _:
            reason = "tool_calls" if has_calls else "stop"
    usage = whole["usage"] if isinstance(whole.get("usage"), dict) else {}
    return translation.last_chunk(
        reason,
        translation.count(usage, "input_tokens"),
        translation.count(usage, "output_tokens"),
        prompt_tokens_details=usage.get("input_tokens_details"),
        completion_tokens_details=usage.get("output_tokens_details"),
    )
