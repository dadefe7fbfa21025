"""Fetches lists of models in the background and remembers them, for `listed.py`.

Each has a thread of its own, so a source that is down costs only its own models.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json
from app.errors import PenstockError

FRESH_SECONDS = 60
RETRY_SECONDS = 2


class Listing(Struct):
    fetching: Future[None]
    # By their ids at the source.
    entries: dict[str, Json] = {}
    problem: str | None = None
    fetched_at: float | None = None


class Listings:
    def __init__(self) -> None:
        self._known: dict[str, tuple[Hashable, Listing]] = {}
        self._lock = threading.Lock()

    def get(self, source: str, version: Hashable, fetch: Callable[[], list[Json]], max_age: float) -> Listing:
        """What is known now. If that is too old a fetch begins, which the caller may wait for."""
        with self._lock:
            known_version, listing = self._known.get(source, (None, None))
            if listing is None or known_version != version:
                listing = Listing(Future())
                self._known[source] = version, listing
            elif not listing.fetching.done() or time.monotonic() - (listing.fetched_at or 0) < _kept_seconds(
                listing, max_age
            ):
                return listing
            listing.fetching = threads.submit(lambda: _refresh(listing, fetch))
            return listing


def _kept_seconds(listing: Listing, max_age: float) -> float:
    return min(max_age, RETRY_SECONDS) if listing.problem else max_age


def _refresh(listing: Listing, fetch: Callable[[], list[Json]]) -> None:
    try:
        entries: dict[str, Json] = {}
        for entry in fetch():
            entries.setdefault(entry["id"], entry)
        listing.entries, listing.problem = entries, None
    except PenstockError as error:
        # The last good list goes on serving.
        listing.problem = str(error)
    finally:
        listing.fetched_at = time.monotonic()
