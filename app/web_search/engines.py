"""Asks SearXNG, Brave or Tavily, and reads their results."""

import html
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from msgspec import Struct

from app.engine.json_data import storable
from app.engine.providers import transport
from app.engine.stop import Stop
from app.errors import PenstockError
from app.settings import MEGABYTE, Settings

SECONDS = 15
MAX_RESULTS = 20
MAX_ANSWER_BYTES = 4 * MEGABYTE
# Brave refuses longer queries, and Tavily those of more characters.
MAX_QUERY_CHARS, MAX_QUERY_WORDS = 400, 50


class Result(Struct):
    link: str
    title: str
    snippet: str


class _Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None


def _searxng(settings: Settings, query: str, count: int) -> _Request:
    address, _, own = settings.searxng_query_url.partition("?")
    values = {"language": settings.searxng_language} | dict(parse_qsl(own)) | {"q": query, "format": "json"}
    return _Request("GET", f"{address}?{urlencode(values)}", {})


def _brave(settings: Settings, query: str, count: int) -> _Request:
    values = urlencode({"q": query, "count": count, "text_decorations": "false"})
    address = f"{settings.brave_search_api_base_url.rstrip('/')}/res/v1/web/search?{values}"
    return _Request("GET", address, {"X-Subscription-Token": settings.brave_search_api_key})


def _tavily(settings: Settings, query: str, count: int) -> _Request:
    headers = {"Authorization": f"Bearer {settings.tavily_api_key}", "Content-Type": "application/json"}
    body = json.dumps({"query": query, "max_results": count}).encode()
    return _Request("POST", f"{settings.tavily_api_base_url.rstrip('/')}/search", headers, body)


class Engine(NamedTuple):
    name: str
    # The setting without which it cannot be asked.
    needs: str
    request: Callable[[Settings, str, int], _Request]


ENGINES = {
    "searxng": Engine("SearXNG", "searxng_query_url", _searxng),
    "brave": Engine("Brave", "brave_search_api_key", _brave),
    "tavily": Engine("Tavily", "tavily_api_key", _tavily),
}


def ask(engine: Engine, settings: Settings, query: str, count: int, stop: Stop) -> list[Result]:
    if not (query := storable(" ".join(query.split()[:MAX_QUERY_WORDS])[:MAX_QUERY_CHARS])):
        return []
    count = max(1, min(count, MAX_RESULTS))
    method, url, headers, body = engine.request(settings, query, count)
    try:
        with transport.exchange(method, url, headers | {"Accept": "application/json"}, body, SECONDS, stop) as response:
            content = response.read(MAX_ANSWER_BYTES)
    except transport.TransportError as error:
        stop.check()
        raise PenstockError(f"{engine.name} {error}.") from None
    if response.status != 200:
        raise PenstockError(f"{engine.name} answered {response.status}.{_advice(engine, response.status)}")
    try:
        answer = json.loads(content)
        # Brave leaves out `web` if it found nothing.
        items = answer.get("web", {}).get("results", []) if engine.name == "Brave" else answer["results"]
        results = {item["url"]: _result(item) for item in items if re.match("https?://", item.get("url") or "")}
    except (ValueError, RecursionError, LookupError, AttributeError, TypeError):
        raise PenstockError(f"{engine.name} sent something that is no list of results.") from None
    return list(results.values())[:count]


def _result(item: Any) -> Result:
    def plain(text: object, most: int) -> str:
        return storable(html.unescape(str(text or "")[:most])).strip()

    snippet = plain(item.get("content") or item.get("description"), 2000)
    return Result(storable(item["url"]), plain(item.get("title") or item["url"], 200), snippet)


def _advice(engine: Engine, status: int) -> str:
    if status in (402, 429, 432, 433):
        return " Its limit on searches is reached."
    if engine.name == "SearXNG":
        return " Its settings.yml has to list json under search.formats." if status == 403 else ""
    return f" Check {engine.needs.upper()}." if status in (401, 403, 422) else ""
