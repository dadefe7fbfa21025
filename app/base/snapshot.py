"""An in-memory copy of all that admins can change, so that a turn needs only one query: whether it is still current.

Each feature adds its own part, and reads it as `snapshot[ItsClass]`.
"""

import threading
from collections.abc import Callable
from typing import TypeVar, cast

from blinker import Signal
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.base.database.sessions import Database, begin_consistent_read
from app.base.tables import Setting

T = TypeVar("T")


class Snapshot(Struct, frozen=True, eq=False):
    revision: int
    # The site's settings, by key.
    site: dict[str, str]
    parts: dict[type, object]

    def __getitem__(self, part: type[T]) -> T:
        return cast(T, self.parts[part])

    def seen_by(self, admin_id: str) -> "Snapshot":
        """With what only this admin has. A part that can differ has a method of this name."""
        own = {kind: part.seen_by(admin_id) for kind, part in self.parts.items() if hasattr(part, "seen_by")}
        return self if all(own[kind] is self.parts[kind] for kind in own) else replace(self, parts=self.parts | own)


class Snapshots:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaders: dict[type, Callable[[Session], object]] = {}
        self._latest: Snapshot | None = None
        self._lock = threading.Lock()
        # Sends the new snapshot, and the old one as `before`.
        self.changed = Signal()

    def add_part(self, part: type[T], load: Callable[[Session], T]) -> None:
        self._loaders[part], self._latest = load, None

    def current(self) -> Snapshot:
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

    def _take(self, revision: int) -> Snapshot:
        with self._database.read() as session:
            # All parts from one moment: a model must never be seen without the grants that were saved with it.
            begin_consistent_read(session.connection())
            site = {row.key: row.value for row in session.scalars(select(Setting))}
            return Snapshot(revision, site, {part: load(session) for part, load in self._loaders.items()})
