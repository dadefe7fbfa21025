"""Finds the passages whose embeddings are nearest to a query's.

A first pass in memory compares one bit for each dimension, and the best are then compared exactly. This needs no
extension of either database.
"""

import heapq
import logging
import threading
import time

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import Person
from app.base.database.sessions import Database
from app.engine.documents import ranking
from app.errors import FAULTY_REQUEST, PenstockError
from app.knowledge.embeddings import vectors
from app.knowledge.embeddings.embedders import Embedders
from app.knowledge.tables import Embedding, Passage, SavedBases

CANDIDATES = 200
RESULTS = 100
QUERY_SECONDS = 10
# After a failure, words alone answer for this long, so that not every question waits for a server that is down.
PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class _Signs(Struct):
    """Of one base, by passage in rising order."""

    passages: list[int] = []
    signs: list[int] = []


class EmbeddingSearch:
    def __init__(self, database: Database, embedders: Embedders) -> None:
        self._database, self._embedders = database, embedders
        self._known: dict[tuple[str, str], _Signs] = {}
        self._paused_until: dict[str, float] = {}
        self._lock = threading.Lock()

    def find(self, person: Person, base_ids: list[str], query: str) -> ranking.Scores:
        """Empty if the site has no embeddings, or their model fails."""
        embedder = self._embedders.serving(person.snapshot)
        if embedder is None or time.monotonic() < self._paused_until.get(embedder.key, 0):
            return {}
        try:
            vector = vectors.normalised(self._embedders.embed(person, embedder, [query], QUERY_SECONDS)[0])
        except PenstockError as error:
            if error.status not in FAULTY_REQUEST:
                log.warning("Search uses words alone for now: %s", error)
                self._paused_until[embedder.key] = time.monotonic() + PAUSE_SECONDS
            return {}
        with self._lock:
            bases = person.snapshot[SavedBases]
            self._known = {key: v for key, v in self._known.items() if key[0] == embedder.key and key[1] in bases}
        with self._database.read() as session:
            scores = self._nearest(session, embedder.key, base_ids, vector)
        return {key: scores[key] for key in ranking.best(scores, RESULTS)}

    def _nearest(self, session: Session, embedder: str, base_ids: list[str], vector: list[float]) -> ranking.Scores:
        wanted = int.from_bytes(vectors.signs_of(vector))
        query = select(Passage.document, Passage.position, Embedding.vector).join(Passage)
        for _ in range(2):
            passages: list[int] = []
            distances: list[int] = []
            with self._lock:
                for known in (self._signs(session, embedder, base_id) for base_id in base_ids):
                    passages += known.passages
                    distances += map(int.bit_count, map(wanted.__xor__, known.signs))
            nearest = [passages[at] for at in heapq.nsmallest(CANDIDATES, range(len(passages)), distances.__getitem__)]
            rows = session.execute(query.where(Embedding.embedder == embedder, Embedding.passage.in_(nearest))).all()
            if len(rows) >= 0.75 * len(nearest):
                break
            # Many have been deleted, and would take the places of those that are left.
            with self._lock:
                self._known = {key: known for key, known in self._known.items() if key[1] not in base_ids}
        return {(document, position): vectors.similarity(vector, stored) for document, position, stored in rows}

    def _signs(self, session: Session, embedder: str, base_id: str) -> _Signs:
        known = self._known.setdefault((embedder, base_id), _Signs())
        query = select(Embedding.passage, Embedding.signs).filter_by(embedder=embedder, base_id=base_id)
        query = query.where(Embedding.passage > (known.passages or [0])[-1], Embedding.signs != b"")
        for passage, signs in session.execute(query.order_by(Embedding.passage)):
            known.passages.append(passage)
            known.signs.append(int.from_bytes(signs))
        return known
