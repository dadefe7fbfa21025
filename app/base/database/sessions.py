"""Opens database sessions. They are short and belong to no request, so that any thread can open one."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine, event, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, sessionmaker

from app.engine import threads

BUSY_TIMEOUT_MS = 30_000
MOST_IN_A_COMMIT = 16
log = logging.getLogger(__name__)

T = TypeVar("T")
_Write = tuple[Callable[[Session], Any], Future[Any]]


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.dialect = engine, engine.dialect.name
        self._sessions = sessionmaker(engine, expire_on_commit=False)
        # Writers queue here. In SQLite they would poll, each holding one of the connections that readers need.
        self._writing = threading.Lock()
        self._waiting, self._queueing = list[_Write](), threading.Lock()
        if self.dialect == "sqlite":
            event.listen(engine, "connect", _configure_sqlite)

    def before_flush(self, listener: Callable[[Session, object, object], None]) -> None:
        event.listen(self._sessions, "before_flush", listener)

    def read(self) -> Session:
        return self._sessions()

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._writing, self._sessions.begin() as session:
            lock_for_writing(session.connection())
            yield session

    def write_together(self, work: Callable[[Session], T]) -> T:
        """Like `write`, for what many do at once: all that is waiting shares one commit. `work` may run twice."""
        result: Future[T] = Future()
        with self._queueing:
            self._waiting.append((work, result))
            if len(self._waiting) == 1:
                threads.spawn(self._write_waiting)
        return result.result()

    def _write_waiting(self) -> None:
        while True:
            self._write_batch(batch := self._waiting[:MOST_IN_A_COMMIT])
            with self._queueing:
                del self._waiting[: len(batch)]
                if not self._waiting:
                    return

    def _write_batch(self, batch: list[_Write]) -> None:
        try:
            with self.write() as session:
                values = [_apart(session, work) for work, _ in batch]
        except Exception as error:  # noqa: BLE001 - raised to whoever it belongs to
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for one in batch:
                    self._write_batch([one])
        else:
            for (_, result), value in zip(batch, values, strict=True):
                result.set_result(value)

    def erase_deleted(self) -> None:
        """SQLite keeps deleted text in its search indexes, its free pages and its log, until they are written anew."""
        if self.dialect != "sqlite":
            return
        try:
            with self.write() as session:
                indexes = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"
                for name in session.scalars(text(indexes)).all():
                    session.execute(text(f"INSERT INTO {name} ({name}) VALUES ('optimize')"))
            with self._writing, self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
        except OperationalError as error:
            log.error("What was deleted could not be erased from the database's file: %s", error.orig)

    def close(self) -> None:
        # A plugin's thread may still come later, and must leave no connection open.
        event.listen(self.engine, "checkin", lambda _, record: record.invalidate())
        self.engine.dispose()

    def revision(self) -> int:
        """On PostgreSQL each request asks, so it skips the ORM."""
        try:
            with closing(self.engine.raw_connection()) as connection:
                cursor = connection.cursor()
                cursor.execute("SELECT number FROM revision")
                return int(cursor.fetchall()[0][0])
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise OperationalError(None, None, error) from error


def _apart(session: Session, work: Callable[[Session], T]) -> T:
    """The rows that it returns are its own, whatever the next work in the session does."""
    value = work(session)
    session.flush()
    session.expunge_all()
    return value


def lock_for_writing(connection: Connection) -> None:
    """Writers take turns on either database, so what a transaction reads still holds when it commits."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN IMMEDIATE" if is_sqlite else "SELECT pg_advisory_xact_lock(1)")


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in (f"busy_timeout = {BUSY_TIMEOUT_MS}", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def begin_consistent_read(connection: Connection) -> None:
    """From here on, the connection reads the database as it is at one moment."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def after_commit(session: Session, action: Callable[[], None]) -> None:
    """For what cannot be rolled back, such as deleting a file."""
    event.listen(session, "after_commit", lambda _: action(), once=True)
