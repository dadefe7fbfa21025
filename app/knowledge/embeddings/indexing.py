"""The background job that gives each passage its embedding. After a failure it goes on later, from where it was."""

import threading
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from sqlalchemy import delete, func, insert, select

from app.accounts import Accounts, Person
from app.base.database.sessions import Database
from app.base.jobs import Jobs
from app.base.snapshot import Snapshots
from app.base.tables import Setting
from app.engine.json_data import Json
from app.errors import FAULTY_REQUEST, NotFound, PenstockError
from app.knowledge.embeddings import vectors
from app.knowledge.embeddings.embedders import CHOSEN, SERVING, Embedder, Embedders
from app.knowledge.tables import Document, Embedding, Passage
from app.settings import Settings

JOB = "embedding"
BATCH = 32
RETRY_SECONDS = 30


class Progress(Struct):
    done: int
    total: int
    # Why it has paused.
    problem: str


class EmbeddingIndexer:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        snapshots: Snapshots,
        jobs: Jobs,
        accounts: Accounts,
        embedders: Embedders,
    ) -> None:
        self._settings, self._database, self._snapshots = settings, database, snapshots
        self._jobs, self._accounts, self._embedders = jobs, accounts, embedders
        self._retry: threading.Timer | None = None
        self._problem = ""
        jobs.add_handler(JOB, self._embed_all)

    def choose(self, admin: Person, embedder: Embedder | None) -> None:
        """A connection's model is tried first, so that a wrong name replaces nothing."""
        if embedder and embedder.provider:
            self._embedders.embed(admin, embedder, ["A test"], self._settings.provider_timeout)
        with self._database.write() as session:
            session.merge(Setting(key=CHOSEN, value=embedder.key if embedder else ""))
        self._try_again()

    def start(self) -> None:
        if self._retry is None and self._embedders.chosen(self._snapshots.current()):
            self._jobs.submit(JOB, JOB, {}, again=True)

    def wait(self, seconds: float) -> None:
        """Until all passages have their embedding, or the job has failed."""
        if self._retry is None and self._embedders.chosen(self._snapshots.current()):
            with suppress(TimeoutError, NotFound):
                self._jobs.wait(JOB, seconds)

    def progress(self) -> Progress | None:
        if (embedder := self._embedders.chosen(self._snapshots.current())) is None:
            return None
        with self._database.read() as session:
            total = session.scalar(select(func.sum(Document.passage_count))) or 0
            done = session.scalar(select(func.count()).where(Embedding.embedder == embedder.key)) or 0
        with suppress(NotFound):
            if (job := self._jobs.get(JOB)).has_ended:
                self._problem = job.error
        return Progress(done, total, self._problem)

    def close(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._embedders.close()

    def _try_again(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._retry, self._problem = None, ""
        self.start()

    def _embed_all(self, _payload: Json, report: Callable[[str], None]) -> Json:
        ready = None
        try:
            while not self._jobs.is_closed and (embedder := self._embedders.chosen(self._snapshots.current())):
                if embedder != ready and embedder.provider is None:
                    self._embedders.install_local(report)
                ready = embedder
                if not self._embed_batch(embedder):
                    self._let_serve(embedder)
                    break
        except Exception:
            self._retry = threading.Timer(RETRY_SECONDS, self._try_again)
            self._retry.daemon = True
            self._retry.start()
            raise
        return {}

    def _embed_batch(self, embedder: Embedder) -> bool:
        """False if no passage was left."""
        with self._database.read() as session:
            last = session.scalar(select(func.max(Embedding.passage)).filter_by(embedder=embedder.key)) or 0
            query = select(Passage.number, Passage.text, Document.base_id).join(Document).where(Passage.number > last)
            if not (rows := session.execute(query.order_by(Passage.number).limit(BATCH)).all()):
                return False
        # Guards run for somebody.
        admin = self._accounts.first_admin()
        embeddings = [
            {"embedder": embedder.key, "passage": row.number, "base_id": row.base_id}
            | {
                "signs": vectors.signs_of(vector) if vector else b"",
                "vector": vectors.packed(vectors.normalised(vector)),
            }
            for row, vector in zip(rows, self._embed(admin, embedder, [row.text for row in rows]), strict=True)
        ]
        with self._database.write() as session:
            still_there = set(
                session.scalars(select(Passage.number).where(Passage.number.in_([r.number for r in rows])))
            )
            if embeddings := [embedding for embedding in embeddings if embedding["passage"] in still_there]:
                session.connection().execute(insert(Embedding), embeddings)
        return True

    def _embed(self, admin: Person, embedder: Embedder, texts: list[str]) -> list[list[float]]:
        """A passage that a working model or a guard refuses gets no embedding, so that it does not hold up the rest."""
        seconds = self._settings.provider_timeout
        try:
            return self._embedders.embed(admin, embedder, texts, seconds)
        except PenstockError as error:
            # llama.cpp answers 500 to a text that is too long.
            if error.status not in FAULTY_REQUEST and getattr(error, "provider_status", None) != 500:
                raise
        self._embedders.embed(admin, embedder, ["A test"], seconds)
        half = len(texts) // 2
        return self._embed(admin, embedder, texts[:half]) + self._embed(admin, embedder, texts[half:]) if half else [[]]

    def _let_serve(self, embedder: Embedder) -> None:
        if self._snapshots.current().site.get(SERVING) != embedder.key:
            with self._database.write() as session:
                session.merge(Setting(key=SERVING, value=embedder.key))
                session.execute(delete(Embedding).where(Embedding.embedder != embedder.key))
