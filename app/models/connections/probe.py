"""The Test button: lists a connection's models, then has one of them stream, call a tool and look at an image."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal

from msgspec import Struct

from app.engine.json_data import Json
from app.engine.providers.client import Provider
from app.engine.stop import Stop
from app.errors import PenstockError

# For each request. A local server may first have to load the model.
SECONDS = 60
# Enough for a model that reasons first.
MAX_TOKENS = 2000

# 64 pixels a side: some providers refuse smaller images.
_RED_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAS0lEQVR42u3PQQkAAAgAsetfWiP4FgYrsKZeS0BA"
    "QEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEDgsqnc8OJg6Ln3AAAAAElFTkSuQmCC"
)
_WEATHER = {
    "name": "get_weather",
    "description": "The weather in a city.",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}


class Finding(Struct, frozen=True):
    kind: Literal["success", "warning", "error"]
    text: str


class Report(Struct):
    findings: list[Finding]
    # The models that could be tested, and the one that was.
    model_ids: list[str] = []
    model_id: str = ""


def probe(provider: Provider, model_id: str, list_seconds: float) -> Report:
    """Tests the first model, unless `model_id` names another of the connection's."""
    try:
        ids = [entry["id"] for entry in provider.models(list_seconds)]
    except PenstockError as error:
        return Report([Finding("error", str(error))])
    if not ids:
        return Report([Finding("warning", "It lists no model that can chat, so nothing else was tested.")])
    model_id = model_id if model_id in ids else ids[0]
    findings = [_attempt(_chat, provider, model_id, "error", f"“{model_id}” did not answer.")]
    if findings[0].kind != "error":
        listed = "" if provider.model_ids else f": {len(ids)} model{'s' * (len(ids) != 1)}"
        findings = [
            Finding(findings[0].kind, f"Connected{listed}. {findings[0].text}"),
            _attempt(_tool, provider, model_id, "warning", "The tool call failed."),
            _attempt(_image, provider, model_id, "warning", "The image was refused."),
        ]
    return Report(findings, ids, model_id)


def _attempt(
    check: Callable[[Provider, str], Finding],
    provider: Provider,
    model_id: str,
    kind: Literal["warning", "error"],
    failure: str,
) -> Finding:
    try:
        return check(provider, model_id)
    except PenstockError as error:
        return Finding(kind, f"{failure} {error}")


def _chat(provider: Provider, model_id: str) -> Finding:
    answer = _ask(provider, model_id, "Say hello.")
    if not answer.text:
        return Finding("warning", f"“{model_id}” answers, but wrote no text.")
    if not answer.is_streamed:
        return Finding("warning", f"“{model_id}” answers, but does not stream.")
    return Finding("success", f"“{model_id}” answers and streams.")


def _tool(provider: Provider, model_id: str) -> Finding:
    tools = [{"type": "function", "function": _WEATHER}]
    if _WEATHER["name"] in _ask(provider, model_id, "Use the tool to get the weather in Oslo.", tools=tools).called:
        return Finding("success", "It calls tools.")
    return Finding("warning", "It was offered a tool and did not call it. Try prompted tool calling on its page.")


def _image(provider: Provider, model_id: str) -> Finding:
    question = {"type": "text", "text": "What colour is this image? Answer in one English word."}
    answer = _ask(provider, model_id, [question, {"type": "image_url", "image_url": {"url": _RED_SQUARE}}])
    if "red" in re.findall(r"\w+", answer.text.lower()):
        return Finding("success", "It sees images.")
    return Finding("warning", "It took an image of a red square, but did not name the colour.")


class _Answer(Struct):
    text: str = ""
    called: list[object] = []
    is_streamed: bool = False


def _ask(provider: Provider, model_id: str, content: str | list[Json], **parameters: object) -> _Answer:
    """Asks as the chat page does."""
    body = {"model": model_id, "messages": [{"role": "user", "content": content}], "max_tokens": MAX_TOKENS}
    body |= {"stream": True, "from_stored_chat": True, **parameters}
    answer, deadline = _Answer(), time.monotonic() + SECONDS
    with closing(provider.complete(body, SECONDS, Stop())) as frames:
        for frame in frames:
            match frame:
                case {"choices": [{"delta": dict(said)} | {"message": dict(said)} as choice, *_]}:
                    answer.is_streamed |= "delta" in choice
                    answer.text += str(said.get("content") or "")
                    answer.called += _tool_names(said.get("tool_calls"))
            if time.monotonic() > deadline:
                raise provider.failure(f"took more than {SECONDS} s.")
    return answer


def _tool_names(calls: object) -> list[object]:
    functions = [call.get("function") for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    return [function.get("name") for function in functions if isinstance(function, dict)]
