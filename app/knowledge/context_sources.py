"""Gives a turn passages: from its knowledge bases, and from attachments that are too long to go whole."""

import hashlib
from itertools import zip_longest
from urllib.parse import quote

from msgspec import Struct

from app.accounts import Person
from app.engine.documents.workers import WorkerFailed, workers
from app.engine.json_data import Json
from app.engine.pipeline.history import attachment_text
from app.errors import PenstockError
from app.knowledge import access
from app.knowledge.search import Found, Search
from app.settings import Settings


class KnowledgeSource(Struct):
    person: Person
    search: Search
    checks_access: bool
    name: str = "Knowledge"

    def takes(self, file: Json) -> bool:
        return bool(access.searchable_in(self.person, [file], self.checks_access))

    def passages(self, files: list[Json], queries: list[str], most: int) -> list[Json]:
        base_ids = access.ids_in(files)
        return _by_turns([self.search.find(self.person, base_ids, query, most) for query in queries], most)


class AttachmentSource(Struct):
    settings: Settings
    name: str = "Attachments"

    def takes(self, file: Json) -> bool:
        return attachment_text(file) is not None

    def passages(self, files: list[Json], queries: list[str], most: int) -> list[Json]:
        return _by_turns([found for file in files for found in self.search(file, queries, most)], most)

    def search(self, file: Json, queries: list[str], most: int) -> list[list[Found]]:
        name, text = attachment_text(file) or ("", "")
        places = file.get("file", {}).get("data", {}).get("places") or []
        try:
            arguments = name, text, places, queries, most
            rankings = workers.call("passages.search_text", *arguments, seconds=self.settings.read_timeout)
        except WorkerFailed as error:
            raise PenstockError(f"“{name}” is too long for this model, and could not be searched: {error}.") from None
        file_id = str(file.get("id") or "")
        url = file_id and f"/api/v1/files/{quote(file_id)}/content"
        return [
            [Found(item["text"], name, item["place"], file_id, url, _digest(item["text"])) for item in ranked]
            for ranked in rankings
        ]


def _by_turns(rankings: list[list[Found]], most: int) -> list[Json]:
    """The best of each ranking, then the second best of each, and so on."""
    found = {(item.file_id, item.key): item for items in zip_longest(*rankings) for item in items if item}
    return [item.as_source() for item in list(found.values())[:most]]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
