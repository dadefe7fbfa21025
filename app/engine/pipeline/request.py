"""What a turn is asked to do, and the metadata that its plugins share."""

from collections.abc import Callable

from msgspec import Struct

from app.engine.json_data import Json, new_message_id, plain_copy
from app.engine.pipeline.chat_types import Metadata
from app.engine.pipeline.context import Route
from app.engine.pipeline.history import History
from app.engine.pipeline.messages import last_of
from app.engine.pipeline.variables import variables_for

# The keys that Open WebUI's page sends in `features`, and that plugins read without a default.
FEATURES = ("web_search", "memory", "image_generation", "code_interpreter", "voice")
# Of a model's parameters, these steer Penstock and are not sent.
_OWN_PARAMS = {
    "system",
    "function_calling",
    "custom_params",
    "stream_response",
    "stream_delta_chunk_size",
    "reasoning_tags",
    "truncation",
}


class TurnRequest(Struct):
    """`body` is the OpenAI request with Penstock's own keys, whose ids have been checked."""

    body: Json
    # For a stored chat. It is read on the turn's thread, so that sending to a long chat is as quick as to a short one.
    history: Callable[[], History] | None = None
    # Set for a call that a plugin makes straight to a model: its own turn's metadata, and no filters.
    outer_metadata: Json | None = None
    # Set for a chat's first turn, if a model is to write its title.
    title_model: str = ""
    # For the reader, under the reply.
    note: str = ""


def new_metadata(body: Json, user: Json, route: Route) -> Metadata:
    params = body.get("params") or {}
    return {
        "user_id": user["id"],
        "chat_id": body.get("chat_id") or "",
        "message_id": body.get("id") or new_message_id(),
        "session_id": body.get("session_id"),
        "filter_ids": body.get("filter_ids") or [],
        "tool_ids": body.get("tool_ids") or [],
        "files": body.get("files") or [],
        "features": dict.fromkeys(FEATURES, False) | (body.get("features") or {}),
        "variables": (body.get("variables") or {}) | variables_for(user),
        "model": route.record,
        "model_id": route.id,
        "params": params
        | {"function_calling": params.get("function_calling") or route.params.get("function_calling") or "native"},
        "user_message": plain_copy(last_of("user", body.get("messages", []))),
        "sources": [],
        "tools": {},
        "task": None,
    }


def apply_params(body: Json, params: Json) -> None:
    """What the request says itself comes first."""
    custom = params.get("custom_params")
    for key, value in (params | (custom if isinstance(custom, dict) else {})).items():
        if value is not None and key not in _OWN_PARAMS:
            body.setdefault(key, plain_copy(value))
