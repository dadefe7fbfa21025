"""Builds the body, address and headers of a request from a neutral one and a dialect.
`client.py` calls it.
"""

from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from app.engine.json_data import Json
from app.engine.providers import formats, history
from app.engine.providers.dialects import Dialect
from app.errors import PenstockError


class WireRequest(Struct, frozen=True):
    format: formats.Format
    body: Json


def wire_request(body: Json, dialect: Dialect, connection_id: str) -> WireRequest:
    dialect = _with_format_for(body, dialect)
    wire_format = formats.load(dialect.format)
    try:
        neutral = {dialect.renamed.get(name, name): value for name, value in body.items()}
        from_stored_chat = bool(neutral.pop("from_stored_chat", False))
        if "messages" in body:
            neutral["messages"] = history.shaped(body, dialect, connection_id)
        return WireRequest(wire_format, wire_format.request(neutral, dialect, from_stored_chat))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        # API clients and filters may send any JSON.
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise PenstockError(f"The request's messages or tools are not in OpenAI's form: {cause}.") from None


def url_for(base_url: str, dialect: Dialect, api_version: str, path: str, model: str = "") -> str:
    base = base_url.rstrip("/")
    if dialect.format == "ollama":
        return base.removesuffix("/v1").removesuffix("/api") + path
    if dialect.format == "anthropic":
        return f"{base.removesuffix('/v1')}/v1{path}"
    if not dialect.is_azure or base.endswith("/v1"):
        return base.removesuffix(dialect.openai_path) + dialect.openai_path + path
    resource, _, deployment = base.removesuffix("/openai").partition("/openai/deployments/")
    if not api_version:
        return f"{resource}/openai/v1{path}"
    if path in ("/chat/completions", "/embeddings"):
        path = f"/deployments/{deployment or quote(model, safe='')}{path}"
    return f"{resource}/openai{path}{'&' if '?' in path else '?'}api-version={quote(api_version)}"


def headers_for(dialect: Dialect, api_key: str) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    if dialect.format == "anthropic":
        return headers | {"anthropic-version": "2023-06-01"} | ({"x-api-key": api_key} if api_key else {})
    if api_key:
        headers |= {"api-key": api_key} if dialect.is_azure else {"Authorization": f"Bearer {api_key}"}
    return headers


def _with_format_for(body: Json, dialect: Dialect) -> Dialect:
    if dialect.tools_need == "responses" and body.get("tools"):
        return replace(dialect, format="responses")
    if dialect.also_chat and any(body.get(name) for name in formats.CHAT_ONLY):
        return replace(dialect, format="chat")
    return dialect
