"""Searches knowledge bases, by words and by embeddings. Turns, tools, the API and a base's page all call it."""

from typing import cast
from urllib.parse import quote

from msgspec import Struct
from sqlalchemy import select, tuple_

from app.accounts import Person
from app.base.database.sessions import Database
from app.engine.documents import ranking
from app.engine.documents.places import Place, label_of
from app.engine.json_data import Json
from app.knowledge.embeddings.search import EmbeddingSearch
from app.knowledge.tables import Document, Passage
from app.knowledge.word_search import find_by_words

MOST_RESULTS = 100


class Found(Struct):
    text: str
    name: str
    place: Place
    file_id: str
    # Where its file opens.
    url: str
    # Tells it from the file's other passages.
    key: str
    score: float = 0

    @classmethod
    def of(cls, passage: Passage, document: Document, score: float = 0) -> "Found":
        url, key = f"/knowledge/{quote(document.base_id)}/files/{quote(document.file_id)}", str(passage.position)
        return cls(passage.text, document.name, cast(Place, passage.place), document.file_id, url, key, score)

    @property
    def label(self) -> str:
        return label_of(self.name, self.place)

    @property
    def link(self) -> str:
        return f"{self.url}#page={self.place['page']}" if "page" in self.place else self.url

    def as_source(self) -> Json:
        """The data of a `source` event."""
        about = {"source": f"{self.file_id}#{self.key}", "name": self.label, "file_id": self.file_id, "url": self.link}
        return {"source": {"id": self.file_id, "name": self.name}, "document": [self.text], "metadata": [about]}


class Search:
    def __init__(self, database: Database, embeddings: EmbeddingSearch) -> None:
        self._database, self._embeddings = database, embeddings

    def find(self, person: Person, base_ids: list[str], query: str, most: int) -> list[Found]:
        """Best first. The caller has checked the person's access to the bases."""
        if not (base_ids and query.strip()):
            return []
        by_embeddings = self._embeddings.find(person, base_ids, query[-ranking.MOST_QUERY_CHARS :])
        with self._database.read() as session:
            scores = find_by_words(session, base_ids, query)
            scores = ranking.with_neighbours(ranking.fused(scores, by_embeddings) if by_embeddings else scores)
            # Some to spare, for a text that stands in several files.
            keys = ranking.best(scores, 2 * min(most, MOST_RESULTS))
            wanted = (
                Passage.document.in_({key[0] for key in keys}),
                tuple_(Passage.document, Passage.position).in_(keys),
            )
            rows = session.execute(select(Passage, Document).join(Document).where(*wanted))
            by_key = {(passage.document, passage.position): (passage, document) for passage, document in rows}
        found: dict[str, Found] = {}
        for key in filter(by_key.__contains__, keys):
            found.setdefault(by_key[key][0].text, Found.of(*by_key[key], scores[key]))
        return list(found.values())[:most]
