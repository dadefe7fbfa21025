"""Reads one response of a model: its chunks pass the stream hooks and go out, and its tool calls are collected."""

from collections.abc import Iterator
from typing import cast

from msgspec import Struct, field

from app.engine import switch_interval
from app.engine.json_data import Json
from app.engine.pipeline.chat_types import Chunk, Delta, Message, ToolCall
from app.engine.pipeline.model.assembly import Assembly
from app.engine.pipeline.model.call import ModelCall
from app.engine.pipeline.model.chunks import delta_of, delta_reasoning, delta_text, first_choice
from app.engine.pipeline.output import events

# What the reply itself keeps of a message.
_PUBLIC_FIELDS = frozenset({"role", "content", "tool_calls", "images", "annotations"})


class ModelResponse(Struct):
    message: Message = field(default_factory=Message)
    finish_reason: str = "stop"
    usage: Json = {}
    # The results of calls that a pipe has run itself, by call id.
    results: dict[str, str] = {}

    @property
    def calls(self) -> list[ToolCall]:
        return self.message.get("tool_calls", [])

    @property
    def private_fields(self) -> Message:
        """What the model may want back with its answer, such as signed reasoning, with `made_by`."""
        fields = {key: value for key, value in self.message.items() if key not in _PUBLIC_FIELDS}
        return cast(Message, fields if len(fields) > 1 else {})


def read_response(call: ModelCall, chunks: Iterator[Chunk], *, forwards_calls: bool) -> ModelResponse:
    response, assembly, has_begun = ModelResponse(), Assembly(), False
    for chunk in chunks:
        choice = first_choice(chunk)
        delta = delta_of(choice)
        # The reply as a whole has one of each, sent at its end.
        if isinstance(usage := chunk.pop("usage", None), dict):
            response.usage = usage
        if choice.get("finish_reason"):
            response.finish_reason, choice["finish_reason"] = str(choice["finish_reason"]), None
        if delta.get("role") == "tool":
            response.results[str(delta.get("tool_call_id"))] = delta_text(delta)
            continue
        assembly.add(delta)
        if not forwards_calls:
            delta.pop("tool_calls", None)
        if text := delta_text(delta):
            call.drop_drafts()
        if text or any(value for key, value in delta.items() if key != "role"):
            call.charge.output_chars += len(text) + len(reasoning := delta_reasoning(delta))
            call.send(events.Streamed(chunk, text, reasoning))
            if not has_begun:
                has_begun = True
                # Or the first word would wait behind the chunks that came with it, and behind the outlets.
                switch_interval.yield_if_alone()
        if "images" in delta or "annotations" in delta:
            for event in _attached(delta):
                call.send(event)
    response.message = assembly.message() | {"made_by": call.maker}
    call.charge.output_chars += sum(len(str(made.get("function", ""))) for made in response.calls)
    return response


def _attached(delta: Delta) -> Iterator[events.Event]:
    for item in (*(delta.get("images") or ()), *(delta.get("annotations") or ())):
        match item:
            case {"image_url": {"url": str(url)}}:
                yield events.Files([{"type": "image", "url": url}])
            case {"url_citation": {"url": str(url)} as cited}:
                source = {"name": str(cited.get("title") or url), "url": url}
                yield events.Source(
                    {"source": source, "document": [str(cited.get("content") or "")], "metadata": [{"source": url}]}
                )
