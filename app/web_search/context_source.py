"""Searches the web for a message before the model is asked, or reads the addresses in it. It needs no tool calls."""

import functools
import re
import time

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.output import events
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.passages import note_once, uncited
from app.engine.stop import Stop, wait_for
from app.errors import PenstockError
from app.web_search.web import Web

MAX_ADDRESSES = 3
# Of each result's page, and of the pages that a message names together.
RESULT_CHARS, NAMED_CHARS = 3000, 24_000
# After this, a result goes with the engine's snippet alone.
RESULT_SECONDS, NAMED_SECONDS = 8, 45
# A shorter question is searched together with those before it.
FOLLOW_UP_WORDS, FOLLOW_UP_CHARS = 3, 20
_ADDRESS = re.compile(r"https?://(?:[^\s<>\"()]|\([^\s<>\"()]*\))+")


class WebSource(Struct):
    web: Web
    outbox: Outbox
    stop: Stop
    name: str = "Web search"
    # A request may be built again, and a search may cost money.
    _found: list[Json] | None = None

    def takes(self, file: Json) -> bool:
        return file.get("type") == "web_search"

    def passages(self, files: list[Json], queries: list[str], most: int) -> list[Json]:
        if self._found is None:
            addresses = [found.rstrip(".,;:!?']") for found in _ADDRESS.findall(queries[0])]
            named = list(dict.fromkeys(addresses))[:MAX_ADDRESSES]
            self._found = self._read(named, _ADDRESS.sub("", queries[0])) if named else self._search(_query_of(queries))
        return self._found

    def _search(self, query: str) -> list[Json]:
        self._show("Searching the web")
        try:
            results = self.web.search(query, self.stop)
        except PenstockError as error:
            self.outbox.trace.problem(None, str(error))
            self._show("The web search failed", done=True)
            return [self._failure(f"The web search failed. {error}")]
        pages = self._pages([result.link for result in results], query, RESULT_CHARS, RESULT_SECONDS)
        self._show("Searched the web" if results else "The web search found nothing", done=True)
        return [
            as_source(
                result.link,
                result.title,
                result.snippet if isinstance(page, PenstockError) else f"{result.snippet}\n\n{page[1]}",
            )
            for result, page in zip(results, pages, strict=True)
        ] or [uncited("note", "web search", "A search of the web found nothing for this message.")]

    def _read(self, addresses: list[str], question: str) -> list[Json]:
        self._show("Reading the page" + "s" * (len(addresses) > 1))
        pages = self._pages(addresses, question or "?", NAMED_CHARS // len(addresses), NAMED_SECONDS)
        found = [
            self._failure(str(page)) if isinstance(page, PenstockError) else as_source(address, *page)
            for address, page in zip(addresses, pages, strict=True)
        ]
        count = sum("tag" not in passage for passage in found)
        self._show(f"Read {count} page{'s' * (count != 1)}", done=True)
        return sorted(found, key=lambda passage: "tag" in passage)

    def _pages(
        self, addresses: list[str], query: str, chars: int, seconds: float
    ) -> list[tuple[str, str] | PenstockError]:
        """Side by side: each one's title and text, or why there are none."""
        ended, deadline = Stop(), time.monotonic() + seconds
        reading = [threads.submit(functools.partial(self.web.read, url, ended, query, chars)) for url in addresses]
        pages: list[tuple[str, str] | PenstockError] = []
        try:
            for url, future in zip(addresses, reading, strict=True):
                try:
                    page = wait_for(future, self.stop, lambda: deadline - time.monotonic())
                    pages.append((page.title, page.text))
                except PenstockError as error:
                    pages.append(error)
                except TimeoutError:
                    pages.append(PenstockError(f"“{url[:200]}” could not be read within {seconds:g} s."))
        finally:
            ended.set()
        return pages

    def _failure(self, text: str) -> Json:
        note_once(self.outbox, text, self.stop)
        return uncited("note", "web search", text)

    def _show(self, description: str, *, done: bool = False) -> None:
        self.outbox.send(events.Status({"action": "web_search", "description": description, "done": done}), self.stop)


def as_source(url: str, title: str, text: str) -> Json:
    """The address is part of the text, so that a model can read on there."""
    document = f"{url}\n\n{text.strip()}"
    return {"source": {"name": title, "url": url}, "document": [document], "metadata": [{"source": url, "name": title}]}


def _query_of(queries: list[str]) -> str:
    is_follow_up = len(queries[0].split()) <= FOLLOW_UP_WORDS and len(queries[0]) <= FOLLOW_UP_CHARS
    # The newest first, since a long query is cut at its end.
    return " ".join(reversed(queries[-1].splitlines())) if is_follow_up else queries[0]
