"""Joins streamed deltas into one message, however the provider numbers and splits its tool
calls.
"""

import json
import uuid
from typing import Any, cast

from msgspec import Struct

from app.engine.json_data import Json, to_json
from app.engine.pipeline.chat_types import Delta, Message


class _Call(Struct):
    id: str = ""
    name: str = ""
    arguments: list[str] = []
    extras: Json = {}
    # A custom tool's input is free text, which is gathered in `arguments`.
    is_custom: bool = False
    # The id in its first piece, which is all that a client that streams is told.
    streamed_id: str = ""

    @property
    def type(self) -> str:
        return "custom" if self.is_custom else "function"

    def is_complete(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.arguments)), dict)
        except (ValueError, RecursionError):
            return False


class Assembly:
    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = {}
        self._others: Json = {}
        self._calls: list[_Call] = []
        self._by_index: dict[object, int] = {}

    def add(self, delta: Delta) -> None:
        """Also gives the delta's tool calls the index, id and type that OpenAI would have given them."""
        for key, value in delta.items():
            if key == "role" or not value:
                continue
            if isinstance(value, str):
                self._texts.setdefault(key, []).append(value)
            elif key == "tool_calls" and isinstance(value, list):
                for piece in value:
                    if isinstance(piece, dict):
                        self._label(piece, self._add_to_call(piece))
            elif isinstance(value, list):
                _extend(self._others.setdefault(key, []), value)
            else:
                self._others[key] = value

    def message(self) -> Message:
        texts = {key: "".join(pieces) for key, pieces in self._texts.items()}
        message: Json = {"role": "assistant", "content": None} | self._others | texts
        seen: set[str] = set()
        for call in self._calls:
            if not call.id or call.id in seen:
                call.id = call.streamed_id
            seen.add(call.id)
            text = "".join(call.arguments)
            details = {"name": call.name} | ({"input": text} if call.is_custom else {"arguments": text or "{}"})
            message.setdefault("tool_calls", []).append(
                call.extras | {"id": call.id, "type": call.type, call.type: details}
            )
        return cast(Message, message)

    def _label(self, piece: Json, position: int) -> None:
        call, piece["index"] = self._calls[position], position
        if call.streamed_id:
            piece.pop("id", None)
            return
        is_usable = call.id and all(call.id != other.streamed_id for other in self._calls)
        call.streamed_id = call.id if is_usable else f"call_{uuid.uuid4().hex[:24]}"
        piece.update(id=call.streamed_id, type=call.type)

    def _add_to_call(self, piece: Json) -> int:
        is_custom = isinstance(piece.get("custom"), dict)
        function = piece.get("custom" if is_custom else "function")
        function = function if isinstance(function, dict) else {}
        call_id, name, arguments = (
            str(piece.get("id") or ""),
            str(function.get("name") or ""),
            function.get("input" if is_custom else "arguments"),
        )
        arguments = arguments if isinstance(arguments, str) else "" if arguments is None else to_json(arguments)
        index = piece.get("index") if isinstance(piece.get("index"), int) else None
        position = self._by_index.get(index, len(self._calls) - 1 if index is None or not name else -1)
        if position < 0 or _begins_another(self._calls[position], call_id, name, arguments):
            position = len(self._calls)
            self._calls.append(_Call())
        self._by_index[index] = position
        call = self._calls[position]
        call.id, call.is_custom = call.id or call_id, call.is_custom or is_custom or piece.get("type") == "custom"
        if name != call.name:
            call.name += name
        if arguments and call.arguments == ["{}"] and not call.is_custom:
            call.arguments.clear()  # A placeholder that some gateways send first.
        if arguments:
            call.arguments.append(arguments)
        call.extras |= {key: v for key, v in piece.items() if v and key not in ("index", "id", "type", call.type)}
        return position


def _begins_another(call: _Call, call_id: str, name: str, arguments: str) -> bool:
    """Ollama gives every call index 0, and Gemini gives none an index and some no id."""
    if not (name and call.name):
        return False
    if call_id and call.id and call_id != call.id:
        return True
    return (name != call.name or bool(arguments)) and call.is_complete()


def _extend(items: list[Any], more: list[Any]) -> None:
    """OpenRouter streams each block of `reasoning_details` in pieces, and wants it back whole."""
    for item in more:
        match items[-1:], item:
            case [{"type": kind, "index": index} as last], {"type": "reasoning.text" | "reasoning.summary"} if (
                kind,
                index,
            ) == (item["type"], item.get("index")):
                key = kind.partition(".")[2]
                items[-1] = (
                    last | {k: v for k, v in item.items() if v} | {key: f"{last.get(key) or ''}{item.get(key) or ''}"}
                )
            case _:
                items.append(item)
