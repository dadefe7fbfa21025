"""Anthropic's Messages API: the answer. `anthropic_request.py` writes the request."""

from collections.abc import Iterator

from app.engine.json_data import Json
from app.engine.providers.errors import ReportedError
from app.engine.providers.formats import translation
from app.engine.providers.formats.anthropic_request import request
from app.engine.providers.transport import HungUp, Response

__all__ = ["PATH", "frames", "request"]

PATH = "/messages"

_FINISH_REASONS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}


def frames(response: Response) -> Iterator[Json]:
    block: Json = {}
    usage: Json = {}
    calls, stop_reason = 0, ""
    for event in translation.typed_events(response):
        match event:
            case {"delta": {"type": "text_delta", "text": str(text)}}:
                yield translation.chunk(content=text)
            case {"delta": {"type": "thinking_delta", "thinking": str(text)}}:
                block["thinking"] = f"{block.get('thinking', '')}{text}"
                yield translation.chunk(reasoning_content=text)
            case {"delta": {"type": "signature_delta", "signature": str(text)}}:
                block["signature"] = f"{block.get('signature', '')}{text}"
            case {"delta": {"type": "input_json_delta", "partial_json": str(text)}} if block.get("type") == "tool_use":
                block["has_arguments"] = block.get("has_arguments") or bool(text)
                yield translation.arguments_chunk(calls - 1, text)
            case {"type": "content_block_start", "content_block": dict(block)}:
                if block.get("type") == "tool_use":
                    yield translation.call_chunk(calls, block.get("id"), block.get("name"), "")
                    calls += 1
            case {"type": "content_block_stop"}:
                if block.get("type") in ("thinking", "redacted_thinking"):
                    yield translation.provider_data_chunk(block)
                elif block.get("type") == "tool_use" and not block.get("has_arguments"):
                    yield translation.arguments_chunk(calls - 1, "{}")
            case {"type": "message_start", "message": {"usage": dict(counts)}}:
                usage = counts
            case {"type": "message_delta", "delta": dict(delta)}:
                stop_reason = str(delta.get("stop_reason"))
                usage |= translation.without_none(event["usage"]) if isinstance(event.get("usage"), dict) else {}
            case {"type": "message_stop"}:
                yield _last_chunk(stop_reason, usage)
                response.drain()
                return
            case {"type": "error"}:
                raise ReportedError(event)
    raise HungUp


def _last_chunk(stop_reason: str, usage: Json) -> Json:
    """Anthropic counts cached tokens beside the others, and OpenAI among them."""
    read, written = (translation.count(usage, f"cache_{kind}_input_tokens") for kind in ("read", "creation"))
    return translation.last_chunk(
        _FINISH_REASONS.get(stop_reason, "stop"),
        translation.count(usage, "input_tokens") + read + written,
        translation.count(usage, "output_tokens"),
        prompt_tokens_details={"cached_tokens": read, "cache_write_tokens": written},
    )
