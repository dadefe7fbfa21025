"""A limit on how much is open at once. Past it comes a refusal, never a queue."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from app.errors import Busy

# The last quarter is kept for those who hold less than a fiftieth, so that no one holder can take it all.
OPEN_TO_ANYBODY, SMALL_SHARE = 0.75, 0.02


class ConcurrencyLimit:
    """A holder is a person's id or an address. Without one, there are no shares."""

    def __init__(self, limit: int, refusal: str) -> None:
        self.taken = 0
        self._limit, self._refusal = limit, refusal
        self._held: Counter[str] = Counter()
        self._lock = threading.Lock()

    def refusal_for(self, holder: str) -> Busy | None:
        if self.taken >= self._limit:
            return Busy(self._refusal)
        if self.taken >= self._limit * OPEN_TO_ANYBODY and self._held[holder] >= self._limit * SMALL_SHARE:
            return Busy(f"{self._refusal} You have {self._held[holder]} going on, and the rest is kept for others.")
        return None

    def take(self, holder: str = "") -> None:
        with self._lock:
            if refusal := self.refusal_for(holder):
                raise refusal
            self.taken += 1
            self._held[holder] += bool(holder)

    def give_back(self, holder: str = "") -> None:
        with self._lock:
            self.taken -= 1
            self._held[holder] -= 1
            if self._held[holder] <= 0:
                del self._held[holder]

    @contextmanager
    def holding(self, holder: str = "") -> Iterator[None]:
        self.take(holder)
        try:
            yield
        finally:
            self.give_back(holder)
