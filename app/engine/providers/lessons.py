"""Works out from a refusal how a model differs from its connection's dialect.
`Provider.complete` calls it.

A lesson only changes what Penstock itself added, stored or can rename. It is kept once a
request has worked with it.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from app.engine.json_data import Json
from app.engine.providers.dialects import TO_COMPLETION_TOKENS, TO_MAX_TOKENS, Dialect
from app.engine.providers.errors import ProviderError
from app.engine.providers.history import has_images, private_field_names

# llama.cpp answers 500 when a chat template objects, and OpenRouter 404 when no host takes images.
_STATUSES = (400, 404, 405, 415, 422, 500)
_UNKNOWN = r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|extra|not (permitted|allowed)|instead"
_IMAGES = r"image|vision|multi-?modal|content.*(string|array|list|type)"
_NO_IMAGES = (
    r"not support (image|vision)|support image input|(image input|images|vision) (is |are )?not (supported|enabled)"
    r"|not a multi-?modal|only supported by certain|unknown variant|must be a string"
)
# What the formats add to a request, and how a refusal names each.
_ADDITIONS = {
    "stream_options": r"stream_options|include_usage",
    "summary": r"reasoning\.summary|reasoning summar|thinking\S*display|'reasoning'",
    "include": r"encrypted content is not supported|\binclude\b",
    "cache_control": r"cache_control",
    "adaptive": r"adaptive|\beffort\b|output_config",
}


class Lesson(Struct, frozen=True):
    changes: dict[str, Any]
    # False if the fault may lie with this one chat.
    is_kept: bool = True


def lessons_from(error: ProviderError, dialect: Dialect, body: Json) -> Iterator[Lesson]:
    """What might help, likeliest first. The caller tries the first that changes its request."""
    if error.provider_status not in _STATUSES:
        return

    def says(pattern: str) -> re.Match[str] | None:
        return re.search(pattern, f"{error.cause} {error.param or ''} {error.code or ''}", re.I)

    if dialect.is_format_chosen:
        if says(r"v1/responses|responses api") and says("tools"):
            yield Lesson({"tools_need": "no reasoning"})
    elif says(r"v1/responses|responses api"):
        if dialect.also_chat and says(r"not supported (with|in|by) the responses api"):
            yield Lesson({"format": "chat"})
        yield Lesson({"tools_need": "responses"} if says("tools") else {"format": "responses"})
    if dialect.tools_need == "responses" and error.provider_status in (404, 405):
        yield Lesson({"tools_need": "no reasoning"})
    if dialect.format == "anthropic" and dialect.also_chat and error.provider_status in (404, 405):
        yield Lesson({"format": "chat"})

    for name, pattern in _ADDITIONS.items():
        if name not in body and says(pattern):
            yield Lesson({"refused": dialect.refused | {name}})
    if says(_UNKNOWN):
        others = {old: new for old, new in dialect.renamed.items() if not old.startswith("max_")}
        if says(r"\bmax_tokens"):
            yield Lesson({"renamed": others | TO_COMPLETION_TOKENS})
        if says(r"\bmax_completion_tokens"):
            yield Lesson({"renamed": others | TO_MAX_TOKENS})
    if limit := says(r"max_tokens: \d+ > (\d+)"):
        yield Lesson({"default_max_tokens": int(limit[1])})

    if says(r"reasoning_content.*(passed back|missing|required)|missing.*reasoning_content"):
        yield Lesson({"needs_reasoning_content": True})
    elif says(r"missing.*thought_signature"):
        yield Lesson({"needs_thought_signature": True})
    elif says(r"(invalid|corrupt).*(signature|encrypted)|cannot be modified|item .* not found|following item"):
        yield Lesson({"returned_fields": frozenset()}, is_kept=False)
    elif named := {name for name in private_field_names(body.get("messages", [])) if says(rf"\b{re.escape(name)}\b")}:
        yield Lesson({"refused": dialect.refused | named})
    if says(r"tool.?call.?id|tool_calls\S*\.id|tool_use\.id|call_id"):
        yield Lesson({"needs_short_call_ids": True})

    if says(r"alternate|system (role|message)|role '?system|developer instruction"):
        yield Lesson({"takes_system": "first"})
    if says(r"alternate|toolconfig|role '?tool|tool role|without .?tools"):
        yield Lesson({"takes_tool_messages": "never" if body.get("tools") else "with tools"})
    if says(r"alternate|system role|developer instruction"):
        yield Lesson({"takes_system": "never"})
    if says(_IMAGES):
        yield Lesson({"takes_images": False}, is_kept=bool(says(_NO_IMAGES)))
    if says(r"(unknown|unrecogni[sz]ed|unexpected|extra|additional) (field|propert|key|input)"):
        yield Lesson({"returned_fields": frozenset()})


def refuses_images(error: ProviderError, body: Json) -> bool:
    """Providers say so in words that a member would not understand, and llama.cpp with a 500."""
    is_about_images = error.provider_status in _STATUSES and re.search(_NO_IMAGES, error.cause, re.I)
    return bool(is_about_images) and any(isinstance(m, dict) and has_images(m) for m in body.get("messages", ()))


def is_from_anthropic(error: ProviderError) -> bool:
    """Whether a model list was refused as Anthropic refuses OpenAI's headers, such as through a gateway."""
    pattern = r"anthropic-version|x-api-key|invalid bearer token"
    return error.provider_status in (400, 401) and bool(re.search(pattern, error.cause, re.I))
