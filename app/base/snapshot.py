"""An in-memory copy of all that admins can change, so that a turn only has to ask whether it is still current.

Each feature adds its own part, and reads it as `snapshot[ItsClass]`.
"""

import functools
import mmap
import threading
from collections.abc import Callable, Hashable
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, cast

from blinker import Signal
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.base.database.sessions import Database, begin_consistent_read
from app.base.tables import Revision, Setting, Snapshotted

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
_COUNT = update(Revision).values(number=Revision.number + 1).returning(Revision.number)


class Snapshot(Struct, frozen=True, eq=False):
    revision: int
    # The site's settings, by key.
    site: dict[str, str]
    parts: dict[type, object]
    # The results of functions that are marked `kept_with_snapshot`.
    kept: dict[Hashable, Any] = {}

    def __getitem__(self, part: type[T]) -> T:
        return cast(T, self.parts[part])

    def seen_by(self, admin_id: str) -> "Snapshot":
        """With what only this admin has. A part that can differ has a method of this name."""
        own = {kind: part.seen_by(admin_id) for kind, part in self.parts.items() if hasattr(part, "seen_by")}
        is_same = all(own[kind] is self.parts[kind] for kind in own)
        return self if is_same else replace(self, parts=self.parts | own, kept={})


def kept_with_snapshot(function: F) -> F:
    """For what each turn works out from a snapshot and a few of its rows or ids. Nobody may change the result."""

    @functools.wraps(function)
    def kept(snapshot: Snapshot, *arguments: Hashable) -> object:
        if (key := (function, arguments)) not in snapshot.kept:
            snapshot.kept[key] = function(snapshot, *arguments)
        return snapshot.kept[key]

    return cast(F, kept)


class Snapshots:
    def __init__(self, database: Database, shared_folder: Path) -> None:
        self._database = database
        # All who use an SQLite file are on one machine, so they can share the newest revision in memory. A writer puts
        # it there before its commit, so it is never behind the database. The query would be a tenth of a turn's time.
        self._newest = _shared_number(shared_folder / "revision") if database.dialect == "sqlite" else None
        database.before_flush(self._count_revision)
        self._loaders: dict[type, Callable[[Session], object]] = {}
        self._latest: Snapshot | None = None
        self._lock = threading.Lock()
        # Sends the new snapshot, and the old one as `before`.
        self.changed = Signal()

    def add_part(self, part: type[T], load: Callable[[Session], T]) -> None:
        self._loaders[part], self._latest = load, None

    def current(self) -> Snapshot:
        if (latest := self._latest) and (newest := self._newest) and newest[0] <= latest.revision:
            return latest
        revision = self._database.revision()
        if (latest := self._latest) and latest.revision >= revision:
            return latest
        with self._lock:
            if (before := self._latest) and before.revision >= revision:
                return before
            self._latest = self._take(revision)
            if before:
                self.changed.send(self._latest, before=before)
            return self._latest

    def close(self) -> None:
        self._newest = None

    def _count_revision(self, session: Session, _context: object, _instances: object) -> None:
        new = (row for row in session.new if isinstance(row, Snapshotted) and not row.is_read_on_first_use)
        if any(isinstance(row, Snapshotted) for row in chain(new, session.dirty, session.deleted)):
            revision = session.connection().execute(_COUNT).scalar_one()
            if newest := self._newest:
                newest[0] = revision

    def _take(self, revision: int) -> Snapshot:
        with self._database.read() as session:
            # All parts from one moment: a model must never be seen without the grants that were saved with it.
            begin_consistent_read(session.connection())
            site = {row.key: row.value for row in session.scalars(select(Setting))}
            return Snapshot(revision, site, {part: load(session) for part, load in self._loaders.items()})


def _shared_number(path: Path) -> memoryview:
    with path.open("a+b") as file:
        if not file.tell():
            file.write(bytes(8))
            file.flush()
        return memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
