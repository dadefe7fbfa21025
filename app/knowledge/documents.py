"""Adds files to a knowledge base, lists them and removes them. `indexing.py` makes them searchable."""

import unicodedata
from typing import IO

from msgspec import Struct
from sqlalchemy import bindparam, delete, exists, func, select

from app.accounts import Person
from app.base.database.sessions import Database
from app.engine.json_data import Json, storable
from app.errors import NotFound, PenstockError
from app.files import File, Files
from app.knowledge.bases import files_to_release, stored_base
from app.knowledge.indexing import Indexer
from app.knowledge.tables import Document, KnowledgeBase, Passage

MAX_NAME_CHARS = 500

# No row if the file or the base is gone, and no document if the base does not have the file yet.
_OF_FILE = (
    select(File.id, Document)
    .outerjoin(Document, (Document.base_id == bindparam("base_id")) & (Document.file_id == File.id))
    .where(File.id == bindparam("file_id"), exists().where(KnowledgeBase.id == bindparam("base_id")))
)


class Counts(Struct):
    indexed: int = 0
    waiting: int = 0
    failed: int = 0


def document_name(path: str) -> str:
    """macOS writes accents in another Unicode form, which would make one file count as two."""
    return unicodedata.normalize("NFC", storable(path)).replace("\\", "/").strip("/")[-MAX_NAME_CHARS:]


class Documents:
    """Its callers have checked the person's access to the base."""

    def __init__(self, database: Database, files: Files, indexer: Indexer) -> None:
        self._database, self._files, self._indexer = database, files, indexer

    def upload(
        self, person: Person, base_id: str, name: str, stream: IO[bytes], *, is_synced: bool = False
    ) -> Document:
        """It is read in the background. One that takes the place of another of its name is read at once."""
        name = document_name(name)
        file = self._files.upload(person, name, stream, read_text=False)
        document = Document(base_id=base_id, file_id=file.id, name=name or file.name, is_synced=is_synced)
        try:
            with self._database.write() as session:
                stored_base(session, base_id)
                same_name = select(Document, File.meta).join(File).where(Document.base_id == base_id)
                last = session.execute(
                    same_name.where(Document.name == document.name).order_by(Document.number.desc()).limit(1)
                ).first()
                document.replaces = last is not None
                if last and last.Document.state != "failed" and last.meta.get("sha256") == file.meta["sha256"]:
                    # It has not changed, so the links of its citations stay good.
                    document = last.Document
                else:
                    session.add(document)
        except NotFound:
            self._files.remove(file, None)
            raise
        if document.file_id != file.id:
            self._files.remove(file, None)
            return self._indexer.index(document) if document.state == "waiting" else document
        if document.replaces or is_synced:
            return self._indexer.index(document)
        self._indexer.index_in_background()
        return document

    def add(self, base_id: str, file: File, name: str = "") -> Document:
        """Indexes an uploaded file at once, or anew if it is there already. Raises if it has no text."""
        ids, name = {"base_id": base_id, "file_id": file.id}, name or file.name
        passages, problem = self._indexer.cut(base_id, name, file)
        if not passages:
            raise PenstockError(problem)
        with self._database.write() as session:
            if (found := session.execute(_OF_FILE, ids).first()) is None:
                stored_base(session, base_id)
                raise NotFound("There is no such file.")
            document: Document = found.Document or Document(name=name, **ids)
            if document.name == name:
                self._indexer.store(session, document, passages, problem)
        if document.name != name:
            # It came in a folder, whose name is among its terms.
            return self.add(base_id, file, document.name)
        self._indexer.embed()
        return document

    def remove(self, base_id: str, file_id: str, *, keeps_file: bool = False) -> None:
        own = (Document.base_id == base_id) & (Document.file_id == file_id)
        with self._database.write() as session:
            delete_files = files_to_release(session, self._files, own)
            if not session.connection().execute(delete(Document).where(own)).rowcount:
                raise NotFound("This knowledge base has no such file.")
            if not keeps_file:
                delete_files()

    def file(self, base_id: str, file_id: str) -> File:
        with self._database.read() as session:
            query = select(File).join(Document).where(Document.base_id == base_id, File.id == file_id)
            if (file := session.scalar(query)) is None:
                raise NotFound("This file has been replaced, or removed from its knowledge base.")
        return file

    def listed(
        self, base_ids: list[str], part_of_name: str = "", skip: int = 0, most: int | None = None
    ) -> list[Document]:
        """Those that failed come first, then those that wait."""
        query = select(Document).where(
            Document.base_id.in_(base_ids), Document.name.icontains(part_of_name, autoescape=True)
        )
        query = query.order_by(Document.state != "failed", Document.state != "waiting", Document.name, Document.number)
        with self._database.read() as session:
            return list(session.scalars(query.offset(skip).limit(most)))

    def with_meta(self, base_id: str) -> list[tuple[Document, Json]]:
        """Each with its file's size, type and hash."""
        query = select(Document, File.meta).join(File).where(Document.base_id == base_id).order_by(Document.number)
        with self._database.read() as session:
            return [(document, meta) for document, meta in session.execute(query)]

    def counts(self, base_ids: list[str]) -> dict[str, Counts]:
        query = select(Document.base_id, Document.state, func.count()).where(Document.base_id.in_(base_ids))
        counts = {base_id: Counts() for base_id in base_ids}
        with self._database.read() as session:
            for base_id, state, count in session.execute(query.group_by(Document.base_id, Document.state)):
                setattr(counts[base_id], state, count)
        return counts

    def passages(self, document: Document, first: int, most: int) -> list[Passage]:
        query = select(Passage).where(Passage.document == document.number, Passage.position >= first)
        with self._database.read() as session:
            return list(session.scalars(query.order_by(Passage.position).limit(most)))
