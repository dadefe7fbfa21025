"""What a tool or an action returned, as text for the model and as what the page shows."""

from typing import Any

from msgspec import Struct

from app.engine.json_data import Json, storable, to_json


class ToolResult(Struct):
    text: str
    failed: bool = False
    images: list[str] = []
    # Downloads on the reply, each with `name` and `url`.
    files: list[Json] = []
    embeds: list[str] = []
    sources: list[Json] = []


def is_html_response(value: object) -> bool:
    return getattr(value, "media_type", None) == "text/html" and hasattr(value, "body")


def read_result(value: Any, limit: int) -> ToolResult:
    return shortened(_read(value), limit)


def shortened(result: ToolResult, limit: int) -> ToolResult:
    if len(result.text) > limit:
        cut = len(result.text) - limit
        result.text = (
            f"{result.text[:limit]}\n[Cut: the last {cut:,} of {len(result.text):,} characters were left out.]"
        )
    return result


def _read(value: Any) -> ToolResult:
    response, context = (
        value if isinstance(value, tuple) and len(value) == 2 and is_html_response(value[0]) else (value, None)
    )
    if is_html_response(response):
        html = bytes(response.body).decode(errors="replace")
        if "inline" not in response.headers.get("content-disposition", ""):
            return ToolResult(html)
        return ToolResult("The result is shown to the user." if context is None else _text(context), embeds=[html])
    if isinstance(value, str) and value.startswith("data:image/"):
        return ToolResult("The tool returned an image, which is shown to the user.", images=[value])
    return ToolResult(_text(value))


def _text(value: object) -> str:
    return storable(value if isinstance(value, str) else to_json(value, ensure_ascii=False, skipkeys=True))
