"""Short sessions that belong to no request, so that any thread can open one and no turn holds one."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from sqlalchemy import Engine, event, update
from sqlalchemy.orm import Session, sessionmaker

from app.store.tables import Revision, Snapshotted

BUSY_TIMEOUT_MS = 30_000


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._sessions = sessionmaker(engine, expire_on_commit=False)
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(self._sessions, "before_flush", _count_revision)

    def read(self) -> Session:
        return self._sessions()

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Takes the write lock first, so that what the block reads still holds when it commits."""
        with self._sessions.begin() as session:
            session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session

    def revision(self) -> int:
        """The one query of a turn's start, so it skips the ORM."""
        connection = self.engine.raw_connection()
        try:
            cursor = connection.cursor()
            cursor.execute("SELECT number FROM revision")
            return int(cursor.fetchall()[0][0])
        finally:
            connection.close()


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in (f"busy_timeout = {BUSY_TIMEOUT_MS}", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _count_revision(session: Session, _context: object, _instances: object) -> None:
    if any(isinstance(row, Snapshotted) for row in chain(session.new, session.dirty, session.deleted)):
        session.connection().execute(update(Revision).values(number=Revision.number + 1))
