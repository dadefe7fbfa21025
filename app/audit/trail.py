"""Writes and reads the audit trail."""

import logging
import time
from collections.abc import Mapping, Sequence

from sqlalchemy import delete, insert, or_, select
from sqlalchemy.exc import OperationalError

from app.audit.tables import AuditEntry
from app.base.database.sessions import Database

PAGE_SIZE = 100
MAX_TEXT_CHARS = 4000
PRUNE_SECONDS = 3600
_INSERT = insert(AuditEntry)
log = logging.getLogger(__name__)


class AuditTrail:
    def __init__(self, database: Database, kept_days: int) -> None:
        self._database, self.kept_days = database, kept_days
        self._pruned_at = 0.0

    def record(self, actor: str, origin: str, action: str, details: Mapping[str, object]) -> None:
        """The change has been made by now, so an entry that cannot be stored goes to the log instead."""
        text = "; ".join(f"{name}: {value}" for name, value in details.items() if value != "")[:MAX_TEXT_CHARS]
        entry = {"actor": actor[:MAX_TEXT_CHARS], "origin": origin, "action": action, "details": text}
        try:
            with self._database.write() as session:
                now = time.time()
                session.connection().execute(_INSERT, entry | {"created_at": now})
                if now > self._pruned_at + PRUNE_SECONDS:
                    session.execute(delete(AuditEntry).where(AuditEntry.created_at < now - self.kept_days * 86400))
                    self._pruned_at = now
        except OperationalError as error:
            log.error("Not stored in the audit trail (%s): %r", error.orig, (actor, origin, action, text))

    def find(self, words: str, before: int | None) -> Sequence[AuditEntry]:
        """The newest first."""
        query = select(AuditEntry).order_by(AuditEntry.number.desc()).limit(PAGE_SIZE)
        columns = AuditEntry.actor, AuditEntry.origin, AuditEntry.action, AuditEntry.details
        for word in words.split()[:10]:
            query = query.where(or_(*(column.icontains(word, autoescape=True) for column in columns)))
        with self._database.read() as session:
            return session.scalars(query.where(AuditEntry.number < min(before, 2**31 - 1)) if before else query).all()
