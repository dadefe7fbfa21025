"""Numbers a reply's sources as readers see them: one number for each `metadata.source`."""

from itertools import zip_longest

from msgspec import Struct

from app.engine.json_data import Json, storable

_LINKS = ("http://", "https://", "/knowledge/", "/api/v1/files/")


class NumberedSource(Struct):
    key: str
    name: str
    url: str
    documents: list[str] = []


def numbered(sources: list[Json]) -> list[NumberedSource]:
    found: dict[str, NumberedSource] = {}
    for source in sources:
        origin, documents = source["source"], source["document"] or [""]
        for document, metadata in zip_longest(documents, source["metadata"][: len(documents)]):
            metadata = metadata or {}
            key = str(metadata.get("source") or origin.get("id") or origin.get("url") or origin.get("name") or "Source")
            name = storable(str(metadata.get("name") or metadata.get("title") or origin.get("name") or key))
            addresses = (key, metadata.get("url"), origin.get("url"), origin.get("name"))
            url = next((storable(text) for text in addresses if isinstance(text, str) and text.startswith(_LINKS)), "")
            entry = found.setdefault(key, NumberedSource(key, name, url))
            if document:
                entry.documents.append(document)
    return list(found.values())
