"""Searches the web and reads its pages, for turns and for plugins."""

import base64
import logging

from msgspec import Struct

from app.engine.concurrency_limit import ConcurrencyLimit
from app.engine.documents.workers import workers
from app.engine.json_data import storable
from app.engine.stop import Stop
from app.errors import PenstockError
from app.settings import Settings
from app.web_search import engines
from app.web_search.engines import ENGINES, Result

MAX_PAGES_AT_ONCE = 32

log = logging.getLogger(__name__)


class Page(Struct):
    title: str
    text: str


class Web:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.engine_id = settings, engine_of(settings)
        self._limit = ConcurrencyLimit(MAX_PAGES_AT_ONCE, "too many pages are being read already")
        if settings.web_search_engine and settings.enable_web_search and not self.engine_id:
            needs = ", ".join(f"{name} with {engine.needs.upper()}" for name, engine in ENGINES.items())
            log.warning("Web search is off. WEB_SEARCH_ENGINE may be %s.", needs)

    def search(self, query: str, stop: Stop, count: int | None = None) -> list[Result]:
        if not self.engine_id:
            raise PenstockError("Web search is not set up (WEB_SEARCH_ENGINE).")
        count = count or self.settings.web_search_result_count
        return engines.ask(ENGINES[self.engine_id], self.settings, query, count, stop)

    def read(self, url: str, stop: Stop, query: str = "", most_chars: int = 0) -> Page:
        """With a query, at most `most_chars` of it."""
        from app.web_search.public_fetch import fetch

        try:
            with self._limit.holding():
                fetched = fetch(url.strip(), stop, allows_local=self.settings.enable_local_web_fetch)
                arguments = base64.b64encode(fetched.content).decode(), fetched.content_type, query, most_chars
                page = workers.call("web_pages.read_page", *arguments, seconds=self.settings.read_timeout)
        except PenstockError as error:
            raise PenstockError(f"“{storable(url[:200])}” could not be read: {str(error).rstrip('.')}.") from None
        return Page(storable(page["title"][:200] or url), storable(page["text"]))


def engine_of(settings: Settings) -> str:
    """Empty if web search is off. A key alone switches nothing on, since it may be there for a plugin."""
    name = settings.web_search_engine.lower()
    return name if settings.enable_web_search and name in ENGINES and getattr(settings, ENGINES[name].needs) else ""
