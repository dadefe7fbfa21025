"""Reads waiting documents and stores their passages. Each is one transaction, so a crash loses and doubles nothing."""

import time
from collections.abc import Callable

from sqlalchemy import delete, insert, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.base.database.sessions import Database
from app.base.jobs import Jobs
from app.engine.documents.terms import owner_term
from app.engine.documents.workers import WorkerFailed, workers
from app.engine.json_data import Json
from app.errors import Busy
from app.files import File, Files
from app.knowledge.bases import files_to_release
from app.knowledge.embeddings.indexing import EmbeddingIndexer
from app.knowledge.tables import Document, Passage
from app.settings import Settings

JOB = "indexing"
RETRY_SECONDS = 2
# With RETURNING, SQLAlchemy sends many rows in one statement. SQLite writes its search index after each statement.
_INSERT = insert(Passage).returning(Passage.number)


class Indexer:
    def __init__(
        self, settings: Settings, database: Database, jobs: Jobs, files: Files, embeddings: EmbeddingIndexer
    ) -> None:
        self._settings, self._database, self._jobs = settings, database, jobs
        self._files, self._embeddings = files, embeddings
        jobs.add_handler(JOB, self._index_all)

    def index_in_background(self) -> None:
        self._jobs.submit(JOB, JOB, {}, again=True)

    def resume(self) -> None:
        if self._next_waiting():
            self.index_in_background()
        self._embeddings.start()

    def index(self, document: Document) -> Document:
        found = self._files.find(id=document.file_id)
        gone: tuple[list[Json], str] = [], "The file has been deleted."
        passages, problem = self.cut(document.base_id, document.name, found[0]) if found else gone
        with self._database.write() as session:
            row = session.get(Document, document.number)
            if row is None or row.state != "waiting":
                return row or document
            self.store(session, row, passages, problem)
        self.embed()
        return row

    def embed(self) -> None:
        """Call it once what `store` wrote is committed."""
        self._embeddings.start()

    def store(self, session: Session, row: Document, passages: list[Json], problem: str) -> None:
        """In the place of those that the document had."""
        if row.passage_count:
            session.execute(delete(Passage).filter_by(document=row.number))
        row.state, row.problem, row.passage_count = "indexed" if passages else "failed", problem, len(passages)
        session.add(row)
        session.flush()
        if passages:
            session.connection().execute(_INSERT, [passage | {"document": row.number} for passage in passages]).close()
        if row.replaces:
            self._delete_older(session, row)

    def cut(self, base_id: str, name: str, file: File) -> tuple[list[Json], str]:
        """A document's passages, and why it has none or what of it was not read."""
        if file.meta.get("is_image") and not file.data.get("content"):
            return [], f"“{file.name}” is an image, and only text can be searched."
        data = file.data if file.data.get("content") else self._files.read_text(file)
        if not data.get("content"):
            return [], data["error"]
        arguments = name, str(data["content"]), data.get("places") or []
        try:
            pieces = workers.call("passages.cut", *arguments, seconds=self._settings.read_timeout)
        except WorkerFailed as error:
            return [], f"“{file.name}” could not be indexed: {error}."
        term = owner_term(base_id)
        return [
            piece | {"position": position, "terms": f"{term} {piece['terms']}".strip()}
            for position, piece in enumerate(pieces)
        ], data.get("warning") or ("" if pieces else f"“{file.name}” has no text.")

    def _delete_older(self, session: Session, row: Document) -> None:
        """A version that cannot be read leaves the last good one in place."""
        older = (Document.base_id == row.base_id) & (Document.name == row.name) & (Document.number < row.number)
        older &= Document.state == "failed" if row.state == "failed" else True
        delete_files = files_to_release(session, self._files, older)
        session.execute(delete(Document).where(older))
        delete_files()

    def _index_all(self, _payload: Json, _report: Callable[[str], None]) -> Json:
        while not self._jobs.is_closed and (document := self._next_waiting()):
            try:
                self.index(document)
            except (Busy, OperationalError):
                time.sleep(RETRY_SECONDS)
        return {}

    def _next_waiting(self) -> Document | None:
        with self._database.read() as session:
            return session.scalar(select(Document).filter_by(state="waiting").order_by(Document.number).limit(1))
